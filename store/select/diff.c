#include "store/select/diff.h"

#include "store/db/query.h"
#include "store/select/cursor.h"
#include "store/select/patched.h"
#include "store/select/split.h"
#include "store/table/pairs.h"

/* One version's rows, arranged as the diff's columns. */
typedef struct {
    Source *cursor; /* NULL once it has ended */
    int *sources;
    Block *rest; /* what is read but not yet compared; NULL if nothing */
} Side;

typedef struct {
    Source source;
    Interval times;
    bool paired;
    Side before, after;
} Diff;

Schema *diff_schema(const Schema *before, const Schema *after)
{
    Schema *schema = schema_copy(after);
    if (!before)
        return schema;
    schema->time.precision = MAX(after->time.precision, before->time.precision);
    g_autofree int *kept = schema_pair(before, after);
    for (size_t i = 0; i < before->count; i++) {
        if (kept[i] < 0)
            schema_add_apart(schema, &before->columns[i]);
        else
            column_join(&schema->columns[kept[i]], &before->columns[i]);
    }
    return schema;
}

/* Whether every column of @some is in @all, under its identity and its id. */
static bool columns_within(const Schema *some, const Schema *all)
{
    g_autofree int *found = schema_pair(some, all);
    for (size_t i = 0; i < some->count; i++)
        if (found[i] < 0 || all->columns[found[i]].id != some->columns[i].id)
            return false;
    return true;
}

/*
 * A state's checksum covers the size of its cells. So if one version only has more columns than
 * the other, those are empty in a state that both have.
 */
static bool states_mean_the_same(const Schema *a, const Schema *b)
{
    return a == b || (schema_same_key(a, b) && (columns_within(a, b) || columns_within(b, a)));
}

static Side side_of(Source *rows, const Schema *view)
{
    return (Side){.cursor = split_open(rows, view->count),
                  .sources = schema_pair(view, rows->schema)};
}

static Side side_open(const Snapshot *own, const Snapshot *sharing, Interval times,
                      const Schema *view)
{
    const Schema *schema = own->version->schema;
    g_autoptr(Schema) own_view = schema_shared_with(schema, view);
    g_autoptr(GPtrArray) segments =
        segments_unshared(own->segments, sharing ? sharing->segments : NULL, times);
    if (!sharing || !layers_mean_the_same(schema, sharing->version->schema))
        return side_of(cursor_over(own->store, segments, times, own_view), view);
    g_autoptr(Snapshot) unshared = snapshot_with(own, g_steal_pointer(&segments));
    SegmentStep step = patched_rows_step(sharing->segments, block_row_limit(view->count));
    return side_of(cursor_open_through(unshared, times, own_view, step, own_view), view);
}

static void side_close(Side *side)
{
    source_free(side->cursor);
    g_free(side->sources);
    block_unref(side->rest);
}

static bool side_fill(Side *side, const Diff *diff, GError **error)
{
    const Schema *view = diff->source.schema;
    while (!side->rest && side->cursor) {
        g_autoptr(Block) block = NULL;
        if (!source_next(side->cursor, &block, error))
            return false;
        if (!block) {
            g_clear_pointer(&side->cursor, source_free);
            break;
        }
        for (size_t row = 0; !diff->paired && side == &diff->before && row < block->rows; row++)
            block->times[row] =
                time_convert(&side->cursor->schema->time, &view->time, block->times[row]);
        g_autoptr(Block) within = block_within(block, diff->times.from, diff->times.to);
        if (within->rows)
            side->rest = block_arrange(within, side->sources, view->count);
    }
    return true;
}

/* Takes the rows up to and including the key @last, or all if that is NULL. */
static Block *side_take(Side *side, const Schema *view, GBytes *last)
{
    g_autoptr(Block) rest = g_steal_pointer(&side->rest);
    if (!rest)
        return block_new(view->count, 0);
    size_t rows = last ? block_find_key(view, rest, last) : rest->rows;
    if (rows < rest->rows) {
        g_autoptr(GBytes) key = key_encode(view, rest, rows, KEY_EXACT);
        rows += g_bytes_equal(key, last);
    }
    if (rows < rest->rows)
        side->rest = block_slice(rest, rows, rest->rows - rows);
    return block_slice(rest, 0, rows);
}

static Block *blocks_diff(const Schema *view, const Block *before, const Block *after)
{
    size_t count, rows = 0;
    g_autofree Pair *pairs = blocks_pair(view, before, after, &count);
    g_autofree bool *differs = g_new0(bool, count + 1);
    for (size_t column = 0; column < view->count; column++)
        for (size_t i = 0; i < count; i++)
            if (pairs[i].old != NO_ROW && pairs[i].new != NO_ROW)
                differs[i] |= !vector_cells_equal(&before->columns[column], pairs[i].old,
                                                  &after->columns[column], pairs[i].new);

    g_autofree Pick *picks = g_new(Pick, 2 * count + 1);
    g_autofree uint8_t *marks = g_malloc(2 * count + 1);
    for (size_t i = 0; i < count; i++) {
        if (differs[i] || pairs[i].new == NO_ROW) {
            marks[rows] = differs[i] ? MARK_BEFORE : MARK_REMOVED;
            picks[rows++] = (Pick){0, pairs[i].old};
        }
        if (differs[i] || pairs[i].old == NO_ROW) {
            marks[rows] = differs[i] ? MARK_AFTER : MARK_ADDED;
            picks[rows++] = (Pick){1, pairs[i].new};
        }
    }
    Block *block = block_gather((const Block *[]){before, after}, 2, picks, rows);
    memcpy(block_with_marks(block), marks, rows);
    return block;
}

