/* Work that needs all the rows of a period at once, done on every core. */
#pragma once

#include "store/table/source.h"

typedef struct {
    const char *name; /* of the selector, for a refusal */
    Period period;    /* if it is not set, each time is a period */
    const Schema *result;
    /* Gives at least one row for @block, which is some whole periods. Runs on any thread. */
    Block *(*apply)(const Block *block, const void *data, GError **error);
    void *data;
    GDestroyNotify free;
} PeriodWork;

/*
 * Takes over @input, which is in time order, and the data of @work. A block has no more periods
 * than a block of the result has rows. Refuses a period of more than LIMIT_PERIOD_CELLS.
 */
Source *whole_periods_open(Source *input, PeriodWork work);
