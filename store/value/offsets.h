/*
 * The offsets that the rows of a dataset without a `timezone` came with. They stand in for a zone,
 * so that each row falls on the day that it was written with.
 */
#pragma once

#include <glib.h>

#include "store/value/zone.h"

/* Rows from the second @first to @last, both included, had this offset. */
typedef struct {
    int64_t first, last;
    int32_t offset; /* or OFFSET_MIXED */
} OffsetRun;

enum {
    OFFSET_MIXED = 99999 /* the rows contradict each other */
};

/* Adds one day's rows to @days, a list in any order, which is made if it is NULL. */
void offset_days_add(GArray **days, OffsetRun day);

/*
 * The zone that follows both @days and @earlier, which may be NULL. @stored tells the first and the
 * last second of the rows that @earlier is about.
 */
const Zone *offsets_follow(const Zone *earlier, OffsetRun stored, const GArray *days);

/* The zone that follows both @a and @b, each with the first and the last second of its rows. */
const Zone *offsets_join(const Zone *a, OffsetRun a_stored, const Zone *b, OffsetRun b_stored);

/* The zone that zone_name() gave @name for. NULL if that is not such a name. */
const Zone *offsets_find(const char *name);

/*
 * Whether a day near the seconds from @first to @last has rows that contradict each other.
 */
bool offsets_conflict(const Zone *offsets, int64_t first, int64_t last);
