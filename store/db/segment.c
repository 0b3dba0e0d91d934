#include "store/db/segment.h"

#include <xxhash.h>

#include "store/base/wire.h"

/* Between a window's key and a series in a start. It sorts before all that could follow a key. */
static const uint8_t SERIES_MARK[8] = {0};

static GBytes *start_of(GBytes *window, GBytes *series)
{
    if (!g_bytes_get_size(series))
        return g_bytes_ref(window);
    GByteArray *start = g_byte_array_new();
    g_byte_array_append(start, g_bytes_get_data(window, NULL), g_bytes_get_size(window));
    g_byte_array_append(start, SERIES_MARK, sizeof SERIES_MARK);
    g_byte_array_append(start, g_bytes_get_data(series, NULL), g_bytes_get_size(series));
    return g_byte_array_free_to_bytes(start);
}

static Segment *segment_allocate(size_t layers)
{
    Segment *segment = g_atomic_rc_box_alloc0(sizeof(Segment) + layers * sizeof(Layer));
    segment->times = INTERVAL_NONE;
    return segment;
}

Segment *segment_new(GBytes *window, SeriesRange series)
{
    Segment *segment = segment_allocate(SEGMENT_LAYERS);
    segment->window = window ? g_bytes_ref(window) : g_bytes_new(NULL, 0);
    segment->series = series_range_copy(series);
    segment->start = start_of(segment->window, series.first);
    return segment;
}

Segment *segment_copy(const Segment *segment, GBytes *window, SeriesRange series)
{
    Segment *copy = segment_new(window, series);
    copy->rows = segment->rows;
    copy->cell_bytes = segment->cell_bytes;
    copy->times = segment->times;
    copy->layer_count = segment->layer_count;
    memcpy(copy->layers, segment->layers, segment->layer_count * sizeof(Layer));
    return copy;
}

Segment *segment_retirement(const Segment *segment)
{
    Segment *retirement = segment_allocate(0);
    retirement->start = g_bytes_ref(segment->start);
    return retirement;
}

Segment *segment_ref(const Segment *segment)
{
    return g_atomic_rc_box_acquire((Segment *)segment);
}

static void segment_clear(void *data)
{
    Segment *segment = data;
    g_bytes_unref(segment->start);
    g_bytes_unref(segment->window);
    series_range_clear(&segment->series);
}

void segment_unref(Segment *segment)
{
    if (segment)
        g_atomic_rc_box_release_full(segment, segment_clear);
}

GPtrArray *segments_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)segment_unref);
}

static int start_compare(const void *a, const void *b, G_GNUC_UNUSED void *unused)
{
    return g_bytes_compare(a, b);
}

GTree *segment_tree_new(void)
{
    return g_tree_new_full(start_compare, NULL, NULL, (GDestroyNotify)segment_unref);
}

static int listed_start_compare(const void *a, const void *b)
{
    return g_bytes_compare(*(GBytes *const *)a, *(GBytes *const *)b);
}

void starts_sort(GPtrArray *starts)
{
    g_ptr_array_sort(starts, listed_start_compare);
}

