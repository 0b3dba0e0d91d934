/*
 * Decides where sorted rows are cut into windows, and a window into segments.
 *
 * A read of one series touches a segment in every window, and a read of one day every segment of a
 * window. So a window gives each series about a thousand rows, and one that comes with many series
 * has eight segments. Series that come later add segments of their own, and move no other.
 */
#pragma once

#include "store/table/series_range.h"

typedef enum {
    CUT_BY_KEY,    /* into windows of one segment: for rows that will be merged again */
    CUT_WINDOWS,   /* as they are best stored */
    CUT_BY_SERIES, /* into one window: for rows that share theirs with other segments */
} Cutting;

/* How many chunks' worth this is. */
double chunk_fill(const Schema *schema, int64_t rows, int64_t cell_bytes);

/* How much of what should be gathered for CUT_WINDOWS these rows are: 1 is all. */
double window_fill(const Schema *schema, double chunks, size_t memory_bytes);

typedef struct {
    /* Each window is announced with all its rows, and its segments follow by series. */
    bool (*window)(void *data, const Block *block, size_t segments, GError **error);
    bool (*segment)(void *data, const Block *block, SeriesRange series, int64_t cell_bytes,
                    GError **error);
    void *data;
} CutSink;

bool block_cut(const Schema *schema, const Block *block, Cutting cutting, const CutSink *sink,
               GError **error);

/* The rows of @block as a block for each of @groups, or NULL where it has none. Keeps their order.
 */
GPtrArray *block_group(const Block *block, const uint32_t *series_of_row,
                       const uint32_t *group_of_series, size_t groups);
