/* Steps of time such as 15m or 1mo, and the grid that they lay over a dataset's wall time. */
#pragma once

#include "store/base/error.h"
#include "store/value/time.h"

/* Exactly one of the two is set, or neither for "no period". */
typedef struct {
    int64_t seconds;
    int months;
} Period;

/* A positive count and one of s, m, h, d, w, mo, q, y. */
bool period_parse(const char *text, Period *period, GError **error);

static inline bool period_is_set(Period period)
{
    return period.seconds || period.months;
}

static inline bool period_is_whole_days(Period period)
{
    return period.seconds % SECONDS_PER_DAY == 0;
}

/*
 * The cell of the grid that holds @time: it starts at @start and ends before @end. Weeks start on
 * Monday. Days follow the zone's clocks; the repeated hour is two cells of an hourly grid.
 */
void period_around(Period period, const TimeFormat *format, int64_t time, int64_t *start,
                   int64_t *end);
