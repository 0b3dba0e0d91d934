#include "store/select/footprint.h"

#include "store/select/aggregate/series.h"

Footprint *footprint_new(void)
{
    Footprint *footprint = g_new(Footprint, 1);
    *footprint = (Footprint){g_array_new(false, false, sizeof(Interval)),
                             g_array_new(false, false, sizeof(SeriesRange))};
    g_array_set_clear_func(footprint->series, (GDestroyNotify)series_range_clear);
    return footprint;
}

void footprint_free(Footprint *footprint)
{
    if (!footprint)
        return;
    g_array_unref(footprint->times);
    g_array_unref(footprint->series);
    g_free(footprint);
}

static Interval *times_at(const Footprint *footprint, size_t index)
{
    return &g_array_index(footprint->times, Interval, index);
}

static SeriesRange *series_at(const Footprint *footprint, size_t index)
{
    return &g_array_index(footprint->series, SeriesRange, index);
}

void footprint_add_times(Footprint *footprint, Interval times)
{
    g_array_append_val(footprint->times, times);
}

void footprint_add_series(Footprint *footprint, SeriesRange series)
{
    SeriesRange copy = series_range_copy(series);
    g_array_append_val(footprint->series, copy);
}

void footprint_add_rows(Footprint *footprint, const Schema *schema, const Block *block)
{
    if (!block->rows)
        return;
    for (size_t row = 0; row < block->rows; row++)
        if (!row || block->times[row] != block->times[row - 1])
            footprint_add_times(footprint, interval_at(block->times[row]));
    g_auto(SeriesIndex) index = series_index(block, schema, 0, block->rows);
    for (size_t i = 0; i < index.count; i++) {
        g_autoptr(GBytes) series = series_key(schema, block, index.first_row[i]);
        footprint_add_series(footprint, (SeriesRange){series, series});
    }
}

static int series_compare(const void *a, const void *b)
{
    return g_bytes_compare(((const SeriesRange *)a)->first, ((const SeriesRange *)b)->first);
}

static void series_settle(Footprint *footprint)
{
    g_array_sort(footprint->series, series_compare);
    size_t kept = 0;
    for (size_t i = 0; i < footprint->series->len; i++) {
        g_auto(SeriesRange) series = *series_at(footprint, i);
        *series_at(footprint, i) = (SeriesRange){0};
        kept += !kept || series_range_precedes(*series_at(footprint, kept - 1), series.first);
        series_range_join(series_at(footprint, kept - 1), series);
    }
    g_array_set_size(footprint->series, kept);
}

void footprint_settle(Footprint *footprint)
{
    intervals_settle(footprint->times);
    series_settle(footprint);
}

Footprint *footprint_of_rows(const Schema *schema, const Block *block)
{
    Footprint *footprint = footprint_new();
    footprint_add_rows(footprint, schema, block);
    footprint_settle(footprint);
    return footprint;
}

Interval footprint_times(const Footprint *footprint)
{
    size_t count = footprint->times->len;
    return count ? interval_join(*times_at(footprint, 0), *times_at(footprint, count - 1))
                 : INTERVAL_NONE;
}

static bool times_meet(const Footprint *footprint, Interval times)
{
    size_t low = 0;
    for (size_t high = footprint->times->len; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (times_at(footprint, middle)->to <= times.from)
            low = middle + 1;
        else
            high = middle;
    }
    return low < footprint->times->len && interval_overlaps(*times_at(footprint, low), times);
}

/* Its first range that does not precede @series, or NULL. */
static const SeriesRange *series_from(const Footprint *footprint, GBytes *series)
{
    size_t low = 0;
    for (size_t high = footprint->series->len; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (series_range_precedes(*series_at(footprint, middle), series))
            low = middle + 1;
        else
            high = middle;
    }
    return low < footprint->series->len ? series_at(footprint, low) : NULL;
}

bool footprint_is_touched(const Footprint *footprint, const Version *version)
{
    /* A version that drops columns or changes keys touches all times, in whatever segments. */
    if (version->touched.from == INT64_MIN && version->touched.to == INT64_MAX)
        return true;
    const SeriesRange *series = series_from(footprint, version->touched_series.first);
    return series && series_range_overlaps(*series, version->touched_series) &&
           times_meet(footprint, version->touched);
}

/* The first of a window's segments from @low up to @high that does not precede @series. */
static size_t window_find_series(const GPtrArray *segments, size_t low, size_t high, GBytes *series)
{
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (series_range_precedes(((Segment *)segments->pdata[middle])->series, series))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

GPtrArray *footprint_segments(const Footprint *footprint, const GPtrArray *segments)
{
    GPtrArray *found = segments_new();
    for (size_t at = 0, end = 0; at < segments->len;) {
        end = at < end ? end : segments_window_end(segments, at);
        const Segment *segment = segments->pdata[at++];
        const SeriesRange *series = series_from(footprint, segment->series.first);
        if (!series)
            at = end;
        else if (!series_range_overlaps(*series, segment->series))
            at = window_find_series(segments, at, end, series->first);
        else if (times_meet(footprint, segment->times))
            g_ptr_array_add(found, segment_ref(segment));
    }
    return found;
}