size_t segments_window_end(const GPtrArray *segments, size_t index)
{
    Segment *const *all = (Segment *const *)segments->pdata;
    size_t low = index + 1, high = low;
    for (; high < segments->len && g_bytes_equal(all[high]->window, all[index]->window);
         high += high - index)
        low = high + 1;
    for (high = MIN(high, segments->len); low < high;) {
        size_t middle = low + (high - low) / 2;
        if (g_bytes_equal(all[middle]->window, all[index]->window))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t segments_find_start(const GPtrArray *segments, size_t low, GBytes *start)
{
    for (size_t high = segments->len; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (g_bytes_compare(((Segment *)segments->pdata[middle])->start, start) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t segments_window_first(const GPtrArray *segments, size_t index)
{
    return segments_find_start(segments, 0, ((Segment *)segments->pdata[index])->window);
}

Interval segments_times(const GPtrArray *segments, size_t first, size_t end)
{
    Interval times = INTERVAL_NONE;
    for (size_t i = first; i < end; i++)
        times = interval_join(times, ((Segment *)segments->pdata[i])->times);
    return times;
}

GPtrArray *segments_within(GPtrArray *segments, Interval times)
{
    if (times.from == INT64_MIN && times.to == INT64_MAX)
        return g_ptr_array_ref(segments);
    GPtrArray *within = segments_new();
    for (size_t i = 0; i < segments->len; i++)
        if (interval_overlaps(((Segment *)segments->pdata[i])->times, times))
            g_ptr_array_add(within, segment_ref(segments->pdata[i]));
    return within;
}

GPtrArray *segments_overlay(const GPtrArray *segments, const GPtrArray *changes)
{
    GPtrArray *result =
        g_ptr_array_new_full(segments->len + changes->len, (GDestroyNotify)segment_unref);
    size_t next = 0;
    for (size_t i = 0; i <= changes->len; i++) {
        const Segment *change = i < changes->len ? changes->pdata[i] : NULL;
        size_t end = change ? segments_find_start(segments, next, change->start) : segments->len;
        while (next < end)
            g_ptr_array_add(result, segment_ref(segments->pdata[next++]));
        next += change && next < segments->len &&
                g_bytes_equal(((Segment *)segments->pdata[next])->start, change->start);
        if (change && change->rows)
            g_ptr_array_add(result, segment_ref(change));
    }
    return result;
}

/* A state that an upgrade took over has no extents, and keeps its checksum by that. */
static bool segment_has_extents(const Segment *segment)
{
    bool has = segment->series.last || g_bytes_get_size(segment->series.first);
    for (size_t i = 0; i < segment->layer_count; i++)
        has |= segment->layers[i].times.from != INT64_MIN;
    return has;
}

static void span_put(GByteArray *out, Interval span, int64_t origin)
{
    wire_put_signed(out, (int64_t)((uint64_t)span.from - (uint64_t)origin));
    wire_put(out, (uint64_t)span.to - (uint64_t)span.from);
}

static Interval span_get(Wire *wire, int64_t origin)
{
    uint64_t from = (uint64_t)wire_get_signed(wire) + (uint64_t)origin;
    return (Interval){(int64_t)from, (int64_t)(from + wire_get(wire))};
}

static void extents_put(GByteArray *out, const Segment *segment)
{
    if (!segment_has_extents(segment))
        return;
    SeriesRange series = segment->series;
    wire_put(out, g_bytes_get_size(series.first));
    wire_put(out, !series.last ? 0 : series_range_is_one(series) ? 1 : 2);
    if (series.last && !series_range_is_one(series))
        wire_put_bytes(out, series.last);
    for (size_t i = 0; i < segment->layer_count; i++)
        span_put(out, segment->layers[i].times, segment->times.from);
}

static void extents_get(Wire *wire, Segment *segment, const Segment *previous)
{
    bool has_extents = wire->at < wire->end;
    size_t size = g_bytes_get_size(segment->start);
    size_t first =
        has_extents
            ? wire_get_at_most(wire, size > sizeof SERIES_MARK ? size - sizeof SERIES_MARK : 0)
            : 0;
    g_autoptr(GBytes) window =
        g_bytes_new_from_bytes(segment->start, 0, first ? size - first - sizeof SERIES_MARK : size);
    segment->window = g_bytes_ref(
        previous && previous->window && g_bytes_equal(previous->window, window) ? previous->window
                                                                                : window);
    segment->series.first = g_bytes_new_from_bytes(segment->start, size - first, first);

    uint64_t last = has_extents ? wire_get_at_most(wire, 2) : 0;
    if (last)
        segment->series.last =
            last == 1 ? g_bytes_ref(segment->series.first) : wire_get_bytes(wire);
    for (size_t i = 0; i < segment->layer_count; i++)
        segment->layers[i].times = has_extents ? span_get(wire, segment->times.from) : INTERVAL_ALL;
}

static uint64_t state_checksum(const Segment *segment, const uint8_t *extents, size_t size)
{
    uint64_t words[4 + 2 * SEGMENT_LAYERS] = {segment->rows, segment->cell_bytes,
                                              segment->times.from, segment->times.to};
    size_t count = 4;
    for (size_t i = 0; i < segment->layer_count; i++) {
        words[count++] = segment->layers[i].rows;
        words[count++] = segment->layers[i].checksum;
    }
    for (size_t i = 0; i < count; i++)
        words[i] = GUINT64_TO_LE(words[i]);
    uint64_t seed =
        XXH3_64bits(g_bytes_get_data(segment->start, NULL), g_bytes_get_size(segment->start));
    uint64_t hash = XXH3_64bits_withSeed(words, count * sizeof *words, seed);
    return size ? XXH3_64bits_withSeed(extents, size, hash) : hash;
}

uint64_t segment_checksum(const Segment *segment)
{
    if (segment->checksum || !segment->rows)
        return segment->checksum;
    g_autoptr(GByteArray) extents = g_byte_array_new();
    extents_put(extents, segment);
    return state_checksum(segment, extents->data, extents->len);
}

static void body_put_word(GByteArray *body, uint64_t word)
{
    word = GUINT64_TO_LE(word);
    g_byte_array_append(body, (const uint8_t *)&word, sizeof word);
}

static uint64_t body_get_word(Wire *wire)
{
    uint64_t word = 0;
    const uint8_t *bytes = wire_take(wire, sizeof word);
    if (bytes)
        memcpy(&word, bytes, sizeof word);
    return GUINT64_FROM_LE(word);
}

GByteArray *segment_encode(const Segment *segment)
{
    GByteArray *body = g_byte_array_new();
    wire_put(body, segment->rows);
    if (!segment->rows)
        return body;
    wire_put(body, segment->cell_bytes);
    span_put(body, segment->times, 0);
    wire_put(body, segment->layer_count);
    for (const Layer *layer = segment->layers; layer < segment->layers + segment->layer_count;
         layer++) {
        g_assert(layer->chunk);
        wire_put(body, layer->chunk);
        wire_put(body, layer->rows);
        body_put_word(body, layer->checksum);
    }
    body_put_word(body, segment_checksum(segment));
    extents_put(body, segment);
    return body;
}

Segment *segment_decode(GBytes *start, const void *body, size_t size, const Segment *previous,
                        bool *is_sound)
{
    Wire wire = wire_of(body, size);
    Segment head = {.start = start, .rows = (int64_t)wire_get(&wire), .times = INTERVAL_NONE};
    if (head.rows) {
        head.cell_bytes = (int64_t)wire_get(&wire);
        head.times = span_get(&wire, 0);
        head.layer_count = wire_get_at_most(&wire, SEGMENT_LAYERS);
    }
    Segment *segment = segment_allocate(head.layer_count);
    *segment = head;
    for (size_t i = 0; i < head.layer_count; i++) {
        segment->layers[i].chunk = (int64_t)wire_get(&wire);
        segment->layers[i].rows = (uint32_t)wire_get(&wire);
        segment->layers[i].checksum = body_get_word(&wire);
    }
    *is_sound = true;
    if (head.rows) {
        segment->checksum = body_get_word(&wire);
        *is_sound = segment->checksum == state_checksum(segment, wire.at, wire.end - wire.at);
        extents_get(&wire, segment, previous);
    }
    *is_sound &= !wire.failed && wire.at == wire.end;
    return segment;
}
