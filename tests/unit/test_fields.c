/* The fast paths of reading agree with the plain ones on random text. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#undef fail /* store/base/error.h has its own */

#include "store/input/typing/decimals.h"

static GRand *seeded(void)
{
    const char *given = g_getenv("SEED");
    guint32 seed = given ? (guint32)g_ascii_strtoull(given, NULL, 10) : 1;
    print_message("SEED=%u\n", seed);
    return g_rand_new_with_seed(seed);
}

static char pick(GRand *random, const char *choices)
{
    return choices[g_rand_int_range(random, 0, (int)strlen(choices))];
}

static Payload payload_of(const GString *text)
{
    Payload payload;
    assert_true(payload_open_scratch(&payload, g_get_tmp_dir(), NULL));
    assert_true(payload_append(&payload, text->str, text->len, NULL));
    return payload;
}

/* Writes a field in one of the ways that CSV allows, and its value to @expected. */
static void add_field(GRand *random, char separator, bool simple, GString *text, GString *expected)
{
    g_autoptr(GString) value = g_string_new(NULL);
    bool quoted = g_rand_boolean(random);
    for (int length = g_rand_int_range(random, 0, g_rand_boolean(random) ? 4 : 90); length--;)
        g_string_append_c(value, pick(random, !quoted  ? "ab1 \""
                                              : simple ? "a1 ,;\t\""
                                                       : "a ,\"\n"));
    if (quoted) {
        const char *padding = !simple && g_rand_boolean(random) ? " " : "";
        g_auto(GStrv) parts = g_strsplit(value->str, "\"", -1);
        g_autofree char *escaped = g_strjoinv("\"\"", parts);
        g_string_append_printf(text, "%s\"%s\"%s", padding, escaped, padding);
    } else {
        if (value->str[strspn(value->str, " ")] == '"' ||
            (value->len && !value->str[strspn(value->str, " ")]))
            g_string_prepend_c(value, 'x');
        g_string_append(text, value->str);
        g_strstrip(value->str);
    }
    g_string_append_printf(expected, "<%s>", value->str);
    g_string_append_c(text, separator);
}

static void make_table(GRand *random, char separator, bool simple, GString *text, GString *expected)
{
    const char *line_end = (const char *[]){"\n", "\r\n", "\r"}[g_rand_int_range(random, 0, 3)];
    int line = 1;
    for (int rows = g_rand_int_range(random, 1, 12); rows--; line++) {
        size_t start = text->len;
        g_string_append_printf(expected, "\n%d:", line);
        for (int fields = g_rand_int_range(random, 1, 6); fields--;)
            add_field(random, separator, simple, text, expected);
        g_string_truncate(text, text->len - 1);
        for (size_t i = start; i < text->len; i++)
            line += text->str[i] == '\n';
        if (rows || text->len == start || g_rand_boolean(random))
            g_string_append(text, line_end);
    }
}

static char *split_all(const Payload *payload, Dialect dialect, size_t row_limit, bool directly)
{
    GString *out = g_string_new(NULL);
    g_auto(RowText) row_text = {0};
    g_auto(Fields) fields = {0};
    for (Cutter cutter = {payload, dialect, 0, 1, 0}; !cutter_is_done(&cutter);) {
        assert_true(cutter_next(&cutter, row_limit, &row_text, NULL));
        assert_true(directly ? fields_split_directly(&fields, &row_text, &dialect)
                             : fields_split_with_libcsv(&fields, &row_text, &dialect, NULL));
        assert_int_equal(fields.row_count, row_text.rows);
        for (const Row *row = fields.rows; row < fields.rows + fields.row_count; row++) {
            g_string_append_printf(out, "\n%d:", (int)row->line);
            for (size_t i = 0; i < row->count; i++) {
                Text text = fields_get(&fields, row, i);
                g_string_append_printf(out, "<%.*s>", (int)text.length, text.bytes);
            }
        }
    }
    return g_string_free(out, false);
}

static void both_splitters_give_back_what_was_written(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = seeded();
    for (int round = 0; round < 4000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        g_autoptr(GString) expected = g_string_new(NULL);
        Dialect dialect = {.separator = pick(random, ",;\t"), .quoting = true};
        bool simple = g_rand_boolean(random);
        make_table(random, dialect.separator, simple, text, expected);
        g_auto(Payload) payload = payload_of(text);
        for (int directly = 0; directly <= simple; directly++) {
            g_autofree char *found =
                split_all(&payload, dialect, g_rand_int_range(random, 1, 12), directly);
            assert_string_equal(found, expected->str);
        }
    }
}

