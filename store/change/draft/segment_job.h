/* Gives one segment its new state: a patch over the old layers, or new bases. */
#pragma once

#include <stdatomic.h>

#include "store/change/draft/slice.h"

/* What all the jobs of one commit have in common. */
typedef struct {
    Store *store;
    const PatchRule *rule;
    Spill *spill;
    bool adopts;            /* a part with nothing stored in its range can be a base as it is */
    atomic_int compactions; /* how many more bases may be written that are due but not needed */
} SegmentContext;

typedef struct {
    SegmentContext *context;
    Segment *segment;   /* one with no rows if the slices lie beside what is stored */
    GArray *slices;     /* rows that have one time are in the order of their slices */
    GBytes *window;     /* of the first new segment; NULL for its own first key */
    bool shares_window; /* so its rows may be divided by series, but not by time */
    GBytes *named;      /* if set, the end of a key that was sent earlier and may go on here */
    /* A segment that gets many rows is rewritten in several ranges. An end that is NULL is open. */
    bool ranged;
    GBytes *from, *to;

    bool replaces;     /* the result takes the segment's place; otherwise it only joins it */
    GPtrArray *result; /* of Segment */
    PatchStats stats;
    GError *error;
} SegmentJob;

SegmentJob *segment_job_new(SegmentContext *context, const Segment *segment);
void segment_job_run(void *segment_job);
void segment_job_free(void *segment_job);
