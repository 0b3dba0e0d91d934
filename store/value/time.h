/*
 * A time is a count of ticks since 1970: microseconds or nanoseconds, as its TimeFormat says. It
 * counts in UTC if the format is zoned (a date is then its local midnight), and otherwise in wall
 * time. The host's zone and locale never matter.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "store/value/zone.h"

enum {
    NANOS_PER_SECOND = 1000000000,
    SECONDS_PER_DAY = 86400,
    TIME_PRINT_MAX = 32,
};

typedef enum {
    PRECISION_DATE,
    PRECISION_SECONDS,
    PRECISION_MILLIS,
    PRECISION_MICROS,
    PRECISION_NANOS,
} TimePrecision;

typedef struct {
    TimePrecision precision; /* how much of a time is printed */
    bool nanos;              /* the unit of a tick */
    bool zoned;
    const Zone *zone; /* NULL if plain, or if zoned by offsets with no `timezone` yet */
    /*
     * In that last case, those of its rows (offsets.h); may be NULL. Beside the zone UTC, they mean
     * that it rests only on +00:00, which may yet turn out to have been London's winter.
     */
    const Zone *offsets;
} TimeFormat;

/* What says when a day begins. NULL if it does so at midnight of the times as they count. */
static inline const Zone *time_calendar(const TimeFormat *format)
{
    return format->zone ?: format->offsets;
}

/* Moments in the store's own records, such as when a version was committed. */
extern const TimeFormat CLOCK_FORMAT;

typedef struct {
    int year, month, day;
} Date;

/* Rounds down, also before 1970. @divisor is positive. */
static inline int64_t floor_divide(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

static inline int64_t time_ticks_per_second(const TimeFormat *format)
{
    return format->nanos ? NANOS_PER_SECOND : 1000000;
}

/* A real day of the years 1 to 9999. */
bool date_is_valid(Date date);
int64_t date_to_days(Date date);
Date date_from_days(int64_t days);

/* Fails outside the unit's years, and if @nanos would be rounded. */
bool time_from_seconds(const TimeFormat *format, int64_t seconds, int32_t nanos, int64_t *time);

/* For the bound of an interval: rounds up to a tick, and stops at the ends of int64_t. */
int64_t time_clamped(const TimeFormat *format, int64_t seconds, int32_t nanos);

/* The least precision, from PRECISION_SECONDS up, that prints a fraction of @nanos whole. */
TimePrecision time_precision_needed(int32_t nanos);

/* The least precision that prints @time whole. */
TimePrecision time_precision_of(const TimeFormat *format, int64_t time);

/* What the dataset's clocks showed, in ticks. The same time unless the format has a zone, or is
 * that of dates. */
int64_t time_to_wall(const TimeFormat *format, int64_t time);

/* The same moment or, between a plain and a zoned format, the same wall time. May round. */
int64_t time_convert(const TimeFormat *from, const TimeFormat *to, int64_t time);

/* Every time of one format prints to the same width. */
size_t time_width(const TimeFormat *format);

/* Returns the end of what it printed. @out has room for TIME_PRINT_MAX bytes. */
char *time_print(char *out, const TimeFormat *format, int64_t time);

/* Only what follows the date, for a time that is @ticks past its midnight. */
char *time_print_clock(char *out, const TimeFormat *format, int64_t ticks);

char *time_dup(const TimeFormat *format, int64_t time);
