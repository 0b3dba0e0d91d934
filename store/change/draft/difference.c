#include "store/change/draft/difference.h"

bool draft_sides_open(const Draft *draft, DiffSides *sides, GError **error)
{
    const Version *parent = draft->parent;
    if (parent &&
        !(sides->before = snapshot_open(draft->store, parent->dataset, parent->number, error)))
        return false;
    GPtrArray *segments = draft_segments(draft, error);
    if (!segments)
        return false;
    Version *version = g_new(Version, 1);
    *version = (Version){.dataset = draft->dataset->id,
                         .number = draft->dataset->head + 1,
                         .schema = schema_ref(draft->schema),
                         .rows = draft->rows,
                         .cell_bytes = draft->cell_bytes};
    sides->after = snapshot_new(draft->store, version, segments);
    return true;
}

bool draft_count_changes(Draft *draft, GError **error)
{
    g_auto(DiffSides) sides = {0};
    if (!draft_sides_open(draft, &sides, error))
        return false;
    g_autoptr(Source) diff = diff_open(sides.before, sides.after, INTERVAL_ALL, NULL);
    Counts *counts = &draft->counts;
    *counts = (Counts){0};
    for (Block *block; source_next(diff, &block, error); block_unref(block)) {
        if (!block) {
            counts->unchanged = draft->rows - counts->added - counts->changed;
            return true;
        }
        for (size_t row = 0; row < block->rows; row++) {
            counts->added += block->marks[row] == MARK_ADDED;
            counts->removed += block->marks[row] == MARK_REMOVED;
            counts->changed += block->marks[row] == MARK_AFTER;
        }
        draft->touched = interval_join(draft->touched, block_times(block));
    }
    return false;
}
