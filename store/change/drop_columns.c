#include "store/change/drop_columns.h"

#include "store/change/draft/apply.h"
#include "store/select/cursor.h"
#include "store/table/renames.h"

/* Adds the keys of the rows of @block that have a value in a column of @view besides those. */
static bool losers_add(Batch *losers, const Block *block, const Schema *view, GError **error)
{
    g_autofree bool *loses = g_new0(bool, block->rows);
    for (size_t i = 0; i < view->count; i++) {
        bool is_key = schema_is_key(view, i);
        for (size_t row = 0; !is_key && row < block->rows; row++)
            loses[row] |= block->columns[i].forms[row] != FORM_EMPTY;
    }
    g_autofree int *sources = schema_map(losers->schema, view);
    g_autoptr(Block) keys = block_arrange(block, sources, losers->schema->count);
    g_autoptr(Block) rows = block_filter(keys, loses);
    return !rows->rows || batch_add(losers, rows, error);
}

/* Only their segments change: the others print the same without the columns. */
static Batch *draft_find_losers(const Draft *draft, const bool *dropped, Spill *spill,
                                GError **error)
{
    g_autoptr(GPtrArray) segments = draft_segments(draft, error);
    if (!segments)
        return NULL;
    g_autoptr(Schema) view = schema_select(draft->schema, dropped);
    g_autoptr(Schema) keys = schema_of_keys(view);
    g_autoptr(Source) cursor = cursor_over(draft->store, segments, INTERVAL_ALL, view);
    g_autoptr(Batch) losers = batch_new(keys, DUPLICATES_KEEP, spill);
    losers->edits = true;
    for (Block *next; source_next(cursor, &next, error);) {
        g_autoptr(Block) block = next;
        if (!block)
            return batch_finish(losers, error) ? g_steal_pointer(&losers) : NULL;
        if (!losers_add(losers, block, view, error))
            break;
    }
    return NULL;
}

bool draft_drop_columns(Draft *draft, const bool *dropped, Spill *spill, GError **error)
{
    const Schema *stored = draft->schema;
    g_autofree bool *kept = g_new(bool, stored->count + 1);
    for (size_t i = 0; i < stored->count; i++)
        kept[i] = !dropped[i];
    g_autoptr(Schema) schema = schema_select(stored, kept);
    settings_follow_drops(draft->settings, stored, schema);
    g_autoptr(Batch) losers = draft_find_losers(draft, dropped, spill, error);
    g_auto(PatchStats) stats = stats_new(schema);
    if (!losers || !draft_apply(draft, losers, schema, CELLS_SENT, INTERVAL_NONE, &stats, error))
        return false;
    draft->restructured = true;
    draft->counts.unchanged = draft->rows - draft->counts.changed;
    draft->resent = (Spans){0};
    return true;
}
