/* Divides the rows that are sent into a window among its segments, and the gaps between those. */
#pragma once

#include "store/change/draft/segment_job.h"

/* Rows of series that no segment has get one of their own, if they fill this much of a chunk. */
#define OWN_SEGMENT_FILL (1.0 / 64)

/* In chunks. A window in which one segment would have more is first cut by time. */
#define SHARED_FILL_MAX 12

typedef struct {
    size_t index; /* of the segment that gets the rows, or of the one after their own */
    bool is_own;  /* they make a new segment */
    GArray *slices;
} Route;

typedef struct {
    GArray *all;      /* of Route, by series */
    GPtrArray *parts; /* those that were made on the way; they must outlast the slices */
    double most_fill; /* of any segment together with its rows */
} Routes;

void routes_clear(Routes *routes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Routes, routes_clear)

/* The window has the @segments from @first up to @end, and @slices are in key order. */
bool routes_find(Routes *routes, const SegmentContext *context, const GPtrArray *segments,
                 size_t first, size_t end, const GArray *slices, GError **error);
