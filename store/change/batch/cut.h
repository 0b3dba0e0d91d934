/*
 * Decides where sorted rows are cut into windows, and a window into segments.
 *
 * A read of one series touches a segment in every window, and a read of one day every segment of a
 * window. So a window gives each series about 2,000 rows, and one that comes with many series
 * has eight segments. Series that come later add segments of their own, and move no other.
 */
#pragma once

#include "store/table/interleave.h"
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

/* Sorted rows, one range after another. None is empty. */
typedef struct {
    const RowRange *ranges;
    size_t count;
} RowRanges;

typedef struct {
    /* Each window is announced with all its rows, and its segments follow by series. */
    void (*window)(void *data, RowRanges rows, size_t segments);
    bool (*segment)(void *data, const Block *block, SeriesRange series, int64_t cell_bytes,
                    GError **error);
    void *data;
} CutSink;

bool rows_cut(const Schema *schema, RowRanges rows, Cutting cutting, const CutSink *sink,
              GError **error);

/* Some rows, divided among groups that are then made into blocks one by one. */
typedef struct {
    RowRanges rows;
    Move *moves;
    size_t *ends; /* of each group's moves */
} Grouping;

/* @series has a number for each row in turn, by which @group_of_series finds its group. */
Grouping grouping_of(RowRanges rows, const uint32_t *series, const uint32_t *group_of_series,
                     size_t groups);
void grouping_clear(Grouping *grouping);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Grouping, grouping_clear)

/* The group must have rows. They keep their order. */
Block *grouping_block(const Grouping *grouping, size_t group);
