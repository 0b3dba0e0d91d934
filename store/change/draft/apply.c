#include "store/change/draft/apply.h"

#include "store/change/batch/by_key.h"
#include "store/change/draft/walk.h"
#include "store/change/intake/scope.h"
#include "store/select/cursor.h"
#include "store/select/diff.h"

/* The batch's column sets, with the column i of each at @in_batch[i]. Narrows @sent to all of them.
 */
static GPtrArray *column_sets_arrange(const Batch *batch, const int *in_batch, size_t count,
                                      bool *sent)
{
    GPtrArray *sets = g_ptr_array_new_with_free_func(g_free);
    for (size_t set = 0; set < batch->column_sets->len; set++) {
        const bool *has = batch->column_sets->pdata[set];
        bool *arranged = g_new(bool, count + 1);
        for (size_t i = 0; i < count; i++) {
            arranged[i] = in_batch[i] >= 0 && has[in_batch[i]];
            sent[i] &= arranged[i];
        }
        g_ptr_array_add(sets, arranged);
    }
    return sets;
}

bool draft_patch(Draft *draft, const Batch *batch, const Schema *schema, Effect effect,
                 PatchStats *stats, GError **error)
{
    const Schema *old = draft->schema ? draft->schema : schema;
    g_autofree int *in_batch = schema_map(schema, batch->schema);
    g_autofree int *in_old = schema_pair(schema, old);
    g_autofree bool *sent = g_new(bool, schema->count + 1);
    g_autofree bool *by_value = g_new(bool, schema->count + 1);
    size_t kept = 0;
    for (size_t i = 0; i < schema->count; i++) {
        ColumnType type = schema->columns[i].type;
        sent[i] = in_batch[i] >= 0;
        by_value[i] = !batch->edits && (type == TYPE_NUMBER || type == TYPE_BOOLEAN) &&
                      in_old[i] >= 0 && old->columns[in_old[i]].type == type;
        kept += in_old[i] >= 0;
    }
    g_autoptr(Schema) with_dropped = kept < old->count ? diff_schema(old, schema) : NULL;
    g_autoptr(GPtrArray) column_sets =
        batch->column_sets && effect.cells == CELLS_SENT
            ? column_sets_arrange(batch, in_batch, schema->count, sent)
            : NULL;
    g_autofree bool *scoped = scope_columns(effect.scope, schema);
    Rounding rounding = {.batch = batch, .schema = schema};
    const PatchRule rule = {
        .schema = schema,
        .cells = effect.cells,
        .cleared = interval_is_empty(effect.cleared) ? INTERVAL_NONE : effect.cleared,
        .series = effect.scope && effect.scope->conditions->len ? effect.scope->conditions : NULL,
        .scoped = scoped,
        .whole_keys = !batch->edits,
        .sent = sent,
        .column_sets = column_sets,
        .by_value = by_value,
        .rounding = effect.may_be_rounded ? &rounding : NULL,
        .may_be_doubles = effect.may_be_doubles,
        .with_dropped = with_dropped,
    };
    if (!draft_walk(draft, batch, &rule, stats, error))
        return false;

    draft->counts = stats->counts;
    draft->touched = with_dropped ? INTERVAL_ALL : interval_join(draft->touched, stats->touched);
    draft->resent = stats->resent;
    draft_set_schema(draft, schema);
    return true;
}

Batch *draft_pick_new_rows(const Draft *draft, const Batch *batch, GError **error)
{
    g_autoptr(Footprint) sent = batch_footprint(batch, error);
    g_autoptr(GPtrArray) all = sent ? draft_segments(draft, error) : NULL;
    if (!all)
        return NULL;
    g_autoptr(GPtrArray) segments = footprint_segments(sent, all);
    g_autoptr(Schema) view = batch_key_view(batch);
    g_autoptr(Source) stored = cursor_over(draft->store, segments, footprint_times(sent), view);
    return batch_pick_by_key(batch, stored, false, error);
}
