#include "store/select/snapshot.h"

#include "store/db/query.h"
#include "store/table/pairs.h"

enum {
    WHOLE_CELLS_MAX = 12 * BLOCK_CELLS
};

Snapshot *snapshot_new(Store *store, Version *version, GPtrArray *segments)
{
    Snapshot *snapshot = g_atomic_rc_box_new(Snapshot);
    *snapshot = (Snapshot){store, NULL, version, segments, NULL};
    return snapshot;
}

Snapshot *snapshot_open(Store *store, int64_t dataset, int64_t number, GError **error)
{
    /* One view of the store, or a prune could come between the two reads. */
    g_autoptr(Txn) txn = txn_begin_read(store, error);
    g_autoptr(Version) version = txn ? version_load(store, dataset, number, error) : NULL;
    GPtrArray *segments = version ? segment_list(store, version, error) : NULL;
    return segments ? snapshot_new(store, g_steal_pointer(&version), segments) : NULL;
}

Snapshot *snapshot_with(const Snapshot *snapshot, GPtrArray *segments)
{
    Snapshot *narrowed = g_atomic_rc_box_new(Snapshot);
    *narrowed =
        (Snapshot){snapshot->store, snapshot_ref(snapshot), snapshot->version, segments, NULL};
    return narrowed;
}

Snapshot *snapshot_ref(const Snapshot *snapshot)
{
    return g_atomic_rc_box_acquire((Snapshot *)snapshot);
}

static void snapshot_clear(void *data)
{
    Snapshot *snapshot = data;
    if (snapshot->whole)
        snapshot_unref(snapshot->whole);
    else
        version_free(snapshot->version);
    g_ptr_array_unref(snapshot->segments);
    g_clear_pointer(&snapshot->spill, spill_free);
}

void snapshot_unref(Snapshot *snapshot)
{
    if (snapshot)
        g_atomic_rc_box_release_full(snapshot, snapshot_clear);
}

GPtrArray *segments_unshared(const GPtrArray *own, const GPtrArray *other, Interval times)
{
    GPtrArray *unshared = segments_new();
    size_t at = 0, others = other ? other->len : 0;
    for (size_t i = 0; i < own->len; i++) {
        const Segment *segment = own->pdata[i], *twin = NULL;
        if (!interval_overlaps(segment->times, times))
            continue;
        for (; at < others; at++) {
            twin = other->pdata[at];
            if (twin == segment || g_bytes_compare(twin->start, segment->start) >= 0)
                break;
        }
        at += twin == segment;
        if (!twin || segment_checksum(twin) != segment_checksum(segment))
            g_ptr_array_add(unshared, segment_ref(segment));
    }
    return unshared;
}

Block *segment_read_patches(Store *store, const Segment *segment, size_t first, const Schema *view,
                            const RowFilter *filter, GError **error)
{
    /* Newest first, since those are the smallest, and each step copies all that it has so far. */
    size_t index = segment->layer_count - 1;
    g_autoptr(Block) merged =
        layer_read(store, &segment->layers[index], segment_key(segment), view, filter, error);
    while (merged && index-- > first) {
        g_autoptr(Block) newer = g_steal_pointer(&merged);
        g_autoptr(Block) older =
            layer_read(store, &segment->layers[index], segment_key(segment), view, filter, error);
        merged = older ? block_overlay(view, older, newer, true) : NULL;
    }
    return g_steal_pointer(&merged);
}

Block *segment_read(Store *store, const Segment *segment, const Schema *view,
                    const RowFilter *filter, GError **error)
{
    if (!segment->layer_count)
        return block_new(view->count, 0);
    if (segment->layer_count == 1)
        return segment_read_patches(store, segment, 0, view, filter, error);
    /* The base last, since a prune erases a row before the tombstone that hides it. */
    g_autoptr(Block) patch = segment_read_patches(store, segment, 1, view, filter, error);
    g_autoptr(Block) base =
        patch ? layer_read(store, segment->layers, segment_key(segment), view, filter, error)
              : NULL;
    if (!base)
        return NULL;
    return block_overwrite(view, base, patch) ? g_steal_pointer(&base)
                                              : block_overlay(view, base, patch, false);
}

Schema *schema_of_keys(const Schema *schema)
{
    g_autofree bool *none = g_new0(bool, schema->count + 1);
    return schema_select(schema, none);
}

Block *segment_read_keys(Store *store, const Segment *segment, const Schema *view,
                         const Block *keys, GError **error)
{
    g_autofree int *places = g_new(int, view->count + 1);
    for (size_t column = 0, key = 0; column < view->count; column++)
        places[column] = schema_is_key(view, column) ? (int)key++ : -1;
    g_autoptr(Block) wanted = view->key_count ? block_arrange(keys, places, view->count) : NULL;
    g_autofree Interval *times = g_new(Interval, keys->rows + 1);
    RowFilter filter = {.intervals = times, .keys = wanted};
    for (size_t row = 0; row < keys->rows; row++)
        if (!row || keys->times[row] != keys->times[row - 1])
            times[filter.count++] = interval_at(keys->times[row]);
    return segment_read(store, segment, view, &filter, error);
}

size_t segment_piece_count(const Segment *segment, const Schema *view)
{
    size_t rows = (size_t)segment->rows, limit = block_row_limit(view->count);
    bool is_tall = limit < BLOCK_ROWS && rows * (view->count + 1) > WHOLE_CELLS_MAX;
    return is_tall ? (rows + limit - 1) / limit : 1;
}

/* The rows of one key stay together, in the piece that the first of them falls into. */
static size_t piece_first_row(const Schema *view, const Block *keys, size_t row)
{
    while (row && row < keys->rows && !row_compare_key(view, keys, row - 1, keys, row))
        row++;
    return MIN(row, keys->rows);
}

Block *segment_read_piece(Store *store, const Segment *segment, const Schema *view, size_t piece,
                          Interval times, GError **error)
{
    const RowFilter filter = {.intervals = &times, .count = 1};
    if (piece == ALL_PIECES || segment_piece_count(segment, view) == 1)
        return segment_read(store, segment, view, &filter, error);
    g_autoptr(Schema) key_view = schema_of_keys(view);
    g_autoptr(Block) all = segment_read(store, segment, key_view, &filter, error);
    if (!all)
        return NULL;
    size_t limit = block_row_limit(view->count);
    size_t first = piece_first_row(key_view, all, piece * limit);
    size_t end = piece_first_row(key_view, all, (piece + 1) * limit);
    g_autoptr(Block) keys = block_slice(all, first, end - first);
    return segment_read_keys(store, segment, view, keys, error);
}
