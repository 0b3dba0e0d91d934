/*
 * What an input promises the writer: full blocks, one reread at most, appended rows, early checks.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#undef fail /* store/base/error.h has its own */

#include "store/input/input.h"
#include "store/input/layout/layout.h"
#include "store/input/reader/row_spool.h"
#include "store/output/csv.h"
#include "store/table/settings_ini.h"

typedef struct {
    GString *csv;
    GError *error;
    int rereads;
    size_t blocks, largest_block;
} Outcome;

static void outcome_clear(Outcome *outcome)
{
    g_string_free(outcome->csv, true);
    g_clear_error(&outcome->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_clear)

static Outcome drain(SourceOpener open, void *data, const char *ini)
{
    g_autoptr(Settings) settings = settings_parse(ini, strlen(ini), NULL);
    ReadContext context = {.settings = settings, .scratch_directory = g_get_tmp_dir()};
    Outcome outcome = {.csv = g_string_new(NULL)};
    g_autoptr(GPtrArray) blocks = g_ptr_array_new_with_free_func((GDestroyNotify)block_unref);
    g_autoptr(Source) source = open(data, &context, &outcome.error);
    for (Block *block; source;) {
        if (source_next(source, &block, &outcome.error) && block) {
            g_ptr_array_add(blocks, block);
        } else if (error_is(outcome.error, ERROR_REREAD)) {
            g_clear_error(&outcome.error);
            g_ptr_array_set_size(blocks, 0);
            outcome.rereads++;
        } else {
            break;
        }
    }
    if (!source)
        return outcome;
    csv_print_header(outcome.csv, source->schema);
    for (; outcome.blocks < blocks->len; outcome.blocks++) {
        const Block *block = blocks->pdata[outcome.blocks];
        csv_print_rows(outcome.csv, source->schema, block);
        outcome.largest_block = MAX(outcome.largest_block, block->rows);
    }
    return outcome;
}

static Payload payload_of(const char *text)
{
    Payload payload;
    assert_true(payload_open_scratch(&payload, g_get_tmp_dir(), NULL));
    assert_true(payload_append(&payload, text, strlen(text), NULL));
    return payload;
}

static Outcome read_file(InputFile file, const char *text, const char *ini)
{
    g_auto(Payload) payload = payload_of(text);
    file.name = file.name ?: "x.csv";
    file.fd = payload.fd;
    file.size = payload.size;
    return drain(input_open, &file, ini);
}

/* Three blocks of @usual, and then @last. */
static Outcome read_long_file(const char *header, const char *usual, const char *last)
{
    g_autoptr(GString) text = g_string_new(header);
    for (int i = 0; i < 3 * BLOCK_ROWS; i++)
        g_string_append(text, usual);
    return read_file((InputFile){0}, g_string_append(text, last)->str, "");
}

static void blocks_are_as_full_as_chunks(G_GNUC_UNUSED void **state)
{
    g_auto(Outcome) outcome = read_long_file("time,x\n", "2024-03-01,1.5\r\n", "2024-03-02,2");
    assert_int_equal(outcome.blocks, 4);
    assert_int_equal(outcome.largest_block, BLOCK_ROWS);
}

static void the_last_row_counts_as_much_as_the_first(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *usual, *last, *first_read;
        int rereads;
    } cases[] = {
        {"01/02/2024;1\n", "13/02/2024;1\n", "2024-02-01,1\n", 0},
        {"01/02/2024;1\n", "02/13/2024;1\n", "2024-01-02,1\n", 1},
        {"2024-03-01;1.234\n", "2024-03-01;1.5\n", "2024-03-01,1.234\n", 0},
        {"2024-03-01;1.234\n", "2024-03-01;1,5\n", "2024-03-01,1234\n", 1},
        {"2024-03-01;1,234\n", "2024-03-01;1.5\n", "2024-03-01,1234\n", 0},
        {"2024-03-01;1,234\n", "2024-03-01;1,5\n", "2024-03-01,1.234\n", 1},
        {"2024-03-01;150\n", "2024-03-01;007\n", "2024-03-01,150\n", 0},
        {"2024-03-01;NA\n", "2024-03-01;word\n", "2024-03-01,NA\n", 1},
        {"2024-03-01;1 500\n", "2024-03-01;007\n", "2024-03-01,1 500\n", 1},
        {"2024-03-01;200.5K\n", "2024-03-01;1.5M\n", "2024-03-01,200500\n", 1},
        {"2024-03-01;1\n", "2024-03-01 00:00:00.5;1\n", "2024-03-01 00:00:00.000,1\n", 0},
        {"2024-03-01;1\n", "2024-03-01 00:00:00.000000001;1\n", "2024-03-01 00:00:00.000000000,1\n",
         1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Outcome) outcome = read_long_file("time;x\n", cases[i].usual, cases[i].last);
        assert_null(outcome.error);
        assert_memory_equal(outcome.csv->str + strlen("time,x\n"), cases[i].first_read,
                            strlen(cases[i].first_read));
        assert_int_equal(outcome.rereads, cases[i].rereads);
    }
}

