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

static void zone_around(Period period, const Zone *zone, int64_t utc, int64_t lines[2])
{
    int32_t offset = zone_offset(zone, utc);
    int64_t wall[2], starts[2], ends[2];
    wall_around(period, utc + offset, wall);
    zone_resolve(zone, wall[0], starts);
    zone_resolve(zone, wall[1], ends);
    lines[0] = starts[0];
    lines[1] = ends[ends[0] <= utc];
    if (period_is_whole_days(period))
        return;

    /* A line that the clocks show twice counts twice. */
    if (starts[1] <= utc)
        lines[0] = starts[1];
    else
        lines[1] = MIN(lines[1], starts[1]);
    /* The clocks may also be put back onto a line, just when they would have reached the next. */
    int64_t due = wall[1] - offset;
    if ((due + zone_offset(zone, due)) % period.seconds == 0)
        lines[1] = MIN(lines[1], due);
}

void period_around(Period period, const TimeFormat *format, int64_t time, int64_t *start,
                   int64_t *end)
{
    int64_t second = floor_divide(time, time_ticks_per_second(format)), lines[2];
    if (format->zone)
        zone_around(period, format->zone, second, lines);
    else
        wall_around(period, second, lines);
    *start = time_clamped(format, lines[0], 0);
    *end = time_clamped(format, lines[1], 0);
}
