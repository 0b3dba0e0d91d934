#include "store/select/series_test.h"

/* NULL unless all are single values that the key @column can have. */
static GPtrArray *values_encode(const Condition *condition, const Schema *schema, size_t column)
{
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (char **value = condition->values; *value; value++) {
        g_autofree char *text = g_utf8_normalize(*value, -1, G_NORMALIZE_NFC);
        char buffer[CELL_PRINT_MAX];
        Cell cell;
        if (condition_has_range(condition, text) ||
            schema_read_value(schema, column, text, &cell, buffer))
            return NULL;
        g_ptr_array_add(values, series_key_of_cell(schema->columns[column].type, cell));
    }
    return g_steal_pointer(&values);
}

SeriesTest series_test_of(const GArray *conditions, const Schema *schema)
{
    SeriesTest test = {0};
    for (size_t i = 0; conditions && i < conditions->len; i++) {
        const Condition *condition = &g_array_index(conditions, Condition, i);
        if (!condition->column || condition->is_negated)
            continue;
        int column = schema_find(schema, condition->column);
        for (size_t key = 0; key < schema->key_count && test.count < LIMIT_KEY_COLUMNS; key++) {
            GPtrArray *values =
                (int)schema->keys[key] == column ? values_encode(condition, schema, column) : NULL;
            if (!values)
                continue;
            test.wanted[test.count].key = key;
            test.wanted[test.count++].values = values;
        }
    }
    return test;
}

void series_test_clear(SeriesTest *test)
{
    for (size_t i = 0; i < test->count; i++)
        g_ptr_array_unref(test->wanted[i].values);
}

static bool may_hold_any(SeriesRange range, size_t key, const GPtrArray *values)
{
    for (size_t i = 0; i < values->len; i++)
        if (series_range_may_hold(range, key, values->pdata[i]))
            return true;
    return false;
}

bool series_test_may_pass(const SeriesTest *test, SeriesRange range)
{
    for (size_t i = 0; i < test->count; i++)
        if (!may_hold_any(range, test->wanted[i].key, test->wanted[i].values))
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
