#include "store/change/merge/whole_keys.h"

#include "store/change/draft/difference.h"
#include "store/change/merge/conflict.h"

/* The rows of one source whose keys another has, or lacks. Both are in key order. */
typedef struct {
    Source source;
    Source *rows, *keys;
    bool wants_present;
    Block *block; /* of @keys, in which @row is the first that is not passed */
    size_t row;
    bool keys_ended;
} KeyFilter;

static bool filter_has_key(KeyFilter *filter, const Block *block, size_t row, bool *has,
                           GError **error)
{
    const Schema *schema = filter->source.schema;
    *has = false;
    while (!filter->keys_ended) {
        if (filter->block)
            filter->row = block_find_row(schema, filter->block, filter->row, block, row);
        if (filter->block && filter->row < filter->block->rows) {
            *has = !row_compare_key(schema, filter->block, filter->row, block, row);
            break;
        }
        g_autoptr(Block) next = NULL;
        if (!source_next(filter->keys, &next, error))
            return false;
        g_autofree int *places = schema_pair(schema, filter->keys->schema);
        block_unref(filter->block);
        filter->block = next ? block_arrange(next, places, schema->count) : NULL;
        filter->row = 0;
        filter->keys_ended = !next;
    }
    return true;
}

static bool filter_next(Source *source, Block **result, GError **error)
{
    KeyFilter *filter = (KeyFilter *)source;
    for (Block *next; source_next(filter->rows, &next, error);) {
        g_autoptr(Block) block = next;
        if (!block)
            return true;
        g_autofree bool *keep = g_new(bool, block->rows);
        for (size_t row = 0; row < block->rows; row++) {
            if (!filter_has_key(filter, block, row, &keep[row], error))
                return false;
            keep[row] = keep[row] == filter->wants_present;
        }
        g_autoptr(Block) kept = block_filter(block, keep);
        if (kept->rows) {
            *result = g_steal_pointer(&kept);
            return true;
        }
    }
    return false;
}

static void filter_free(Source *source)
{
    KeyFilter *filter = (KeyFilter *)source;
    source_free(filter->rows);
    source_free(filter->keys);
    block_unref(filter->block);
    g_free(filter);
}

/* Takes over both. */
static Source *key_filter_open(Source *rows, Source *keys, bool wants_present)
{
    KeyFilter *filter = g_new(KeyFilter, 1);
    *filter =
        (KeyFilter){{.schema = schema_ref(rows->schema), .next = filter_next, .free = filter_free},
                    rows,
                    keys,
                    .wants_present = wants_present};
    return &filter->source;
}

/* Sets @found to the base's row with the key and ordinal of that row, or to NULL. */
static bool base_read_row(const Snapshot *base, const Schema *view, const Block *block, size_t row,
                          Block **found, GError **error)
{
    g_autoptr(Source) rows = diff_open(NULL, base, interval_at(block->times[row]), view);
    for (Block *next; !*found && source_next(rows, &next, error);) {
        g_autoptr(Block) stored = next;
        if (!stored)
            return true;
        for (size_t at = 0; at < stored->rows && !*found; at++)
            if (!row_compare(view, stored, at, block, row))
                *found = block_slice(stored, at, 1);
    }
    return *found;
}

/* Each cell in which the sides differ. If only one has the row, its first value stands for all. */
static bool row_report(const VersionMerge *merge, const Schema *view, const Block *block,
                       size_t row, GError **error)
{
    RowMark mark = block->marks[row];
    g_autoptr(Block) old = NULL;
    if (merge->conflicts->count < PROBLEMS_LISTED &&
        !base_read_row(merge->base, view, block, row, &old, error))
        return false;
    int64_t earlier = merge->conflicts->count;
    CellConflict conflict = {view, block, row, .reason = "the rows of one key merge as a whole"};
    for (size_t column = 0; column < view->count; column++) {
        Cell base = old ? vector_get(&old->columns[column], 0) : (Cell){0};
        Cell ours = vector_get(&block->columns[column], row);
        Cell theirs = vector_get(&block->columns[column], row + (mark == MARK_BEFORE));
        if (schema_is_key(view, column) || (mark == MARK_BEFORE && cell_equal(ours, theirs)))
            continue;
        conflict.column = view->columns[column].name;
        conflict.base = old ? &base : NULL;
        conflict.ours = mark == MARK_ADDED ? NULL : &ours;
        conflict.theirs = mark == MARK_REMOVED ? NULL : &theirs;
        conflicts_add_cell(merge->conflicts, &conflict);
        if (mark != MARK_BEFORE)
            break;
    }
    if (merge->conflicts->count == earlier) /* there are only keys */
        conflicts_add_cell(merge->conflicts, &conflict);
    return true;
}

static bool differences_report(const VersionMerge *merge, Source *differences, GError **error)
{
    for (Block *next; source_next(differences, &next, error);) {
        g_autoptr(Block) block = next;
        if (!block)
            return true;
        for (size_t row = 0; row < block->rows; row++)
            if (block->marks[row] != MARK_AFTER &&
                !row_report(merge, differences->schema, block, row, error))
                return false;
    }
    return false;
}

/* From @ours to theirs, under @view, at the keys that theirs changed in the columns of @shared. */
static Source *differences_open(const VersionMerge *merge, const Snapshot *ours, const Schema *view,
                                const Schema *shared)
{
    return key_filter_open(diff_open(ours, merge->theirs, INTERVAL_ALL, view),
                           diff_open(merge->base, merge->theirs, INTERVAL_ALL, shared), true);
}

Source *whole_keys_open_changes(const Draft *draft, const VersionMerge *merge, const Schema *view,
                                const bool *lacked, GError **error)
{
    g_auto(DiffSides) sides = {0};
    if (!draft_sides_open(draft, &sides, error))
        return NULL;
    const Snapshot *ours = sides.after;
    g_autofree bool *is_shared = g_new(bool, view->count + 1);
    for (size_t i = 0; i < view->count; i++)
        is_shared[i] = !lacked[i];
    g_autoptr(Schema) shared = schema_select(view, is_shared);

    g_autoptr(Source) contested =
        key_filter_open(differences_open(merge, ours, shared, shared),
                        diff_open(merge->base, ours, INTERVAL_ALL, draft->schema), true);
    if (!differences_report(merge, contested, error))
        return NULL;
    Source *changes = differences_open(merge, ours, view, shared);
    return merge->preference == PREFER_THEIRS
               ? changes
               : key_filter_open(changes, diff_open(merge->base, ours, INTERVAL_ALL, draft->schema),
                                 false);
}
