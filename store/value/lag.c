#include "store/value/lag.h"

enum {
    YEAR_MAX = 9999
};

bool lag_parse(const char *text, Lag *lag, GError **error)
{
    int64_t sign = *text == '-' ? -1 : 1;
    g_autofree char *length = g_strdup(text + (sign < 0));
    if (length[0] == '0' && !g_ascii_isdigit(length[1])) {
        length[0] = '1';
        sign = 0;
    }
    Period period;
    if (!period_parse(length, &period, NULL))
        return fail(error, ERROR_REFUSED,
                    "\"%s\" is not a length of time: write a count and one of s, m, h, d, w, mo, "
                    "q, y, such as 2d or -6h",
                    text);
    bool is_days = g_str_has_suffix(text, "d") || g_str_has_suffix(text, "w");
    *lag = is_days ? (Lag){.days = sign * period.seconds / SECONDS_PER_DAY}
                   : (Lag){.seconds = sign * period.seconds, .months = sign * period.months};
    return true;
}

/* Moves @wall, a second of wall time, and the @nanos past it. */
static int64_t months_add(int64_t wall, int64_t months, int32_t *nanos)
{
    int64_t day = floor_divide(wall, SECONDS_PER_DAY);
    Date date = date_from_days(day);
    int64_t month = (int64_t)date.year * 12 + date.month - 1 + months;
    int64_t year = floor_divide(month, 12);
    if (year < 1 || year > YEAR_MAX)
        return year < 1 ? INT64_MIN / 2 : INT64_MAX / 2;

    Date moved = {(int)year, (int)(month - year * 12) + 1, date.day};
    if (date_is_valid(moved))
        return wall + (date_to_days(moved) - day) * SECONDS_PER_DAY;
    while (!date_is_valid(moved))
        moved.day--;
    *nanos = NANOS_PER_SECOND - 1000;
    return (date_to_days(moved) + 1) * SECONDS_PER_DAY - 1;
}

static int64_t wall_of(const Zone *zone, int64_t second, int32_t *nanos)
{
    int64_t passes[2], wall = second + zone_offset(zone, second);
    if (zone_resolve(zone, wall, passes) < 2 || second != passes[0])
        return wall;
    *nanos = 0;
    return zone_find_change(zone, passes[0], passes[1]) + zone_offset(zone, passes[1]);
}

int64_t lag_add(Lag lag, const TimeFormat *format, int64_t time)
{
    int64_t ticks = time_ticks_per_second(format), second = floor_divide(time, ticks);
    int32_t nanos = (int32_t)((time % ticks + ticks) % ticks * (NANOS_PER_SECOND / ticks));
    const Zone *zone = lag.days || lag.months ? time_calendar(format) : NULL;
    if (zone)
        second = wall_of(zone, second, &nanos);
    second += lag.seconds + lag.days * SECONDS_PER_DAY;
    if (lag.months)
        second = months_add(second, lag.months, &nanos);
    if (zone && second > INT64_MIN / 2 && second < INT64_MAX / 2) {
        int64_t passes[2];
        nanos = zone_resolve(zone, second, passes) ? nanos : 0;
        second = passes[0];
    }
    return time_clamped(format, second, nanos);
}
