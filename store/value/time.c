#include "store/value/time.h"

#include <glib.h>

#include "store/value/decimal.h"

const TimeFormat CLOCK_FORMAT = {.precision = PRECISION_MICROS, .zoned = true};

/* The calendar repeats every 400 years. Counting years from March puts the leap day last. */
enum {
    DAYS_PER_ERA = 146097,
    DAYS_BEFORE_1970 = 719468, /* from 1 March of year 0 */
    FIRST_DAY = -719162,       /* 0001-01-01 */
    LAST_DAY = 2932896,        /* 9999-12-31 */
    FIRST_NANOS_DAY = -106650, /* 1678-01-01 */
    LAST_NANOS_DAY = 106650,   /* 2261-12-31 */
};

bool date_is_valid(Date date)
{
    return date.year >= 1 && date.year <= 9999 && date.month >= 1 && date.month <= 12 &&
           date.day >= 1 &&
           (date.day <= 28 || date.day <= g_date_get_days_in_month(date.month, date.year));
}

int64_t date_to_days(Date date)
{
    int64_t year = date.year - (date.month <= 2);
    int month = (date.month + 9) % 12;
    int64_t leap_days = floor_divide(year, 4) - floor_divide(year, 100) + floor_divide(year, 400);
    return year * 365 + leap_days + (153 * month + 2) / 5 + date.day - 1 - DAYS_BEFORE_1970;
}

Date date_from_days(int64_t days)
{
    int64_t quarter_days = 4 * (days + DAYS_BEFORE_1970) + 3;
    int64_t century = floor_divide(quarter_days, DAYS_PER_ERA);
    int in_century = (int)(quarter_days - century * DAYS_PER_ERA) | 3;
    int in_year = in_century % 1461 / 4;
    int month = (5 * in_year + 2) / 153;
    return (Date){.year = (int)(century * 100) + in_century / 1461 + (month >= 10),
                  .month = (month + 2) % 12 + 1,
                  .day = in_year - (153 * month + 2) / 5 + 1};
}

bool time_from_seconds(const TimeFormat *format, int64_t seconds, int32_t nanos, int64_t *time)
{
    int64_t first_day = format->nanos ? FIRST_NANOS_DAY : FIRST_DAY;
    int64_t last_day = format->nanos ? LAST_NANOS_DAY : LAST_DAY;
    if (seconds < first_day * SECONDS_PER_DAY || seconds >= (last_day + 1) * SECONDS_PER_DAY ||
        (!format->nanos && nanos % 1000))
        return false;
    *time = seconds * time_ticks_per_second(format) + (format->nanos ? nanos : nanos / 1000);
    return true;
}

TimePrecision time_precision_needed(int32_t nanos)
{
    if (nanos % 1000)
        return PRECISION_NANOS;
    if (nanos % 1000000)
        return PRECISION_MICROS;
    return nanos ? PRECISION_MILLIS : PRECISION_SECONDS;
}

TimePrecision time_precision_of(const TimeFormat *format, int64_t time)
{
    int64_t wall = time_to_wall(format, time), ticks = time_ticks_per_second(format);
    if (wall % (ticks * SECONDS_PER_DAY) == 0 && (format->zone || !format->zoned))
        return PRECISION_DATE;
    return time_precision_needed((int32_t)(wall % ticks * (format->nanos ? 1 : 1000)));
}

int64_t time_to_wall(const TimeFormat *format, int64_t time)
{
    bool is_date = format->precision == PRECISION_DATE;
    const Zone *zone = is_date ? time_calendar(format) : format->zone;
    if (!zone)
        return time;
    int64_t ticks = time_ticks_per_second(format), second = floor_divide(time, ticks);
    /* A date is some zone's midnight, and nearly all are from 10 hours behind to 13 ahead. */
    if (is_date && zone_is_missing(zone))
        return floor_divide(second + 13 * 3600, SECONDS_PER_DAY) * SECONDS_PER_DAY * ticks;
    return time + zone_offset(zone, second) * ticks;
}

static unsigned fraction_digits(const TimeFormat *format)
{
    return 3 * (format->precision - PRECISION_SECONDS);
}

size_t time_width(const TimeFormat *format)
{
    if (format->precision == PRECISION_DATE)
        return strlen("2024-03-01");
    unsigned digits = fraction_digits(format);
    return strlen("2024-03-01 13:00:00") + (digits ? digits + 1 : 0) + format->zoned;
}

/* Three numbers below 100, as in 12:34:56. */
static char *triple_print(char *out, uint64_t first, uint64_t second, uint64_t third, char between)
{
    uint64_t pairs = first | second << 24 | third << 48;
    uint64_t tens = (pairs * 103 >> 10) & 0x000f00000f00000f;
    digits_store(out, tens | (pairs - 10 * tens) << 8);
    out[2] = out[5] = between;
    return out + 8;
}

char *time_print_clock(char *out, const TimeFormat *format, int64_t ticks)
{
    if (format->precision == PRECISION_DATE)
        return out;

    uint64_t nanos = format->nanos ? ticks : ticks * 1000;
    unsigned second = nanos / NANOS_PER_SECOND, minute = second / 60;
    *out = ' ';
    out = triple_print(out + 1, minute / 60, minute % 60, second % 60, ':');
    if (format->precision > PRECISION_SECONDS) {
        unsigned fraction = nanos % NANOS_PER_SECOND;
        out[0] = '.';
        digits_store(out + 1, digits_spread(fraction / 10));
        out[9] = (char)('0' + fraction % 10);
        out += 1 + fraction_digits(format);
    }
    *out = 'Z';
    return out + format->zoned;
}

char *time_print(char *out, const TimeFormat *format, int64_t time)
{
    if (format->precision == PRECISION_DATE)
        time = time_to_wall(format, time);
    int64_t ticks_per_day = SECONDS_PER_DAY * time_ticks_per_second(format);
    int64_t days = floor_divide(time, ticks_per_day);
    Date date = date_from_days(days);

    digits_store(out, digits_spread((unsigned)date.year % 10000) >> 32);
    out = triple_print(out + 2, (unsigned)date.year % 100, date.month, date.day, '-');
    int64_t ticks = time % ticks_per_day;
    return time_print_clock(out, format, ticks < 0 ? ticks + ticks_per_day : ticks);
}

char *time_dup(const TimeFormat *format, int64_t time)
{
    char buffer[TIME_PRINT_MAX];
    return g_strndup(buffer, time_print(buffer, format, time) - buffer);
}

int64_t time_clamped(const TimeFormat *format, int64_t seconds, int32_t nanos)
{
    int64_t time;
    if (__builtin_mul_overflow(seconds, time_ticks_per_second(format), &time) ||
        __builtin_add_overflow(time, format->nanos ? nanos : (nanos + 999) / 1000, &time))
        return seconds < 0 ? INT64_MIN : INT64_MAX;
    return time;
}

int64_t time_convert(const TimeFormat *from, const TimeFormat *to, int64_t time)
{
    bool by_wall = from->zoned != to->zoned || from->precision == PRECISION_DATE;
    if (by_wall)
        time = time_to_wall(from, time);
    int64_t ticks = time_ticks_per_second(from), seconds[2] = {floor_divide(time, ticks)};
    int64_t nanos = (time - seconds[0] * ticks) * (from->nanos ? 1 : 1000);
    const Zone *zone = from->zoned ? time_calendar(to) : to->zone;
    if (by_wall && zone)
        zone_resolve(zone, seconds[0], seconds);
    return time_clamped(to, seconds[0], (int32_t)nanos);
}
