/* What the times of some rows say about how to read the whole column. */
#pragma once

#include "store/input/split/faults.h"
#include "store/input/syntax/time_syntax.h"
#include "store/value/offsets.h"
#include "store/value/time.h"

/* How the three numbers of a date differ from those of the row before. */
typedef enum {
    STEP_FIRST_ALONE = 1 << 0,
    STEP_LAST_ALONE = 1 << 1,
    STEP_FIRST_TURNS = 1 << 2, /* 23.12.01 to 24.01.01: it counts on as the months start over */
    STEP_LAST_TURNS = 1 << 3,  /* 01.12.23 to 01.01.24 */
    STEP_MIDDLE_ALONE = 1 << 4,
} DateStep;

enum {
    FIRST_FAR_YEAR = 2200
};

/* A bit for each year of two digits. */
typedef struct {
    uint64_t bits[2];
} ShortYears;

static inline bool short_years_have(const ShortYears *years, int year)
{
    return years->bits[year / 64] >> year % 64 & 1;
}

/* Starts zeroed. */
typedef struct {
    TimePrecision precision;

    bool offsets, nonzero_offsets; /* a stated zone counts as one */
    bool written_zero;             /* +00:00, which may be a local time, unlike Z */
    const Zone *region;            /* the first that was stated */
    bool other_zones;              /* some row is not in that region */
    GArray *days;                  /* see offset_days_add(), if the dataset has no zone */
    int days_reading;              /* the order and century by which they were read */

    unsigned traits;                      /* of the dates whose order is not spelled out */
    int64_t ruled_out_at[ORDER_COUNT];    /* the first line that is no date in that order, or 0 */
    Example doubt[ORDER_COUNT];           /* a date that the other two orders read differently */
    uint64_t first_numbers, last_numbers; /* a bit for each that such dates start or end with */
    unsigned steps;                       /* of DateStep */
    /* A bit for each order in which: */
    unsigned seamless;       /* the clock runs on from one date into the next */
    unsigned steady, uneven; /* a step from date to date was like the one before, or unlike it */

    ShortYears short_years[2]; /* the second as they are with the year first */
    Example short_year;
    Example month_and_number; /* Dec-21 */
} TimeEvidence;

void time_evidence_clear(TimeEvidence *evidence);

/* Adds what later rows showed, and leaves @later zeroed. */
void time_evidence_move(TimeEvidence *evidence, TimeEvidence *later);

/* The rows before a date. Starts zeroed. */
typedef struct {
    int clock, clock_before; /* of the last two, in seconds; the second is -1 on a new date */
    Date first, previous;    /* with their numbers taken as day first */
    int64_t days[ORDER_COUNT], steps[ORDER_COUNT];
    unsigned settled; /* the bit of the one order that is left, once the padding has shown too */
} DateTrail;

/* False if the date cannot add to the evidence. @is_valid says whether it is one in @order. */
static inline bool date_may_tell(const DateTrail *trail, const Written *written, DateOrder order,
                                 bool is_valid)
{
    int year = written->values[COMPONENT_YEAR];
    if (written_needs_order(written))
        return trail->settled != 1U << order || !is_valid || year != trail->previous.year;
    return written->traits & TRAIT_SHORT_YEAR;
}

/* Notes the date of a row that has another one than the row before, or spells it otherwise. */
void time_evidence_add_date(TimeEvidence *evidence, DateTrail *trail, const Written *written,
                            int64_t line, Text text);
