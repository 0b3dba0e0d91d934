#include "store/value/period.h"

enum {
    SECONDS_PER_WEEK = 7 * SECONDS_PER_DAY,
    FIRST_MONDAY = 4 * SECONDS_PER_DAY,
    COUNT_MAX = 1000000,
};

static const struct {
    const char *name;
    Period period;
} UNITS[] = {
    {"s", {.seconds = 1}},
    {"m", {.seconds = 60}},
    {"h", {.seconds = 3600}},
    {"d", {.seconds = SECONDS_PER_DAY}},
    {"w", {.seconds = SECONDS_PER_WEEK}},
    {"mo", {.months = 1}},
    {"q", {.months = 3}},
    {"y", {.months = 12}},
};

bool period_parse(const char *text, Period *period, GError **error)
{
    char *unit;
    int64_t count = g_ascii_strtoll(text, &unit, 10);
    bool counted = g_ascii_isdigit(*text) && count >= 1 && count <= COUNT_MAX;
    for (size_t i = 0; counted && i < G_N_ELEMENTS(UNITS); i++) {
        if (g_str_equal(unit, UNITS[i].name)) {
            *period =
                (Period){count * UNITS[i].period.seconds, (int)count * UNITS[i].period.months};
            return true;
        }
    }
    return fail(error, ERROR_REFUSED,
                "\"%s\" is not a period: write a count and one of s, m, h, d, w, mo, q, y, "
                "such as 15m or 1d",
                text);
}

static int64_t month_start(int64_t month)
{
    int64_t year = floor_divide(month, 12);
    return date_to_days((Date){(int)year, (int)(month - year * 12) + 1, 1}) * SECONDS_PER_DAY;
}

/* The two grid lines around @wall, in seconds of wall time. */
static void wall_around(Period period, int64_t wall, int64_t lines[2])
{
    if (period.months) {
        Date date = date_from_days(floor_divide(wall, SECONDS_PER_DAY));
        int64_t month =
            floor_divide(date.year * 12 + date.month - 1, period.months) * period.months;
        lines[0] = month_start(month);
        lines[1] = month_start(month + period.months);
        return;
    }
    int64_t origin = period.seconds % SECONDS_PER_WEEK ? 0 : FIRST_MONDAY;
    lines[0] = origin + floor_divide(wall - origin, period.seconds) * period.seconds;
    lines[1] = lines[0] + period.seconds;
}

/* A day begins when the clocks first show its midnight, or jump over it. */
static void days_around(Period period, const Zone *zone, int64_t utc, int64_t lines[2])
{
    int64_t wall[2], starts[2], ends[2];
    wall_around(period, utc + zone_offset(zone, utc), wall);
    zone_resolve(zone, wall[0], starts);
    zone_resolve(zone, wall[1], ends);
    lines[0] = starts[0];
    lines[1] = ends[ends[0] <= utc];
}

/* A shorter period begins each time that the clocks show a line of the grid, or jump over one. */
static void hours_around(Period period, const Zone *zone, int64_t utc, int64_t lines[2])
{
    int32_t offset = zone_offset(zone, utc);
    int64_t wall[2], beyond[2];
    wall_around(period, utc + offset, wall);
    lines[0] = wall[0] - offset;
    lines[1] = wall[1] - offset;

    int32_t earlier = zone_offset(zone, lines[0]), later = zone_offset(zone, lines[1]);
    if (earlier != offset) {
        int64_t change = zone_find_change(zone, lines[0], utc);
        wall_around(period, change - 1 + earlier, beyond);
        lines[0] = wall[0] >= change + earlier ? change : beyond[0] - earlier;
    }
    if (later != offset) {
        int64_t change = zone_find_change(zone, utc, lines[1]);
        wall_around(period, change - 1 + later, beyond);
        lines[1] = wall[1] <= change + later ? change : beyond[1] - later;
    }
}

void period_around(Period period, const TimeFormat *format, int64_t time, int64_t *start,
                   int64_t *end)
{
    int64_t second = floor_divide(time, time_ticks_per_second(format)), lines[2];
    const Zone *zone = time_calendar(format);
    if (!zone)
        wall_around(period, second, lines);
    else if (period.months || period.seconds >= SECONDS_PER_DAY)
        days_around(period, zone, second, lines);
    else
        hours_around(period, zone, second, lines);
    *start = time_clamped(format, lines[0], 0);
    *end = time_clamped(format, lines[1], 0);
}
