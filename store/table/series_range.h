/* A range of series, in the order of their keys. */
#pragma once

#include "store/table/key.h"

/* Both ends are included, and are as series_key() gives them. A NULL @last leaves it open. */
typedef struct {
    GBytes *first, *last;
} SeriesRange;

/* The range of every series. */
SeriesRange series_range_all(void);
SeriesRange series_range_copy(SeriesRange range);
void series_range_clear(SeriesRange *range);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SeriesRange, series_range_clear)

/* The least range that holds all rows of @block, which is sorted and has some. */
SeriesRange series_range_of(const Schema *schema, const Block *block);

/* Widens @range, which may be zeroed, to hold @other. */
void series_range_join(SeriesRange *range, SeriesRange other);

/* Whether every series of @range comes before @series. */
static inline bool series_range_precedes(SeriesRange range, GBytes *series)
{
    return range.last && g_bytes_compare(range.last, series) < 0;
}

static inline bool series_range_overlaps(SeriesRange a, SeriesRange b)
{
    return !series_range_precedes(a, b.first) && !series_range_precedes(b, a.first);
}

static inline bool series_range_is_one(SeriesRange range)
{
    return range.last && g_bytes_equal(range.first, range.last);
}

/*
 * False only if no series of @range has @value, from series_key_of_cell(), as its key number @key.
 */
bool series_range_may_hold(SeriesRange range, size_t key, GBytes *value);
