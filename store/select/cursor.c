#include "store/select/cursor.h"

#include "store/table/source_map.h"

typedef struct {
    Source source;
    Store *store;
    GPtrArray *segments;
    size_t next_segment;
    Interval times;
    SourceMap *ahead; /* over this very source, for a reader that does not defer */
} Cursor;

static const void *cursor_reserve(Source *source)
{
    Cursor *cursor = (Cursor *)source;
    while (cursor->next_segment < cursor->segments->len) {
        const Segment *segment = cursor->segments->pdata[cursor->next_segment++];
        if (interval_overlaps(segment->times, cursor->times))
            return segment;
    }
    return NULL;
}

static Block *cursor_make(const Source *source, const void *segment, GError **error)
{
    const Cursor *cursor = (const Cursor *)source;
    return segment_read(cursor->store, segment, source->schema,
                        &(RowFilter){.intervals = &cursor->times, .count = 1}, error);
}

static void *keep_block(const Block *block, G_GNUC_UNUSED const void *data,
                        G_GNUC_UNUSED GError **error)
{
    return block_ref(block);
}

static bool cursor_next(Source *source, Block **block, GError **error)
{
    void *next;
    bool read = source_map_next(((Cursor *)source)->ahead, &next, error);
    *block = next;
    return read;
}

static void cursor_free(Source *source)
{
    Cursor *cursor = (Cursor *)source;
    source_map_free(cursor->ahead);
    g_ptr_array_unref(cursor->segments);
    g_free(cursor);
}

Source *cursor_over(Store *store, GPtrArray *segments, Interval times, const Schema *view)
{
    Cursor *cursor = g_new(Cursor, 1);
    *cursor = (Cursor){
        .source = {.schema = schema_ref(view),
                   .next = cursor_next,
                   .reserve = cursor_reserve,
                   .make = cursor_make,
                   .free = cursor_free},
        .store = store,
        .segments = g_ptr_array_ref(segments),
        .times = times,
        .ahead = source_map(&cursor->source, keep_block, NULL, (GDestroyNotify)block_unref),
    };
    return &cursor->source;
}

Source *cursor_open(const Snapshot *snapshot, Interval times, const Schema *view)
{
    return cursor_over(snapshot->store, snapshot->segments, times,
                       view ? view : snapshot->version->schema);
}
