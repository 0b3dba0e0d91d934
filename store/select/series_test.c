#include "store/select/series_test.h"

SeriesTest series_test_of(const GArray *conditions, const Schema *schema)
{
    SeriesTest test = {0};
    for (size_t i = 0; conditions && i < conditions->len; i++) {
        const Condition *condition = &g_array_index(conditions, Condition, i);
        int column = schema_find(schema, condition->column);
        for (size_t key = 0; key < schema->key_count && test.count < LIMIT_KEY_COLUMNS; key++) {
            if ((int)schema->keys[key] != column)
                continue;
            g_autofree char *text = g_utf8_normalize(condition->value, -1, G_NORMALIZE_NFC);
            char buffer[CELL_PRINT_MAX];
            Cell cell;
            if (schema_read_value(schema, column, text, &cell, buffer))
                continue;
            test.wanted[test.count].key = key;
            test.wanted[test.count++].value =
                series_key_of_cell(schema->columns[column].type, cell);
        }
    }
    return test;
}

void series_test_clear(SeriesTest *test)
{
    for (size_t i = 0; i < test->count; i++)
        g_bytes_unref(test->wanted[i].value);
}

bool series_test_may_pass(const SeriesTest *test, SeriesRange range)
{
    for (size_t i = 0; i < test->count; i++)
        if (!series_range_may_hold(range, test->wanted[i].key, test->wanted[i].value))
            return false;
    return true;
}

Snapshot *snapshot_where(const Snapshot *snapshot, const GArray *conditions)
{
    if (!snapshot)
        return NULL;
    g_auto(SeriesTest) test = series_test_of(conditions, snapshot->version->schema);
    if (!test.count)
        return snapshot_ref(snapshot);
    GPtrArray *kept = segments_new();
    for (size_t i = 0; i < snapshot->segments->len; i++) {
        const Segment *segment = snapshot->segments->pdata[i];
        if (series_test_may_pass(&test, segment->series))
            g_ptr_array_add(kept, segment_ref(segment));
    }
    return snapshot_with(snapshot, kept);
}
