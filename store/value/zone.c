#include "store/value/zone.h"

#include <pthread.h>

#include "store/value/time.h"
#include "store/value/tzif.h"

struct Zone {
    char *name;
    GArray *changes; /* of ClockChange */
    bool repeats;    /* see tzif_load() */
    bool missing;
};

static const int64_t CYCLE_SECONDS = (int64_t)146097 * SECONDS_PER_DAY; /* 400 years */

static pthread_mutex_t zones_lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *zones;

/* The zone called @name, which is made of @made if there is none yet. Takes its changes. */
static const Zone *zone_intern(const char *name, Zone made)
{
    pthread_mutex_lock(&zones_lock);
    if (!zones)
        zones = g_hash_table_new(g_str_hash, g_str_equal);
    Zone *zone = g_hash_table_lookup(zones, name);
    if (!zone && made.changes) {
        zone = g_memdup2(&made, sizeof made);
        zone->name = g_strdup(name);
        g_hash_table_insert(zones, zone->name, zone);
    } else if (made.changes) {
        g_array_unref(made.changes);
    }
    pthread_mutex_unlock(&zones_lock);
    return zone;
}

static GArray *fixed_changes(int32_t offset)
{
    ClockChange only = {.from = INT64_MIN, .offset = offset};
    return g_array_append_vals(g_array_new(false, false, sizeof only), &only, 1);
}

const Zone *zone_find(const char *name)
{
    const Zone *known = g_ascii_isupper(*name) ? zone_intern(name, (Zone){0}) : NULL;
    if (known)
        return known;
    if (g_str_equal(name, "UTC"))
        return zone_intern(name, (Zone){.changes = fixed_changes(0)});
    if (g_regex_match_simple("^[+-]([01]\\d|2[0-3]):[0-5]\\d$", name, 0, 0)) {
        int minutes = (int)(strtol(name + 1, NULL, 10) * 60 + strtol(name + 4, NULL, 10));
        return zone_intern(name,
                           (Zone){.changes = fixed_changes((*name == '-' ? -60 : 60) * minutes)});
    }
    /* Neither a path nor `localtime`, which is the host's own zone. */
    if (!g_regex_match_simple("^[A-Z][\\w/+-]*$", name, G_REGEX_RAW, 0))
        return NULL;
    Zone made = {0};
    made.changes = tzif_load(name, &made.repeats);
    return zone_intern(name, made);
}

const Zone *zone_find_stored(const char *name)
{
    return zone_find(name)
               ?: zone_intern(name, (Zone){.changes = fixed_changes(0), .missing = true});
}

const Zone *zone_of_changes(const char *name, GArray *changes)
{
    return zone_intern(name, (Zone){.changes = changes});
}

const char *zone_name(const Zone *zone)
{
    return zone->name;
}

bool zone_is_missing(const Zone *zone)
{
    return zone && zone->missing;
}

bool zone_is_fixed(const Zone *zone)
{
    return zone->changes->len == 1;
}

static const ClockChange *change_at(const Zone *zone, size_t index)
{
    return &g_array_index(zone->changes, ClockChange, index);
}

/* The last change that is not after @second. */
static size_t change_before(const Zone *zone, int64_t second)
{
    size_t low = 0, high = zone->changes->len;
    int64_t last = change_at(zone, high - 1)->from;
    if (zone->repeats && second > last)
        second = last - CYCLE_SECONDS + (second - last) % CYCLE_SECONDS;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (change_at(zone, middle)->from <= second)
            low = middle;
        else
            high = middle;
    }
    return low;
}

int32_t zone_offset(const Zone *zone, int64_t utc_seconds)
{
    static _Thread_local struct {
        const Zone *zone;
        int64_t from, to;
        int32_t offset;
    } last;
    if (last.zone != zone || utc_seconds < last.from || utc_seconds >= last.to) {
        size_t index = change_before(zone, utc_seconds);
        const ClockChange *change = change_at(zone, index);
        last.zone = zone;
        last.from = change->from;
        last.to = index + 1 < zone->changes->len ? change[1].from
                  : zone->repeats                ? change->from
                                                 : INT64_MAX;
        last.offset = change->offset;
    }
    return last.offset;
}

bool zone_abbreviates(const Zone *zone, const char *abbreviation, int64_t near, int32_t *offset)
{
    /* That season, and the two before and after it. */
    static const int TRIED[] = {0, -1, 1, -2, 2};
    size_t index = change_before(zone, near);
    for (size_t i = 0; i < G_N_ELEMENTS(TRIED); i++) {
        size_t other = index + TRIED[i];
        if (other < zone->changes->len &&
            !g_ascii_strcasecmp(change_at(zone, other)->abbreviation, abbreviation)) {
            *offset = change_at(zone, other)->offset;
            return true;
        }
    }
    return false;
}

int64_t zone_find_change(const Zone *zone, int64_t low, int64_t high)
{
    int32_t offset = zone_offset(zone, low);
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        if (zone_offset(zone, middle) == offset)
            low = middle;
        else
            high = middle;
    }
    return high;
}

char *offset_dup(int32_t offset)
{
    return g_strdup_printf("%c%02d:%02d", offset < 0 ? '-' : '+', ABS(offset) / 3600,
                           ABS(offset) / 60 % 60);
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
