/* The nearest name for a typo. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "store/base/suggest.h"

static const char *const NAMES[] = {"unmount", "mount", "import", "revert", "retract", "ls", NULL};

static void slips_find_their_name(void **state)
{
    (void)state;
    assert_string_equal(suggest_nearest("improt", NAMES), "import");
    assert_string_equal(suggest_nearest("umount", NAMES), "unmount");
    assert_string_equal(suggest_nearest("REVERT", NAMES), "revert");
    assert_string_equal(suggest_nearest("retr", NAMES), "retract");
    assert_string_equal(suggest_nearest("sl", NAMES), "ls");
}

static void other_words_find_none(void **state)
{
    (void)state;
    assert_null(suggest_nearest("frobnicate", NAMES));
    assert_null(suggest_nearest("", NAMES));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slips_find_their_name),
        cmocka_unit_test(other_words_find_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
