/*
 * The only user of GTimeZone. It searches its transitions one by one, and silently moves a skipped
 * or repeated time, so it is asked only for the offset at a moment, and the answer is kept.
 */
#include "store/value/zone.h"

#include <glib.h>
#include <pthread.h>

#include "store/value/time.h"

struct Zone {
    char *name;
    GTimeZone *rules;
};

/* A UTC day of one zone, whose clocks change at most once in it. */
typedef struct {
    const Zone *zone;
    int32_t day;
    int32_t change_second; /* SECONDS_PER_DAY if they do not */
    int32_t before, after;
} ZoneDay;

enum {
    DAYS_KEPT = 2048
};

/* GLib would also take a file's path, the host's own zone, or UTC+3 meaning three hours behind. */
static bool name_is_portable(const char *name)
{
    if (g_regex_match_simple("^(UTC|[+-]\\d\\d:\\d\\d)$", name, 0, 0))
        return true;
    g_autofree char *path = g_build_filename("/usr/share/zoneinfo", name, NULL);
    return g_regex_match_simple("^[A-Z][\\w/+-]*$", name, 0, 0) &&
           g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

const Zone *zone_find(const char *name)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static GHashTable *zones;

    pthread_mutex_lock(&lock);
    if (!zones)
        zones = g_hash_table_new(g_str_hash, g_str_equal);
    Zone *zone = g_hash_table_lookup(zones, name);
    GTimeZone *rules = !zone && name_is_portable(name) ? g_time_zone_new_identifier(name) : NULL;
    if (rules) {
        zone = g_new(Zone, 1);
        *zone = (Zone){g_strdup(name), rules};
        g_hash_table_insert(zones, zone->name, zone);
    }
    pthread_mutex_unlock(&lock);
    return zone;
}

const char *zone_name(const Zone *zone)
{
    return zone->name;
}

static int32_t rules_offset(const Zone *zone, int64_t utc_seconds)
{
    int interval = g_time_zone_find_interval(zone->rules, G_TIME_TYPE_UNIVERSAL, utc_seconds);
    return g_time_zone_get_offset(zone->rules, interval);
}

int64_t zone_find_change(const Zone *zone, int64_t low, int64_t high)
{
    int32_t offset = rules_offset(zone, low);
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        if (rules_offset(zone, middle) == offset)
            low = middle;
        else
            high = middle;
    }
    return high;
}

int32_t zone_offset(const Zone *zone, int64_t utc_seconds)
{
    static _Thread_local ZoneDay kept[DAYS_KEPT];

    int64_t day = floor_divide(utc_seconds, SECONDS_PER_DAY);
    int64_t first = day * SECONDS_PER_DAY, last = first + SECONDS_PER_DAY - 1;
    ZoneDay *known = &kept[(uint64_t)day % DAYS_KEPT];
    if (known->zone != zone || known->day != day) {
        *known = (ZoneDay){zone, (int32_t)day, SECONDS_PER_DAY, rules_offset(zone, first),
                           rules_offset(zone, last)};
        if (known->before != known->after)
            known->change_second = (int32_t)(zone_find_change(zone, first, last) - first);
    }
    return utc_seconds - first < known->change_second ? known->before : known->after;
}

int zone_resolve(const Zone *zone, int64_t wall_seconds, int64_t utc_seconds[2])
{
    int32_t before = zone_offset(zone, wall_seconds - SECONDS_PER_DAY);
    int32_t after = zone_offset(zone, wall_seconds + SECONDS_PER_DAY);
    utc_seconds[0] = wall_seconds - before;
    utc_seconds[1] = wall_seconds - after;
    if (before == after)
        return 1;

    bool shown_before = zone_offset(zone, utc_seconds[0]) == before;
    bool shown_after = zone_offset(zone, utc_seconds[1]) == after;
    if (shown_before && shown_after)
        return 2;
    if (shown_before || shown_after) {
        utc_seconds[0] = utc_seconds[1] = utc_seconds[shown_after];
        return 1;
    }
    utc_seconds[0] = utc_seconds[1] = zone_find_change(zone, utc_seconds[1], utc_seconds[0]);
    return 0;
}
