#include "store/select/cursor.h"

#include "store/select/window.h"
#include "store/table/source_map.h"

typedef struct {
    Source source;
    Store *store;
    Snapshot *snapshot; /* keeps drafted segments readable; may be NULL */
    Schema *view;
    GPtrArray *segments; /* those with rows within the times */
    Interval times;
    SegmentStep step; /* zeroed if there is none */
    SourceMap *ahead; /* over this very source, for a reader that does not defer */

    size_t first, end; /* the segments of the window that is being read */
    Interval left;     /* its times that no pass has covered yet */
    Pass *pass;
    Interval plain; /* times for which its segments are in key order as they are */
    size_t next;    /* among the pass's slices, or else those segments */
    size_t piece;   /* of that segment */
} Cursor;

/* A piece of a segment's rows within some times, or else a slice of a pass. */
typedef struct {
    const Segment *segment;
    Interval times;
    Pass *pass;
    size_t index; /* of the piece or the slice */
} Reserved;

static const Segment *cursor_segment(const Cursor *cursor, size_t index)
{
    return cursor->segments->pdata[index];
}

static const SegmentStep *cursor_step(const Cursor *cursor)
{
    return cursor->step.apply ? &cursor->step : NULL;
}

static bool cursor_take_from_pass(Cursor *cursor, Reserved *reserved)
{
    const Pass *pass = cursor->pass;
    if (pass->blocks && pass->blocks->len && cursor->next < pass_slice_count(pass))
        *reserved = (Reserved){.pass = pass_ref(pass), .index = cursor->next++};
    else
        g_clear_pointer(&cursor->pass, pass_unref);
    return cursor->pass;
}

static Reserved cursor_take_piece(Cursor *cursor)
{
    const Segment *segment = cursor_segment(cursor, cursor->first + cursor->next);
    Reserved reserved = {segment, cursor->plain, NULL, cursor->piece};
    cursor->piece = (cursor->piece + 1) % segment_piece_count(segment, cursor->view);
    cursor->next += !cursor->piece;
    if (cursor->first + cursor->next == cursor->end)
        cursor->plain = INTERVAL_NONE;
    return reserved;
}

static bool cursor_read_pass(Cursor *cursor, GError **error)
{
    WindowReader reader = {cursor->store, cursor->view,
                           (Segment *const *)cursor->segments->pdata + cursor->first,
                           cursor->end - cursor->first, cursor_step(cursor)};
    if (!(cursor->pass = pass_read(&reader, cursor->left, PASS_FROM_START, error)))
        return false;
    cursor->left.from = cursor->pass->times.to;
    cursor->plain = cursor->pass->blocks ? INTERVAL_NONE : cursor->pass->times;
    cursor->next = 0;
    return true;
}

static void cursor_enter_window(Cursor *cursor)
{
    cursor->first = cursor->end;
    cursor->end = segments_window_end(cursor->segments, cursor->first);
    cursor->next = 0;
    if (cursor->end == cursor->first + 1)
        cursor->plain = cursor->times;
    else
        cursor->left = interval_intersect(
            cursor->times, segments_times(cursor->segments, cursor->first, cursor->end));
}

static bool cursor_reserve(Source *source, void **result, GError **error)
{
    Cursor *cursor = (Cursor *)source;
    Reserved reserved;
    for (bool found = false; !found;) {
        if (cursor->pass) {
            found = cursor_take_from_pass(cursor, &reserved);
        } else if (!interval_is_empty(cursor->plain)) {
            reserved = cursor_take_piece(cursor);
            found = true;
        } else if (!interval_is_empty(cursor->left)) {
            if (!cursor_read_pass(cursor, error))
                return false;
        } else if (cursor->end < cursor->segments->len) {
            cursor_enter_window(cursor);
        } else {
            return true;
        }
    }
    *result = g_memdup2(&reserved, sizeof reserved);
    return true;
}

static Block *cursor_make(const Source *source, const void *data, GError **error)
{
    const Cursor *cursor = (const Cursor *)source;
    const Reserved *reserved = data;
    if (reserved->pass)
        return pass_rows(reserved->pass, reserved->index);
    return segment_read_through(cursor->store, reserved->segment, cursor->view, reserved->index,
                                reserved->times, cursor_step(cursor), error);
}

static void cursor_release(void *reserved)
{
    pass_unref(((Reserved *)reserved)->pass);
    g_free(reserved);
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
    pass_unref(cursor->pass);
    if (cursor->step.free)
        cursor->step.free(cursor->step.data);
    schema_unref(cursor->view);
    g_ptr_array_unref(cursor->segments);
    snapshot_unref(cursor->snapshot);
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
                   .release = cursor_release,
                   .free = cursor_free},
        .store = store,
        .view = schema_ref(view),
        .segments = segments_within(segments, times),
        .times = times,
        .ahead = source_map_blocks(&cursor->source),
    };
    return &cursor->source;
}

Source *cursor_open(const Snapshot *snapshot, Interval times, const Schema *view)
{
    Source *source = cursor_over(snapshot->store, snapshot->segments, times,
                                 view ? view : snapshot->version->schema);
    ((Cursor *)source)->snapshot = snapshot_ref(snapshot);
    return source;
}

Source *cursor_open_through(const Snapshot *snapshot, Interval times, const Schema *view,
                            SegmentStep step, const Schema *result)
{
    Source *source = cursor_open(snapshot, times, view);
    ((Cursor *)source)->step = step;
    schema_unref(source->schema);
    source->schema = schema_ref(result);
    return source;
}