/* The last key up to which both sides have been read, or NULL if one has ended. */
static GBytes *diff_frontier(const Diff *diff)
{
    const Block *before = diff->before.rest, *after = diff->after.rest;
    if (!before || !after)
        return NULL;
    const Schema *view = diff->source.schema;
    const Block *behind =
        row_compare(view, before, before->rows - 1, after, after->rows - 1) < 0 ? before : after;
    return key_encode(view, behind, behind->rows - 1, KEY_EXACT);
}

static bool diff_next(Source *source, Block **block, GError **error)
{
    Diff *diff = (Diff *)source;
    const Schema *view = source->schema;
    for (;;) {
        if (!side_fill(&diff->before, diff, error))
            return false;
        if ((diff->paired || !diff->before.rest) && !side_fill(&diff->after, diff, error))
            return false;
        if (!diff->before.rest && !diff->after.rest)
            return true;

        g_autoptr(GBytes) frontier = diff_frontier(diff);
        g_autoptr(Block) before = side_take(&diff->before, view, frontier);
        g_autoptr(Block) after = side_take(&diff->after, view, frontier);
        g_autoptr(Block) differences = blocks_diff(view, before, after);
        if (differences->rows) {
            *block = g_steal_pointer(&differences);
            return true;
        }
    }
}

static void diff_free(Source *source)
{
    Diff *diff = (Diff *)source;
    side_close(&diff->before);
    side_close(&diff->after);
    g_free(diff);
}

static Diff *diff_new(const Schema *old, const Schema *new, Interval times, const Schema *view)
{
    Diff *diff = g_new0(Diff, 1);
    diff->source = (Source){.schema = view ? schema_ref(view) : diff_schema(old, new),
                            .next = diff_next,
                            .free = diff_free};
    diff->times = times;
    diff->paired = !old || schema_same_key(old, new);
    return diff;
}

Source *diff_open_sources(Source *before, Source *after)
{
    Diff *diff = diff_new(before ? before->schema : NULL, after->schema, INTERVAL_ALL, NULL);
    if (before)
        diff->before = side_of(before, diff->source.schema);
    diff->after = side_of(after, diff->source.schema);
    return &diff->source;
}

Source *diff_open(const Snapshot *before, const Snapshot *after, Interval times, const Schema *view)
{
    const Schema *old = before ? before->version->schema : NULL, *new = after->version->schema;
    Diff *diff = diff_new(old, new, times, view);
    bool sharing = old && states_mean_the_same(old, new);
    view = diff->source.schema;
    if (before)
        diff->before =
            side_open(before, sharing ? after : NULL, diff->paired ? times : INTERVAL_ALL, view);
    diff->after = side_open(after, sharing ? before : NULL, times, view);
    return &diff->source;
}

/* Sets @gone and @come, which are empty, to what only @old and only @new have. */
static bool segments_compare(Store *store, const Version *old, const Version *new, GPtrArray **gone,
                             GPtrArray **come, GError **error)
{
    bool sharing = states_mean_the_same(old->schema, new->schema);
    if (sharing && segment_list_changes(store, old, new, *gone, *come))
        return true;
    g_autoptr(GPtrArray) before = segment_list(store, old, error);
    g_autoptr(GPtrArray) after = before ? segment_list(store, new, error) : NULL;
    if (!after)
        return false;
    g_ptr_array_unref(*gone);
    g_ptr_array_unref(*come);
    *gone = segments_unshared(before, sharing ? after : NULL, INTERVAL_ALL);
    *come = segments_unshared(after, sharing ? before : NULL, INTERVAL_ALL);
    return true;
}

bool diff_sides_open(DiffSides *sides, Store *store, int64_t dataset, int64_t before, int64_t after,
                     GError **error)
{
    if (!before)
        return (sides->after = snapshot_open(store, dataset, after, error));
    g_autoptr(Txn) txn = txn_begin_read(store, error);
    g_autoptr(Version) old = txn ? version_load(store, dataset, before, error) : NULL;
    g_autoptr(Version) new = old ? version_load(store, dataset, after, error) : NULL;
    g_autoptr(GPtrArray) gone = segments_new();
    g_autoptr(GPtrArray) come = segments_new();
    if (!new || !segments_compare(store, old, new, &gone, &come, error))
        return false;
    sides->before = snapshot_new(store, g_steal_pointer(&old), g_steal_pointer(&gone));
    sides->after = snapshot_new(store, g_steal_pointer(&new), g_steal_pointer(&come));
    return true;
}

void diff_sides_clear(DiffSides *sides)
{
    g_clear_pointer(&sides->before, snapshot_unref);
    g_clear_pointer(&sides->after, snapshot_unref);
}

static Snapshot *snapshot_within(const Snapshot *snapshot, const Footprint *footprint)
{
    return snapshot ? snapshot_with(snapshot, footprint_segments(footprint, snapshot->segments))
                    : NULL;
}

Source *diff_open_within(const DiffSides *sides, const Footprint *footprint, const Schema *view)
{
    g_autoptr(Snapshot) before = snapshot_within(sides->before, footprint);
    g_autoptr(Snapshot) after = snapshot_within(sides->after, footprint);
    return diff_open(before, after, footprint_times(footprint), view);
}
