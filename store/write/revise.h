/* Gives one segment its new state: a patch over the old layers, or new bases. */
#pragma once

#include <stdatomic.h>

#include "store/write/merge.h"
#include "store/write/part.h"

/* Sent rows: all of @part or, once it had to be decoded to be divided, those in @block. */
typedef struct {
    const Part *part;
    Block *block;
} Share;

/* What all the revisions of one commit have in common. */
typedef struct {
    Store *store;
    const MergeRule *rule;
    Spill *spill;
    bool adopts;      /* a part with nothing stored in its range can be a base as it is */
    atomic_int folds; /* how many more bases may be written that are due but not needed */
} Reviser;

typedef struct {
    Reviser *reviser;
    Segment *segment; /* one with no rows if the shares lie beyond what is stored */
    GArray *shares;
    GBytes *named; /* if set, the end of a key that was sent earlier and may go on here */
    /* A segment that gets many rows is rewritten in several ranges. An end that is NULL is open. */
    bool ranged;
    GBytes *from, *to;

    bool replaces;     /* the result takes the segment's place; otherwise it only joins it */
    GPtrArray *result; /* of Segment */
    Tally tally;
    GError *error;
} Revision;

Revision *revision_new(Reviser *reviser, const Segment *segment);
void revision_run(void *revision);
void revision_free(void *revision);

GArray *shares_new(void);
Interval share_times(const Share *share);
