/* Reads the times of some rows, and notes what they say about how to read the whole column. */
#pragma once

#include "store/input/syntax/time_mask.h"
#include "store/input/typing/cells.h"
#include "store/input/typing/time_rule.h"

/* A row whose wall time the zone's clocks showed twice, or never. It is given the earlier time. */
typedef struct {
    size_t row;
    int64_t shift; /* ticks to the later time; 0 if there is neither */
    const Zone *zone;
    int32_t winter_offset;
} OddTime;

/* The end of a refusal for such a time. */
char *odd_time_advice(const OddTime *odd);

/* Starts zeroed but for the first four. */
typedef struct {
    const Layout *layout;
    const TimeRule *rule;
    TimeEvidence *evidence;
    GArray *odd_times;

    TimeMask any_day, same_day; /* the second is cut once two rows share a simple day */
    Written written;
    DateTrail trail;
    StatedZone in_time, in_column; /* what the time's own text states, and its zone's cell */
    Text zone_cell;

    const char *day_fault; /* why the day's times are refused, or NULL */
    int64_t day_start;     /* in seconds of wall time */
    const Zone *day_zone;  /* NULL if the times have an offset, or are plain */
    bool day_is_even;      /* there is one offset all day: */
    int32_t day_offset;
    bool day_is_simple; /* each of its times is this, in ticks, plus the clock: */
    int64_t midnight;
    bool day_is_noted;    /* the dataset will follow its offset, */
    int earliest, latest; /* between these clocks, in seconds */
    char message[256];
} TimeReader;

void times_read(TimeReader *reader, const RowRun *run, int64_t *times);