static void the_direct_splitter_takes_only_what_libcsv_reads_alike(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = seeded();
    const Dialect dialect = {.separator = ',', .quoting = true};
    int taken = 0;
    for (int round = 0; round < 10000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        g_string_append_printf(text, "%0*d,", g_rand_int_range(random, 50, 64), 0);
        for (int length = g_rand_int_range(random, 1, 16); length--;)
            g_string_append_c(text, pick(random, "a \"\",,\n"));
        g_auto(Payload) payload = payload_of(text);
        g_auto(RowText) row_text = {0};
        g_auto(Fields) fields = {0};
        Cutter cutter = {&payload, dialect, 0, 1, 0};
        if (!cutter_next(&cutter, 99, &row_text, NULL) || !cutter_is_done(&cutter))
            continue;
        if (!fields_split_directly(&fields, &row_text, &dialect)) {
            fields_split_with_libcsv(&fields, &row_text, &dialect, NULL);
            assert_true(fields.row_count <= row_text.rows);
            continue;
        }
        g_autofree char *direct = split_all(&payload, dialect, 99, true);
        g_autofree char *library = split_all(&payload, dialect, 99, false);
        assert_string_equal(direct, library);
        taken++;
    }
    assert_true(taken > 1000);
}

static void decimals_are_those_of_cell_parse(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = seeded();
    const Dialect dialect = {.separator = ';', .quoting = true};
    for (int round = 0; round < 400; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int row = 0; row < RUN_ROWS; row++) {
            g_string_append(text, g_rand_boolean(random) ? "-" : "");
            int length = g_rand_int_range(random, 0, round % 4 ? 27 : 8);
            int point = g_rand_int_range(random, 0, row % 2 ? 3 : 20);
            for (int i = 0; i < length; i++)
                g_string_append_c(text, pick(random, i == point ? "."
                                                     : g_rand_int_range(random, 0, 30)
                                                         ? "00001259999"
                                                         : "..-+,e/:\xC3\xFF"));
            g_string_append_c(text, '\n');
        }
        g_auto(Payload) payload = payload_of(text);
        g_auto(RowText) row_text = {0};
        g_auto(Fields) fields = {0};
        assert_true(cutter_next(&(Cutter){&payload, dialect, 0, 1, 0}, RUN_ROWS, &row_text, NULL));
        assert_true(fields_split_directly(&fields, &row_text, &dialect));

        int64_t values[RUN_ROWS];
        uint8_t forms[RUN_ROWS];
        decimals_read(&fields, fields.rows, RUN_ROWS, 0, '.', values, forms);
        for (int row = 0; row < RUN_ROWS; row++) {
            Text written = fields_get(&fields, &fields.rows[row], 0);
            Cell cell = cell_parse(written.bytes, written.length);
            size_t sign = cell.digits < 0, whole = strspn(written.bytes + sign, "0123456789");
            bool is_taken = cell.form == FORM_INTEGER || (form_is_decimal(cell.form) && whole < 8 &&
                                                          cell.form - FORM_INTEGER <= 19);
            assert_int_equal(forms[row], is_taken ? cell.form : FORM_EMPTY);
            assert_int_equal(values[row], is_taken ? cell.digits : 0);
        }
    }
}

static void text_is_refused_where_glib_refuses_it(G_GNUC_UNUSED void **state)
{
    static const char *const JOBS[] = {"ü", "€", "\U0001F321", "\n", "plain text between them"};
    g_autoptr(GRand) random = seeded();
    const Dialect dialect = {.separator = ','};
    for (int round = 0; round < 4000; round++) {
        g_autoptr(GString) text = g_string_new("a");
        for (int jobs = g_rand_int_range(random, 0, 60); jobs--;)
            g_string_append(text, JOBS[g_rand_int_range(random, 0, 3 + round % 3)]);
        text->str[g_rand_int_range(random, 0, (int)text->len)] =
            "a\0\x80\xC3\xED"[g_rand_int_range(random, 0, 5)];
        g_auto(Payload) payload = payload_of(text);
        g_auto(RowText) row_text = {0};
        g_auto(Fields) fields = {0};
        assert_true(cutter_next(&(Cutter){&payload, dialect, 0, 1, 0}, 99, &row_text, NULL));

        const char *end;
        bool valid = g_utf8_validate_len(text->str, text->len, &end);
        assert_int_equal(fields_split(&fields, &row_text, &dialect, NULL), valid);
        int64_t line = 1;
        for (const char *at = text->str; at < end; at++)
            line += *at == '\n';
        assert_true(valid || fields.failed_line == line);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_splitters_give_back_what_was_written),
        cmocka_unit_test(the_direct_splitter_takes_only_what_libcsv_reads_alike),
        cmocka_unit_test(decimals_are_those_of_cell_parse),
        cmocka_unit_test(text_is_refused_where_glib_refuses_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
