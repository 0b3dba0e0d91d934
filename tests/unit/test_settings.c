/* dataset.ini, as editors and shells leave it. */
#include "store/table/settings_ini.h"
#include "tests/unit/store_support.h"

static Settings *parse(const char *text, GError **error)
{
    return settings_parse(text, strlen(text), error);
}

static void the_printed_form_reads_back(G_GNUC_UNUSED void **state)
{
    g_autoptr(Settings) settings =
        parse("[dataset]\ndescription = C:\\new; #1 ü\nkeys = \"a,b\", c\ntime = none\n"
              "[input]\nseparator = ;\ndecimal = ,\ntime_format = %d.%m.%Y %H\n",
              NULL);
    assert_string_equal(settings->description, "C:\\new; #1 ü");
    assert_true(
        g_strv_equal((const char *const *)settings->keys, (const char *[]){"a,b", "c", NULL}));
    assert_true(settings_is_timeless(settings));
    assert_int_equal(settings->separator, ';');

    for (int explained = 0; explained < 2; explained++) {
        g_autofree char *text = settings_print(settings, explained);
        g_autoptr(Settings) back = parse(text, NULL);
        assert_true(settings_equal(back, settings));
    }
}

static void a_line_counts_wherever_it_is_put(G_GNUC_UNUSED void **state)
{
    g_autoptr(Settings) blank = settings_new();
    g_autofree char *shown = settings_print(blank, true);
    g_autofree char *text =
        g_strconcat("\xef\xbb\xbf; a remark\r\nkeys = station\r\n", shown, "timezone=UTC", NULL);
    g_autoptr(Settings) settings = parse(text, NULL);
    assert_string_equal(settings->keys[0], "station");
    assert_ptr_equal(settings->timezone, zone_find("UTC"));
}

static void a_space_after_a_columns_name_is_no_part_of_it(G_GNUC_UNUSED void **state)
{
    g_autoptr(Settings) spaced = parse("temp .maximum = 7\n", NULL);
    g_autoptr(Settings) plain = parse("[column temp]\nmaximum = 7\n", NULL);
    assert_true(settings_equal(spaced, plain));
}

static void a_bad_setting_is_named(G_GNUC_UNUSED void **state)
{
    static const char *const CASES[][2] = {
        {"kyes = a", "kyes"},
        {"[imput]\ndecimal = ,", "imput"},
        {"timezone = Berlin", "timezone = Berlin"},
        {"duplicates = maybe", "refuse, first, last, keep"},
        {"granularity = 0d", "granularity"},
        {"keys = \"a", "quote"},
        {"separator = ;;", "separator"},
        {"encoding = utf-8//IGNORE", "encoding"},
        {"header_line = 0", "header_line"},
        {"time_format = yyyy-MM-dd", "time_format"},
        {"just words", "just words"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(parse(CASES[i][0], &error));
        assert_true(error_is(error, ERROR_REFUSED));
        assert_non_null(strstr(error->message, CASES[i][1]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_printed_form_reads_back),
        cmocka_unit_test(a_line_counts_wherever_it_is_put),
        cmocka_unit_test(a_space_after_a_columns_name_is_no_part_of_it),
        cmocka_unit_test(a_bad_setting_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
