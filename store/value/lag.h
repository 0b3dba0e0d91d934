/* How long after, or before, a row's own time something happens: 2d, -1d, 1mo. */
#pragma once

#include "store/value/period.h"

/* Days and months go by the dataset's clocks, so 1d may be 23 hours where 24h is not. */
typedef struct {
    int64_t seconds, days, months;
} Lag;

/* A period, which may have a minus sign or a count of 0. */
bool lag_parse(const char *text, Lag *lag, GError **error);

/*
 * Never falls as @time rises. For that, a day that the month lacks becomes that month's last
 * moment, and the first pass of a repeated hour counts as its start.
 */
int64_t lag_add(Lag lag, const TimeFormat *format, int64_t time);

/* @time in CLOCK_FORMAT, rounded down. Without a zone it is taken for UTC. */
static inline int64_t time_to_moment(const TimeFormat *format, int64_t time)
{
    return format->nanos ? floor_divide(time, 1000) : time;
}