static void a_late_fault_names_its_line(G_GNUC_UNUSED void **state)
{
    g_auto(Outcome) outcome =
        read_long_file("time,x\n", "2024-03-01,\"two\nlines\"\n", "2024-02-30,a\n");
    g_autofree char *place = g_strdup_printf("x.csv:%d: ", 6 * BLOCK_ROWS + 2);
    assert_true(g_str_has_prefix(outcome.error->message, place));
}

static void a_note_at_the_end_of_a_block_does_not_close_the_file(G_GNUC_UNUSED void **state)
{
    g_autoptr(GString) text = g_string_new("time,x\n");
    for (int i = 1; i <= BLOCK_ROWS + 1; i++)
        g_string_append(text, i == BLOCK_ROWS ? "Total,9\n" : "2024-03-01,1\n");
    g_auto(Outcome) outcome = read_file((InputFile){0}, text->str, "");
    assert_non_null(strstr(outcome.error->message, "\"Total\" is not a time"));
}

static void a_repeated_hour_may_span_blocks(G_GNUC_UNUSED void **state)
{
    g_autoptr(GString) text = g_string_new("time,x\n");
    g_autoptr(GString) expected = g_string_new("time,x\n");
    for (int i = 0; i < 4 * 36000; i++) {
        int hour = i / 36000, minute = i / 600 % 60, second = i / 10 % 60;
        g_string_append_printf(text, "2023-10-29 %02d:%02d:%02d.%d,1\n", hour + (hour < 2), minute,
                               second, i % 10);
        g_string_append_printf(expected, "2023-10-%d %02d:%02d:%02d.%d00Z,1\n", hour ? 29 : 28,
                               (hour + 23) % 24, minute, second, i % 10);
    }
    g_auto(Outcome) outcome =
        read_file((InputFile){0}, text->str, "[dataset]\ntimezone = Europe/Berlin\n");
    assert_true(g_string_equal(outcome.csv, expected));
}

static void only_appended_rows_are_given(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *name, *earlier, *added, *rows;
    } cases[] = {
        {"x.csv", "time;x\n13/01/2024;1,5\n", "01/02/2024;1.234\n", "2024-02-01,1234\n"},
        {"x.csv", "time,x\n2024-03-01,1", "\r\n2024-03-02,2", "2024-03-02,2\n"},
        {"x.csv", "time,x\n2024-03-01,1\n2024-03-02,1", "5\n", "2024-03-02,15\n"},
        {"x.csv", "time,x\n2024-03-01,1\n", "\n2024-03-02,2\n", "2024-03-02,2\n"},
        {"x.jsonl", "{\"time\":\"2024-03-01\",\"x\":1}\n", "{\"time\":\"2024-03-02\"}",
         "2024-03-02,\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat(cases[i].earlier, cases[i].added, NULL);
        InputFile file = {.name = cases[i].name,
                          .committed_size = (int64_t)strlen(cases[i].earlier)};
        g_auto(Outcome) outcome = read_file(file, text, "");
        assert_string_equal(outcome.csv->str + strlen("time,x\n"), cases[i].rows);
    }
}

