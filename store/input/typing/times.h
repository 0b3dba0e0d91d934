/* Reads the times of some rows, and notes what they say about how to read the whole column. */
#pragma once

#include "store/input/syntax/time_mask.h"
#include "store/input/typing/cells.h"

typedef struct {
    TimeFormat format;
    DateOrder order;
} TimeRule;

/* How the three numbers of a date differ from those of the row before. */
typedef enum {
    STEP_FIRST_ALONE = 1 << 0,
    STEP_LAST_ALONE = 1 << 1,
    STEP_FIRST_TURNS = 1 << 2, /* 23.12.01 to 24.01.01: it counts on as the months start over */
    STEP_LAST_TURNS = 1 << 3,  /* 01.12.23 to 01.01.24 */
} DateStep;

/* Starts zeroed. */
typedef struct {
    TimePrecision precision;
    bool offsets, nonzero_offsets;
    unsigned traits;                      /* of the dates whose order is not spelled out */
    int64_t ruled_out_at[ORDER_COUNT];    /* the first line that is no date in that order, or 0 */
    Example doubt[ORDER_COUNT];           /* a date that the other two orders read differently */
    uint64_t first_numbers, last_numbers; /* a bit for each that such dates start or end with */
    unsigned steps;                       /* of DateStep */
} TimeEvidence;

void time_evidence_clear(TimeEvidence *evidence);

/* Adds what later rows showed, and leaves @later zeroed. */
void time_evidence_move(TimeEvidence *evidence, TimeEvidence *later);

/* A row whose wall time the zone's clocks showed twice, or never. It is given the earlier time. */
typedef struct {
    size_t row;
    int64_t shift; /* ticks to the later time; 0 if there is neither */
} OddTime;

/* Starts zeroed but for the first four. */
typedef struct {
    const Layout *layout;
    const TimeRule *rule;
    TimeEvidence *evidence;
    GArray *odd_times;

    TimeMask any_day, same_day; /* the second is cut once two rows share a simple day */
    Written written;
    Date previous; /* the last one whose order is not spelled out, taken as day first */
    bool day_is_valid;
    int64_t day_start; /* in seconds of wall time */
    bool day_is_even;  /* the zone has one offset all day: */
    int32_t day_offset;
    bool day_is_simple; /* each of its times is this, in ticks, plus the clock: */
    int64_t midnight;
} TimeReader;

void times_read(TimeReader *reader, const RowRun *run, int64_t *times);
