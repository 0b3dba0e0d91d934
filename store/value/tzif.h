/* Reads the tz database's files, whose format is that of RFC 9636. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* From the moment @from, in seconds, the clocks are @offset seconds ahead of UTC. */
typedef struct {
    int64_t from;
    int32_t offset;
    char abbreviation[8];
} ClockChange;

/*
 * The zone's changes in order, the first from INT64_MIN. NULL if there is no such file. With
 * @repeats, the last 400 years come again for ever, as the calendar does.
 */
GArray *tzif_load(const char *name, bool *repeats);
