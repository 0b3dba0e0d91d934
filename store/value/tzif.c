/*
 * GTimeZone (2.74 to 2.90) takes a summer offset of zero for "an hour more than in winter", which
 * puts Europe/Dublin two hours off. And localtime_r() knows only one zone for the whole process.
 */
#include "store/value/tzif.h"

#include <string.h>

#include "store/value/time.h"

enum {
    HEADER_BYTES = 44,
    TYPE_BYTES = 6,
    RULE_YEARS = 403, /* a whole cycle of the calendar, and the years at its ends */
};

/* The counts in a header, in their order there. */
typedef struct {
    size_t ut_flags, standard_flags, leaps, changes, types, letters;
} HeaderCounts;

static int64_t big_endian(const char *bytes, size_t width)
{
    uint64_t value = bytes[0] & 0x80 ? UINT64_MAX : 0;
    for (size_t i = 0; i < width; i++)
        value = value << 8 | (uint8_t)bytes[i];
    return (int64_t)value;
}

/* The end of the section at @at, or NULL if it is not whole. Times have @width bytes. */
static const char *measure_section(const char *at, const char *end, size_t width,
                                   HeaderCounts *counts)
{
    if (end - at < HEADER_BYTES || memcmp(at, "TZif", 4) != 0)
        return NULL;
    uint32_t read[6];
    for (size_t i = 0; i < 6; i++)
        read[i] = (uint32_t)big_endian(at + 20 + 4 * i, 4);
    *counts = (HeaderCounts){read[0], read[1], read[2], read[3], read[4], read[5]};
    size_t size = HEADER_BYTES + counts->changes * (width + 1) + counts->types * TYPE_BYTES +
                  counts->letters + counts->leaps * (width + 4) + counts->standard_flags +
                  counts->ut_flags;
    return size <= (size_t)(end - at) ? at + size : NULL;
}

static bool read_changes(GArray *changes, const char *times, const HeaderCounts *counts)
{
    const char *indexes = times + 8 * counts->changes, *types = indexes + counts->changes;
    const char *letters = types + TYPE_BYTES * counts->types;
    for (size_t i = 0; i <= counts->changes; i++) {
        size_t index = i ? (uint8_t)indexes[i - 1] : 0;
        const char *type = types + TYPE_BYTES * index;
        if (index >= counts->types || (uint8_t)type[5] >= counts->letters)
            return false;
        ClockChange change = {.from = i ? big_endian(times + 8 * (i - 1), 8) : INT64_MIN,
                              .offset = (int32_t)big_endian(type, 4)};
        g_strlcpy(change.abbreviation, letters + (uint8_t)type[5], sizeof change.abbreviation);
        g_array_append_val(changes, change);
    }
    return true;
}

/* [+-]h[:m[:s]], or @usual if the group is empty. */
static int32_t group_seconds(const GMatchInfo *match, int group, int32_t usual)
{
    g_autofree char *text = g_match_info_fetch(match, group);
    if (!text || !*text)
        return usual;
    char *at = text + (*text == '-');
    int32_t seconds = 0;
    for (int32_t unit = 3600; *at; unit /= 60)
        seconds += unit * (int32_t)strtol(at + (*at == ':'), &at, 10);
    return *text == '-' ? -seconds : seconds;
}

/* One of a year's two changes: on the @week-th (5 is the last) @weekday of @month. */
typedef struct {
    int month, week, weekday;
    int32_t second; /* from that day's midnight in UTC */
    ClockChange change;
} Season;

static Season season_of(const GMatchInfo *match, int name_group, int32_t offset, int date_group,
                        int32_t offset_before)
{
    g_autofree char *name = g_match_info_fetch(match, name_group);
    g_autofree char *date = g_match_info_fetch(match, date_group);
    char *rest;
    Season season = {.month = (int)strtol(date, &rest, 10), .change.offset = offset};
    season.week = rest[1] - '0';
    season.weekday = rest[3] - '0';
    season.second = group_seconds(match, date_group + 1, 2 * 3600) - offset_before;
    g_strlcpy(season.change.abbreviation, name, sizeof season.change.abbreviation);
    return season;
}

