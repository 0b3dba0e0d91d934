/* Stretches of time, as paths and commands name them. */
#pragma once

#include "store/base/error.h"
#include "store/value/period.h"

/* Includes @from but not @to. */
typedef struct {
    int64_t from, to;
} Interval;

#define INTERVAL_ALL ((Interval){INT64_MIN, INT64_MAX})
#define INTERVAL_NONE ((Interval){INT64_MAX, INT64_MIN})

static inline bool interval_is_empty(Interval interval)
{
    return interval.from >= interval.to;
}

static inline bool interval_holds(Interval interval, int64_t time)
{
    return time >= interval.from && time < interval.to;
}

static inline bool interval_contains(Interval interval, Interval other)
{
    return interval.from <= other.from && other.to <= interval.to;
}

static inline Interval interval_intersect(Interval a, Interval b)
{
    return (Interval){MAX(a.from, b.from), MIN(a.to, b.to)};
}

static inline bool interval_overlaps(Interval a, Interval b)
{
    return !interval_is_empty(interval_intersect(a, b));
}

/* The least interval that holds both. */
static inline Interval interval_join(Interval a, Interval b)
{
    return (Interval){MIN(a.from, b.from), MAX(a.to, b.to)};
}

static inline Interval interval_at(int64_t time)
{
    return (Interval){time, time + 1};
}

/* Sorts an array of Interval, and joins those that overlap or touch. */
void intervals_settle(GArray *intervals);

/* Whether @text is spelled as an interval, whichever dataset it is meant for. */
bool interval_check_syntax(const char *text, GError **error);

/* Whether each end that the well-spelled interval @text gives has an offset. */
bool interval_has_offsets(const char *text);

/*
 * Reads FROM..TO, FROM/TO or one period, in the unit and the calendar of @format (UTC, if it is
 * zoned but has none). Fails as refused.
 */
bool interval_parse(const char *text, const TimeFormat *format, Interval *interval, GError **error);

/* Refuses a @period whose grid is not known all over @interval, since its days are not. */
bool interval_check_period(Interval interval, Period period, const TimeFormat *format,
                           GError **error);

/* Refuses an end that is off the grid, naming the nearest ones on it. */
bool interval_check_grid(Interval interval, Period grid, const TimeFormat *format, GError **error);

/* Reads one moment in CLOCK_FORMAT: UTC, unless it has an offset. */
bool moment_parse(const char *text, int64_t *moment, GError **error);
