/*
 * What a chart needs of any number of rows, in bounded memory and one pass. Time is cut into equal
 * buckets, each of which keeps the extremes of every line, so that no spike is lost. Whenever the
 * rows outrun the buckets, or more series appear, neighbouring buckets are joined.
 */
#pragma once

#include "store/table/source.h"
#include "store/value/interval.h"

enum {
    SKETCH_PANELS = 360,
    SKETCH_LINES = 1200,
};

typedef struct {
    int64_t time;
    double value; /* may be infinite */
} Point;

typedef enum {
    BUCKET_UNUSED,
    BUCKET_BLANK, /* it has rows, but no value */
    BUCKET_FILLED,
} BucketState;

typedef struct {
    BucketState state;
    int64_t first_time, last_time; /* of its values */
    Point low, high;
} Bucket;

typedef struct {
    char *name;      /* its keys; NULL for the one that stands for all series past the limit */
    Bucket *buckets; /* those of one panel after those of the other */
} Trace;

typedef struct {
    Schema *schema;
    size_t number_columns; /* the first SKETCH_PANELS of them have a panel */
    size_t panel_count;
    size_t columns[SKETCH_PANELS];
    GPtrArray *traces;   /* of Trace, a series each, as they first appeared */
    GHashTable *by_keys; /* lends them, by series_hash() */
    Interval times;      /* from the first row to just after the last */
    size_t bucket_count; /* per line */
    unsigned shift;      /* a bucket is 2^shift ticks long */
} Sketch;

/* Reads @source, which is in time order, to its end. */
Sketch *sketch_read(Source *source, GError **error);
void sketch_free(Sketch *sketch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sketch, sketch_free)

/* Halves the number of buckets. */
void sketch_coarsen(Sketch *sketch);

static inline Bucket *sketch_line(const Sketch *sketch, const Trace *trace, size_t panel)
{
    return trace->buckets + panel * sketch->bucket_count;
}

/* From @from to the later @to. Unsigned, as nanoseconds over centuries overflow otherwise. */
static inline uint64_t ticks_between(int64_t from, int64_t to)
{
    return (uint64_t)to - (uint64_t)from;
}
