/* The spellings of times that are read without a setting, and what their components mean. */
#pragma once

#include "store/input/syntax/time_pattern.h"

/* How the times of one column are written. Zeroed, it takes every built-in spelling. */
typedef struct {
    const char *format;       /* the `time_format` setting, unless that names an epoch */
    int64_t epoch_per_second; /* 0 unless they are counts since 1970 */
    bool epoch_guessed;       /* so each count must be plausible in that unit */
    bool joined;              /* from several columns, so spaces may separate all components */
    bool bare_year;           /* 2024 is a time */
    bool bare_month;          /* 202403 is a time */
    bool year_day;            /* the number after the year is its day */
    bool packed_clock;        /* the number after the date is hhmm, perhaps without its zeros */
    bool typed;               /* a workbook's or a query's own times come as ISO despite `format` */
    bool utc;                 /* a time without an offset is in UTC */
} TimeSyntax;

enum {
    USUAL_FIRST_YEAR = 1969, /* as for strptime() */
    BUDDHIST_ERA = 543,      /* years ahead of the common one */
};

typedef enum {
    ORDER_DAY_FIRST,
    ORDER_MONTH_FIRST,
    ORDER_YEAR_FIRST, /* only for 24-03-01, 24/03/01 and 24.03.01 */
    ORDER_COUNT,
} DateOrder;

/* Applies the `time_format` setting, which may be NULL. */
void time_syntax_set_format(TimeSyntax *syntax, const char *time_format);

/* Whether all of @text has the shape of a time. Not for epochs. */
bool time_syntax_parse(const TimeSyntax *syntax, Text text, Written *written);

/* Whether @text has the shape of a time or, if it is only a number, also the value of one. */
bool time_syntax_fits(const TimeSyntax *syntax, Text text);

/* Whether @text is a time of day alone. */
bool text_is_clock(Text text);

static inline bool written_needs_order(const Written *written)
{
    return written->traits & (TRAIT_SLASHES | TRAIT_DASHES | TRAIT_DOTS);
}

/* Days since 1970. False if there is no such day. @order matters only where one is needed. */
bool written_days(const Written *written, DateOrder order, int64_t *days);

/* Seconds since midnight, up to a whole day for 24:00. False if no clock shows that. */
static inline bool written_seconds(const Written *written, int *seconds)
{
    const int *values = written->values;
    int hour = values[COMPONENT_HOUR];
    if (written->traits & TRAIT_MERIDIEM) {
        const unsigned loose = TRAIT_LOOSE_MERIDIEM | TRAIT_AFTERNOON;
        if (hour > ((written->traits & loose) == loose ? 23 : 12))
            return false;
        hour = hour % 12 + (written->traits & TRAIT_AFTERNOON ? 12 : 0);
    }
    *seconds = hour * 3600 + values[COMPONENT_MINUTE] * 60 + values[COMPONENT_SECOND];
    return values[COMPONENT_MINUTE] < 60 && values[COMPONENT_SECOND] < 60 &&
           (hour < 24 || (*seconds == 24 * 3600 && !values[COMPONENT_FRACTION]));
}

/* As `time_format` spells it. */
const char *epoch_unit_name(int64_t per_second);

/* The one unit in which @text counts to a time between 1973 and 2100, or 0. */
int64_t epoch_guess_unit(Text text);

/* False unless @text is a plain number, no finer than nanoseconds, and plausible if need be. */
bool epoch_parse(const TimeSyntax *syntax, Text text, int64_t *seconds, int32_t *nanos);
