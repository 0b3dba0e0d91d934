/* Time zones. Each is loaded once and lives as long as the process, so pointers compare equal. */
#pragma once

#include <stdint.h>

typedef struct Zone Zone;

/* Takes a tz database name, "UTC", or a fixed offset such as "+01:00". NULL if unknown. */
const Zone *zone_find(const char *name);
const char *zone_name(const Zone *zone);

/* Seconds ahead of UTC at that moment. */
int32_t zone_offset(const Zone *zone, int64_t utc_seconds);

/* The first second after @low with another offset, given that @high has one. */
int64_t zone_find_change(const Zone *zone, int64_t low, int64_t high);

/*
 * Returns how often the clocks showed @wall_seconds: 1, 2 in a repeated hour, or 0 in a skipped
 * one. @utc_seconds gets the earlier and the later moment; for a skipped time, both are the
 * moment of the jump.
 */
int zone_resolve(const Zone *zone, int64_t wall_seconds, int64_t utc_seconds[2]);