static void no_start_of_a_good_file_is_refused_or_gives_other_columns(G_GNUC_UNUSED void **state)
{
    static const char *const files[] = {
        "Müller's report\nCreated;2024-03-01\n\nDate;Time;x\n01.03.2024;10:00;1,5\n",
        "time,x,\n2024-03-01,\"a\nb\",\n2024-03-02,c,1\n",
        "time,x\n2024-03-01,1\n2024-03-02,2\n",
    };
    int answers = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_auto(Outcome) whole = read_file((InputFile){0}, files[i], "");
        assert_null(whole.error);
        for (size_t size = 0; files[i][size]; size++) {
            g_autofree char *start = g_strndup(files[i], size);
            g_auto(Outcome) outcome = read_file((InputFile){.partial = true}, start, "");
            if (error_is(outcome.error, ERROR_NO_ROWS))
                continue;
            assert_true(outcome.csv->len > 0);
            assert_memory_equal(outcome.csv->str, whole.csv->str,
                                strcspn(whole.csv->str, "\n") + 1);
            answers++;
        }
    }
    assert_true(answers > 0);
}

static void typed_rows_follow_their_hints(G_GNUC_UNUSED void **state)
{
    g_autoptr(RowSpool) spool = row_spool_new("query", g_get_tmp_dir());
    row_spool_add_column(spool, "code", HINT_TEXT);
    row_spool_add_column(spool, "at", HINT_TIME);
    row_spool_add_column(spool, "x", HINT_NUMBER);
    const char *const fields[] = {"# NA ", "2024-03-01", "1.234", "NA", "2024-03-02", "NaN"};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        row_spool_add_cell(spool, fields[i], strlen(fields[i]));
        assert_true(i % 3 < 2 || row_spool_end_row(spool, NULL));
    }
    for (int reading = 0; reading < 2; reading++) {
        g_auto(Outcome) outcome =
            drain(row_spool_open, spool, "[input]\ndecimal = ,\ntime_format = %d.%m.%Y\n");
        assert_string_equal(outcome.csv->str,
                            "at,code,x\n2024-03-01,\"# NA \",1.234\n2024-03-02,NA,\n");
    }
}

static void a_layout_is_known_before_any_row_is_read(G_GNUC_UNUSED void **state)
{
    g_auto(DelimitedText)
        table = {.name = g_strdup("x.csv"),
                 .payload = payload_of("Title\n\n;Day;Time;x;\n;;;kW;\n0;1.3.2024;1:00;5;\n"),
                 .dialect.quoting = true};
    g_autoptr(Settings) settings = settings_new();
    g_autoptr(Layout) layout = layout_detect(&table, &(ReadContext){.settings = settings}, NULL);
    g_autofree char *printed = layout_print(layout);
    assert_string_equal(printed, "separated by semicolons, header on line 3, row numbers dropped, "
                                 "time from Day,Time");
    assert_int_equal(layout->data_line, 5);
    assert_int_equal(layout->count, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_are_as_full_as_chunks),
        cmocka_unit_test(the_last_row_counts_as_much_as_the_first),
        cmocka_unit_test(a_late_fault_names_its_line),
        cmocka_unit_test(a_note_at_the_end_of_a_block_does_not_close_the_file),
        cmocka_unit_test(a_repeated_hour_may_span_blocks),
        cmocka_unit_test(only_appended_rows_are_given),
        cmocka_unit_test(no_start_of_a_good_file_is_refused_or_gives_other_columns),
        cmocka_unit_test(typed_rows_follow_their_hints),
        cmocka_unit_test(a_layout_is_known_before_any_row_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
