/* Time zones. Each is loaded once and lives as long as the process, so pointers compare equal. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Zone Zone;

/* Takes a tz database name, "UTC", or a fixed offset such as "+01:00". NULL if unknown. */
const Zone *zone_find(const char *name);

/*
 * For a name that a dataset has. If the tz database has lost it, the zone is missing: its offset is
 * zero, so whatever depends on its clocks must be refused. zone_find() then knows it too.
 */
const Zone *zone_find_stored(const char *name);
bool zone_is_missing(const Zone *zone);

/* Takes @changes, a list of ClockChange. Equal names must come with equal changes. */
const Zone *zone_of_changes(const char *name, GArray *changes);

const char *zone_name(const Zone *zone);
bool zone_is_fixed(const Zone *zone);

/* Whether the zone had a time such as "CST" around the second @near, and with which offset. */
bool zone_abbreviates(const Zone *zone, const char *abbreviation, int64_t near, int32_t *offset);

/* As zone_find() takes it, such as +01:00. */
char *offset_dup(int32_t offset);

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
