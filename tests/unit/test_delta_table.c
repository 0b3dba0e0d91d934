/* A commit never replaces one that another engine made in the meantime. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <unistd.h>

#include <cmocka.h>
#undef fail /* store/base/error.h has its own */

#include "store/output/delta/table.h"

static void the_first_writer_wins(G_GNUC_UNUSED void **state)
{
    g_autofree char *directory = g_dir_make_tmp("seriesfs-XXXXXX", NULL);
    g_autoptr(DeltaTable) table = delta_table_open(directory, NULL);
    g_autofree char *path = g_strconcat(table->log_directory, "/00000000000000000000.json", NULL);
    assert_true(g_file_set_contents(path, "theirs", -1, NULL));

    g_autoptr(json_t) actions = json_pack("[{s{}}]", "commitInfo");
    g_autoptr(GError) error = NULL;
    assert_false(delta_table_commit(table, actions, &error));
    assert_true(error_is(error, ERROR_BUSY));
    assert_true(table->version < 0);

    g_autofree char *content = NULL;
    assert_true(g_file_get_contents(path, &content, NULL, NULL));
    assert_string_equal(content, "theirs");

    /* These succeed only if the failed commit left nothing behind. */
    assert_int_equal(unlink(path), 0);
    assert_int_equal(rmdir(table->log_directory), 0);
    assert_int_equal(rmdir(directory), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_first_writer_wins)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
