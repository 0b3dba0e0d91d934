/*
 * Matches the text of a time against a pattern in strptime's notation, without the host's locale.
 */
#pragma once

#include "store/value/cell.h"

typedef enum {
    COMPONENT_YEAR,
    COMPONENT_MONTH,
    COMPONENT_DAY,
    COMPONENT_HOUR,
    COMPONENT_MINUTE,
    COMPONENT_SECOND,
    COMPONENT_FRACTION, /* in nanoseconds */
    COMPONENT_COUNT,
} TimeComponent;

/* How a time is spelled. Datasets remember these values, so they never change. */
enum {
    TRAIT_SLASHES = 1 << 0, /* this or the next: day and month may be in either order */
    TRAIT_DASHES = 1 << 1,
    TRAIT_SHORT_YEAR = 1 << 2,
    TRAIT_CLOCK = 1 << 3,
    TRAIT_SECONDS = 1 << 4,
    TRAIT_MERIDIEM = 1 << 5,
    TRAIT_OFFSET = 1 << 6,
    TRAIT_PADDED = 1 << 7,   /* 01/02/2024 */
    TRAIT_UNPADDED = 1 << 8, /* 1/2/2024 */
    TRAIT_COMPACT = 1 << 9,  /* 20240102 */
    TRAIT_YEAR = 1 << 10,
    TRAIT_DAY = 1 << 11,
    TRAIT_YEAR_DAY = 1 << 12, /* COMPONENT_DAY counts from the start of the year */
    TRAIT_WEEK = 1 << 13,     /* COMPONENT_MONTH is an ISO week, and COMPONENT_DAY a weekday */
    TRAIT_AFTERNOON = 1 << 14,
    TRAIT_DOTS = 1 << 15,             /* as for slashes and dashes */
    TRAIT_ZONE_WORD = 1 << 16,        /* such as CET, in place of an offset */
    TRAIT_MONTH_AND_NUMBER = 1 << 17, /* Dec-21 */
    TRAIT_BUDDHIST = 1 << 18,
    TRAIT_SIGNED = 1 << 19,         /* the offset is in digits */
    TRAIT_LOOSE_MERIDIEM = 1 << 20, /* it has a column of its own, so 13:00 PM is fine */
};

/* The components of a time as they were written. None has been checked against the calendar. */
typedef struct {
    int values[COMPONENT_COUNT];
    struct {
        uint8_t at, width; /* 0 wide unless the value is just these digits */
    } digits[COMPONENT_COUNT];
    struct {
        uint8_t at, width;
    } zone_word;
    int32_t offset_seconds;
    int first_year; /* of the hundred that two digits stand for; 0 for the usual ones */
    unsigned traits;
} Written;

typedef struct {
    const char *start, *at, *end;
    /* For the built-in patterns: a number takes all its digits, and minutes have two. */
    bool strict;
    Written written;
} Match;

Match match_start(Text text, bool strict);

/*
 * Goes on through @pattern, or changes nothing if the text does not fit. Besides strptime's, it
 * knows %f (a fraction), %q (a quarter), %K (a clock as one number, so 5 is 00:05), and in a
 * strict match `_` (any spaces and punctuation).
 */
bool match_pattern(Match *match, const char *pattern);

/* The first of a NULL-terminated list that fits. */
bool match_any(Match *match, const char *const *patterns);
