/* Canonical cells, their order, and the identity of a column across versions. */
#include "tests/unit/store_support.h"

#include "store/change/retract.h"
#include "store/select/history.h"

static Cell cell_of(const char *text)
{
    return cell_parse(text, strlen(text));
}

static void each_value_has_one_canonical_cell(G_GNUC_UNUSED void **state)
{
    static const struct {
        ColumnType type;
        TimestampFormat time;
        const char *sent, *stored; /* NULL if it is refused */
    } CASES[] = {
        {TYPE_NUMBER, {0}, "1.50", "1.5"},
        {TYPE_NUMBER, {0}, "-0.0", "0"},
        {TYPE_NUMBER, {0}, "1e3", "1000"},
        {TYPE_NUMBER, {0}, "inf", NULL},
        {TYPE_INTEGER, {0}, "3.0", "3"},
        {TYPE_INTEGER, {0}, "+007", "7"},
        {TYPE_INTEGER, {0}, "1e+19", "10000000000000000000"},
        {TYPE_INTEGER, {0}, "3.5", NULL},
        {TYPE_INTEGER, {0}, "12345678901234567890.5", NULL},
        {TYPE_INTEGER, {0}, "1e38", NULL},
        {TYPE_BOOLEAN, {0}, "TRUE", "true"},
        {TYPE_BOOLEAN, {0}, "0.0", "false"},
        {TYPE_BOOLEAN, {0}, "2", NULL},
        {TYPE_TIMESTAMP, {0}, "2024-03-01T00:00", "2024-03-01"},
        {TYPE_TIMESTAMP, {0}, "1969-12-31 23:59:59.5", "1969-12-31 23:59:59.500"},
        {TYPE_TIMESTAMP, {.printed = PRECISION_SECONDS}, "2024-03-01", "2024-03-01 00:00:00"},
        {TYPE_TIMESTAMP, {.zoned = true}, "2024-03-01T01:00+01", "2024-03-01 00:00:00Z"},
        {TYPE_TIMESTAMP, {.zoned = true}, "2024-03-01 01:00", NULL},
        {TYPE_TIMESTAMP, {0}, "2024-03-01 01:00Z", NULL},
        {TYPE_TIMESTAMP, {0}, "2024-03", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        char buffer[CELL_PRINT_MAX];
        Cell cell = cell_of(CASES[i].sent);
        const char *reason = type_canonical(CASES[i].type, &CASES[i].time, &cell, buffer);
        g_autofree char *stored = cell_dup(cell);
        assert_string_equal(reason ? "refused" : stored, CASES[i].stored ?: "refused");
    }
}

static void assert_ascending(ColumnType type, const char *list)
{
    g_auto(GStrv) texts = g_strsplit(list, ",", -1);
    for (int a = 0; texts[a]; a++) {
        for (int b = 0; texts[b]; b++) {
            char buffers[2][CELL_PRINT_MAX];
            Text one = type_sort_bytes(type, cell_of(texts[a]), buffers[0]);
            Text other =
                type_sort_bytes(type, cell_of_text(texts[b], strlen(texts[b])), buffers[1]);
            int by_bytes = cell_compare(cell_of_text(one.bytes, one.length),
                                        cell_of_text(other.bytes, other.length));
            assert_int_equal(CLAMP(by_bytes, -1, 1), CLAMP(a - b, -1, 1));
            int by_value = type_compare(type, cell_of(texts[a]), cell_of(texts[b]));
            assert_int_equal(CLAMP(by_value, -1, 1), CLAMP(a - b, -1, 1));
        }
    }
}

static void keys_and_their_bytes_sort_by_value(G_GNUC_UNUSED void **state)
{
    assert_ascending(TYPE_INTEGER, ",-9223372036854775808,-10,-9,-1,0,2,10,18446744073709551615");
    assert_ascending(TYPE_NUMBER, ",-10.5,-10,-1.55,-1.5,-1,-0.5,0,0.05,0.5,1,1.5,1.55,9.9,10");
    assert_ascending(TYPE_BOOLEAN, ",false,true");
    assert_ascending(TYPE_TIMESTAMP, ",2024-03-01,2024-03-01 00:00:00.001,2024-03-01 06:00:00");
    assert_ascending(TYPE_TIMESTAMP, "2024-03-01 06:00:00Z,2024-03-01 06:00:00.500Z");
    assert_ascending(TYPE_TEXT, ",-1,10,2");
}

static bool rename_draft(Prepared *prepared, GError **error)
{
    Draft *draft = prepared_begin_draft(prepared, error);
    if (!draft)
        return false;
    g_autoptr(Schema) schema = schema_copy(draft->schema);
    schema_rename(schema, 0, "demand");
    draft_set_schema(draft, schema);
    draft->restructured = true;
    return true;
}

/* Its lines, for the column `demand` alone. */
static char *history_of(Fixture *fixture, int64_t newest)
{
    g_autoptr(GArray) versions = g_array_new(false, false, sizeof(int64_t));
    for (int64_t number = 0; number <= newest; number++)
        g_array_append_val(versions, number);
    g_auto(Selection) selection = selection_all();
    selection.columns = g_ptr_array_new();
    g_ptr_array_add(selection.columns, "demand");
    g_autoptr(Source) rows =
        history_open(fixture->store, fixture->dataset, versions, &selection, HISTORY_STATES, NULL);
    assert_int_equal(rows->schema->count, 3);
    GString *out = g_string_new(NULL);
    for (Block *block; source_next(rows, &block, NULL) && block; block_unref(block)) {
        for (size_t row = 0; row < block->rows; row++) {
            g_autofree char *value = cell_dup(vector_get(&block->columns[2], row));
            g_string_append_printf(out, "%d=%s ", (int)block->columns[0].values[row], value);
        }
    }
    return g_string_free(out, false);
}

static void a_renamed_column_keeps_its_rows_and_its_history(void **state)
{
    static const PreparedKind RENAME = {.draft = rename_draft};
    const Change merge = {.mode = MODE_MERGE};
    Fixture *fixture = *state;
    fixture_change(fixture, merge, "time,load\n2024-01-01,1\n", NULL);
    fixture_change(fixture, merge, "time,load\n2024-01-01,2\n", NULL);

    Prepared *made = g_new(Prepared, 1);
    *made = prepared_init(&RENAME, fixture->store, fixture->dataset, NULL);
    g_autoptr(Prepared) rename = prepared_start(made, NULL);
    assert_int_equal(prepared_chunk_bytes(rename), 0);
    g_autoptr(LogEntry) entry = prepared_publish(rename, &(Origin){0}, NULL);
    assert_int_equal(entry->version, 3);
    assert_version(fixture, 2, "time,load\n2024-01-01,2\n");
    assert_version(fixture, 3, "time,demand\n2024-01-01,2\n");

    /* The old name is free for another column. */
    fixture_change(fixture, merge, "time,load\n2024-01-01,70\n", NULL);
    g_autoptr(LogEntry) retraction =
        dataset_retract(fixture->store, fixture->dataset, 2, false, &(Origin){0}, NULL);
    assert_version(fixture, 5, "time,demand,load\n2024-01-01,1,70\n");
    g_autofree char *history = history_of(fixture, 5);
    assert_string_equal(history, "1=1 2=2 5=1 ");
    assert_store_sound(fixture->store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_value_has_one_canonical_cell),
        cmocka_unit_test(keys_and_their_bytes_sort_by_value),
        STORE_TEST(a_renamed_column_keeps_its_rows_and_its_history),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
