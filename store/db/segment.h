/*
 * A version's key space is cut into windows, each from its start key to the next one's. The first
 * starts at the empty key; without rows it is implied. A window has one or more segments, which
 * divide its rows by series:
 *
 *                  January    February   March
 *     A to F       segment    segment  |
 *     G            segment    segment  | segment
 *     H to Z       segment    segment  |
 *
 * A commit writes a new state for each segment that it touches; the others fall through to earlier
 * versions. Lists of segments go window by window, and within one by series.
 */
#pragma once

#include "store/db/layer.h"
#include "store/table/series_range.h"

/* A base and its patches. */
enum {
    SEGMENT_LAYERS = 9
};

/* One state of a segment. Counted by reference, and immutable once it is shared. */
typedef struct {
    GBytes *start;      /* names it, and sorts as lists do: from `window` and its first series */
    GBytes *window;     /* the key at which its window starts */
    SeriesRange series; /* holds all its rows, and none of another segment of its window */
    int64_t rows;       /* 0 retires the segment */
    int64_t cell_bytes;
    Interval times;           /* from its first row's time to just after its last */
    uint64_t checksum;        /* see segment_checksum(); 0 unless it was loaded */
    int64_t dataset, version; /* of its record; likewise */
    size_t layer_count;
    Layer layers[]; /* oldest first */
} Segment;

/* Has no rows, and room for all layers. A NULL @window is the first. */
Segment *segment_new(GBytes *window, SeriesRange series);

/* A copy that may be changed, for the @series of @window. */
Segment *segment_copy(const Segment *segment, GBytes *window, SeriesRange series);

static inline StateKey segment_key(const Segment *segment)
{
    return (StateKey){segment->dataset, segment->start, segment->version};
}

/* The state that ends @segment. */
Segment *segment_retirement(const Segment *segment);

Segment *segment_ref(const Segment *segment);
void segment_unref(Segment *segment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Segment, segment_unref)

/* An array that holds a reference to each Segment in it. */
GPtrArray *segments_new(void);
/* A tree that holds a reference to each Segment in it, under that segment's own start. */
GTree *segment_tree_new(void);
/* Puts an array of starts, as GBytes, into the order of a list. */
void starts_sort(GPtrArray *starts);

/* The index after the last of @segments that has the window of the one at @index. */
size_t segments_window_end(const GPtrArray *segments, size_t index);

/* From the first time of the segments from @first up to @end, to just after their last. */
Interval segments_times(const GPtrArray *segments, size_t first, size_t end);

/* Those that have rows within @times. */
GPtrArray *segments_within(GPtrArray *segments, Interval times);

/* The index of the first of @segments that has the window of the one at @index. */
size_t segments_window_first(const GPtrArray *segments, size_t index);

/* The first of @segments from @low on whose start is not before @start. */
size_t segments_find_start(const GPtrArray *segments, size_t low, GBytes *start);

/* @segments with each of the states in @changes, which are in order too, put in its place. */
GPtrArray *segments_overlay(const GPtrArray *segments, const GPtrArray *changes);

/* Covers the state and its chunks' bytes, but not their ids. 0 if it has no rows. */
uint64_t segment_checksum(const Segment *segment);

/* The stored form, which docs/format.md describes. Its layers are stored. */
GByteArray *segment_encode(const Segment *segment);

/*
 * Takes @start. Unless @is_sound is set, it holds only what the damaged @body seems to say. Shares
 * its window's key with @previous, which may be NULL.
 */
Segment *segment_decode(GBytes *start, const void *body, size_t size, const Segment *previous,
                        bool *is_sound);
