#include "store/change/draft/sparse.h"

#include "store/select/snapshot.h"

/* By column: whether its text gives way to what is sent, even to an empty cell. */
static bool *texts_overwritten(const MergeRule *rule)
{
    const Schema *schema = rule->schema;
    bool *overwritten = g_new(bool, schema->count + 1);
    for (size_t i = 0; i < schema->count; i++)
        overwritten[i] = schema->columns[i].type == TYPE_TEXT && !schema_is_key(schema, i) &&
                         rule_erases(rule, i);
    return overwritten;
}

Block *segment_read_for_merge(Store *store, const Segment *segment, const MergeRule *rule,
                              const Block *sent, GError **error)
{
    g_autofree Interval *times = g_new(Interval, sent->rows + 1);
    g_autofree bool *overwritten = texts_overwritten(rule);
    RowFilter filter = {times, 0, sent, .checks_all = true, .may_stand_in = overwritten};
    for (size_t row = 0; row < sent->rows; row++)
        if (!row || sent->times[row] != sent->times[row - 1])
            times[filter.count++] = interval_at(sent->times[row]);

    g_autoptr(Block) stored = segment_read(store, segment, rule->schema, &filter, error);
    if (!stored || !merge_needs_true_text(rule, stored, sent))
        return g_steal_pointer(&stored);
    filter.may_stand_in = NULL;
    return segment_read(store, segment, rule->schema, &filter, error);
}