static ClockChange season_in(const Season *season, int year)
{
    int64_t first = date_to_days((Date){year, season->month, 1});
    int64_t since_weekday = first + 4 - season->weekday; /* 1970 began on a Thursday */
    int64_t day = first + (7 - since_weekday % 7) % 7 + 7 * (season->week - 1);
    if (date_from_days(day).month != season->month)
        day -= 7;
    ClockChange change = season->change;
    change.from = day * SECONDS_PER_DAY + season->second;
    return change;
}

/*
 * Goes on by the file's last line, such as CET-1CEST,M3.5.0,M10.5.0/3. False if it has no seasons.
 */
static bool follow_rule(GArray *changes, const char *footer)
{
#define NAME "<?((?<=<)[^>]+|[A-Za-z]+)>?"
#define CLOCK "([+-]?\\d{1,3}(?::\\d\\d){0,2})"
#define WHEN ",M((?:[1-9]|1[0-2])\\.[1-5]\\.[0-6])(?:/" CLOCK ")?"
    g_autoptr(GRegex) regex =
        g_regex_new("^\n" NAME CLOCK NAME CLOCK "?" WHEN WHEN "\n", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, footer, 0, &match))
        return false;
    int32_t standard = -group_seconds(match, 2, 0);
    int32_t summer = -group_seconds(match, 4, -standard - 3600);
    Season seasons[2] = {season_of(match, 3, summer, 5, standard),
                         season_of(match, 1, standard, 7, summer)};
    bool southern = seasons[0].month > seasons[1].month;

    int64_t last = g_array_index(changes, ClockChange, changes->len - 1).from;
    int first_year = date_from_days(CLAMP(last, 0, UINT32_MAX) / SECONDS_PER_DAY).year;
    for (int i = 0; i < 2 * RULE_YEARS; i++) {
        ClockChange change = season_in(&seasons[(i + southern) % 2], first_year + i / 2);
        if (change.from > last)
            g_array_append_val(changes, change);
    }
    return true;
}

static char *read_file(const char *name, size_t *size)
{
    g_autofree char *path =
        g_build_filename(g_getenv("TZDIR") ?: "/usr/share/zoneinfo", name, NULL);
    char *bytes = NULL;
    g_file_get_contents(path, &bytes, size, NULL);
    return bytes;
}

/* Debian 13 has no files for old names such as US/Eastern, but its index still lists them. */
static char *read_renamed(const char *name, size_t *size)
{
    g_autofree char *index = read_file("tzdata.zi", size);
    g_autofree char *ending = g_strdup_printf(" %s\n", name);
    for (char *at = index; at && (at = strstr(at, "\nL "));) {
        char *target = at + strlen("\nL ");
        at = target + strcspn(target, " ");
        if (g_str_has_prefix(at, ending)) {
            *at = '\0';
            return read_file(target, size);
        }
    }
    return NULL;
}

GArray *tzif_load(const char *name, bool *repeats)
{
    size_t size;
    g_autofree char *bytes = read_file(name, &size) ?: read_renamed(name, &size);
    HeaderCounts counts;
    /* The first section has the same with 32-bit times, for old programs. */
    const char *section = bytes ? measure_section(bytes, bytes + size, 4, &counts) : NULL;
    const char *footer = section ? measure_section(section, bytes + size, 8, &counts) : NULL;
    g_autoptr(GArray) changes = g_array_new(false, false, sizeof(ClockChange));
    if (!footer || !read_changes(changes, section + HEADER_BYTES, &counts))
        return NULL;
    *repeats = follow_rule(changes, footer);
    return g_steal_pointer(&changes);
}
