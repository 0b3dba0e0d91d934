#include "store/select/patched.h"

#include "store/select/snapshot.h"
#include "store/table/pairs.h"

enum {
    BASE_ROWS_PER_PATCHED = 8 /* with fewer, picking rows saves nothing */
};

typedef struct {
    GPtrArray *others;
    size_t rows_max;
} Patched;

/* Whether each column that only @wider has was made after all those of @other. */
static bool extra_columns_are_new(const Schema *wider, const Schema *other)
{
    g_autofree int *found = schema_pair(wider, other);
    for (size_t i = 0; i < wider->count; i++)
        if (found[i] < 0 && wider->columns[i].id <= other->last_id)
            return false;
    return true;
}

bool layers_mean_the_same(const Schema *a, const Schema *b)
{
    return a == b || (extra_columns_are_new(a, b) && extra_columns_are_new(b, a));
}

static const Segment *twin_find(const GPtrArray *segments, const Segment *segment)
{
    size_t at = segments_find_start(segments, 0, segment->start);
    const Segment *twin = at < segments->len ? segments->pdata[at] : NULL;
    return twin && g_bytes_equal(twin->start, segment->start) ? twin : NULL;
}

/* By id, since a prune may have erased a row and its tombstone from only one of two like chunks. */
static size_t layers_shared(const Segment *a, const Segment *b)
{
    size_t count = 0;
    while (count < MIN(a->layer_count, b->layer_count) && a->layers[count].chunk &&
           a->layers[count].chunk == b->layers[count].chunk)
        count++;
    return count;
}

static size_t rows_from_layer(const Segment *segment, size_t first)
{
    size_t rows = 0;
    for (size_t i = first; i < segment->layer_count; i++)
        rows += segment->layers[i].rows;
    return rows;
}

static Block *keys_from_layer(Store *store, const Segment *segment, size_t first,
                              const Schema *key_view, Interval times, GError **error)
{
    const RowFilter filter = {.intervals = &times, .count = 1};
    return first < segment->layer_count
               ? segment_read_patches(store, segment, first, key_view, &filter, error)
               : block_new(key_view->count, 0);
}

static bool patched_read(const void *data, Store *store, const Segment *segment, const Schema *view,
                         size_t piece, Interval times, Block **rows, GError **error)
{
    const Patched *patched = data;
    const Segment *twin = twin_find(patched->others, segment);
    size_t shared = twin ? layers_shared(segment, twin) : 0;
    if (!shared || rows_from_layer(segment, shared) + rows_from_layer(twin, shared) >
                       MIN(patched->rows_max, segment->layers[0].rows / BASE_ROWS_PER_PATCHED))
        return true;
    if (piece && piece != ALL_PIECES)
        return (*rows = block_new(view->count, 0));

    g_autoptr(Schema) key_view = schema_of_keys(view);
    g_autoptr(Block) own = keys_from_layer(store, segment, shared, key_view, times, error);
    g_autoptr(Block) other =
        own ? keys_from_layer(store, twin, shared, key_view, times, error) : NULL;
    if (!other)
        return false;
    g_autoptr(Block) keys = block_overlay(key_view, own, other, true);
    *rows = keys->rows ? segment_read_keys(store, segment, view, keys, error)
                       : block_new(view->count, 0);
    return *rows;
}

static Block *rows_keep(G_GNUC_UNUSED const void *data, const Block *block)
{
    return block_ref(block);
}

static void patched_free(void *data)
{
    g_ptr_array_unref(((Patched *)data)->others);
    g_free(data);
}

SegmentStep patched_rows_step(GPtrArray *others, size_t rows_max)
{
    Patched *patched = g_new(Patched, 1);
    *patched = (Patched){g_ptr_array_ref(others), rows_max};
    return (SegmentStep){
        .apply = rows_keep, .read = patched_read, .free = patched_free, .data = patched};
}
