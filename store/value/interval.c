#include "store/value/interval.h"

#include "store/value/offsets.h"
#include "store/value/stamp.h"

typedef struct {
    bool given[2];
    Stamp ends[2];
} Spelling;

static int interval_compare(const void *a_data, const void *b_data)
{
    const Interval *a = a_data, *b = b_data;
    return (a->from > b->from) - (a->from < b->from);
}

void intervals_settle(GArray *intervals)
{
    g_array_sort(intervals, interval_compare);
    Interval *all = (Interval *)intervals->data;
    guint count = 0;
    for (size_t i = 0; i < intervals->len; i++) {
        if (count && all[i].from <= all[count - 1].to)
            all[count - 1] = interval_join(all[count - 1], all[i]);
        else
            all[count++] = all[i];
    }
    g_array_set_size(intervals, count);
}

/* Where the period that @stamp names is over. */
static Stamp stamp_after(Stamp stamp)
{
    static const Period LENGTHS[] = {
        [STAMP_YEAR] = {.months = 12},      [STAMP_MONTH] = {.months = 1},
        [STAMP_DAY] = {SECONDS_PER_DAY, 0}, [STAMP_HOUR] = {.seconds = 3600},
        [STAMP_MINUTE] = {.seconds = 60},   [STAMP_SECOND] = {.seconds = 1},
    };
    if (stamp.nanos) {
        stamp.nanos++;
        return stamp;
    }
    const TimeFormat plain = {0};
    int64_t ticks = time_ticks_per_second(&plain), start, end;
    period_around(LENGTHS[stamp.last_component], &plain, stamp.wall_seconds * ticks, &start, &end);
    stamp.wall_seconds = end / ticks;
    return stamp;
}

static bool spelling_read(const char *text, Spelling *spelling, GError **error)
{
    g_auto(GStrv) ends = g_strsplit(text, strstr(text, "..") ? ".." : "/", 2);
    *spelling = (Spelling){0};
    bool valid = ends[0];
    for (size_t i = 0; valid && i < 2 && ends[i]; i++) {
        spelling->given[i] = *ends[i];
        valid = !*ends[i] || stamp_parse_iso(ends[i], strlen(ends[i]), &spelling->ends[i]);
    }
    if (!valid)
        return fail(error, ERROR_REFUSED,
                    "\"%s\" is not an interval: write FROM..TO with ISO times, such as "
                    "2024-03-01..2024-03-03T12:00, or one period, such as 2024-03",
                    text);
    if (!ends[1]) {
        spelling->given[1] = true;
        spelling->ends[1] = stamp_after(spelling->ends[0]);
    }
    return true;
}

/* Whether it is known what the dataset's clocks showed from the second @first to @last. */
static bool clocks_check(const TimeFormat *format, int64_t first, int64_t last, GError **error)
{
    if (zone_is_missing(format->zone))
        return fail(error, ERROR_REFUSED,
                    "the dataset's zone %s is not in this machine's tz database: install it, or "
                    "give the dataset another, as in `timezone = Europe/Berlin`",
                    zone_name(format->zone));
    if (!format->zone && format->offsets && offsets_conflict(format->offsets, first, last))
        return fail(error, ERROR_REFUSED,
                    "the rows' days are not known, since their offsets conflict or were not kept: "
                    "set `timezone = UTC`, or the zone whose days you want");
    return true;
}

bool interval_check_period(Interval interval, Period period, const TimeFormat *format,
                           GError **error)
{
    /* Hours and their parts need no days, so those of UTC will do. */
    bool same_everywhere = !period.months && period.seconds && 3600 % period.seconds == 0;
    int64_t ticks = time_ticks_per_second(format);
    return !period_is_set(period) || same_everywhere ||
           clocks_check(format, interval.from / ticks, interval.to / ticks, error);
}

static bool end_resolve(const char *text, const Stamp *stamp, const TimeFormat *format,
                        int64_t *time, GError **error)
{
    if (stamp->has_offset && !format->zoned)
        return fail(error, ERROR_REFUSED,
                    "the interval \"%s\" has an offset, but the dataset's times have no zone: "
                    "leave the offset out, or set timezone in dataset.ini",
                    text);

    int64_t seconds[2] = {stamp->wall_seconds - stamp->offset_seconds};
    const Zone *zone = stamp->has_offset ? NULL : time_calendar(format);
    if (zone && !clocks_check(format, seconds[0], seconds[0], error))
        return false;
    if (zone && zone_resolve(zone, stamp->wall_seconds, seconds) == 2 &&
        stamp->last_component > STAMP_DAY)
        return fail(error, ERROR_REFUSED,
                    "the interval \"%s\" has a time that the clocks of %s showed twice: "
                    "add its offset",
                    text, format->zone ? zone_name(zone) : "the rows");
    *time = time_clamped(format, seconds[0], stamp->nanos);
    return true;
}

static bool ends_in_order(const char *text, const Spelling *spelling, GError **error)
{
    const Stamp *from = &spelling->ends[0], *to = &spelling->ends[1];
    if (!spelling->given[0] || !spelling->given[1])
        return true;
    int64_t seconds =
        to->wall_seconds - to->offset_seconds - (from->wall_seconds - from->offset_seconds);
    /* Only a zone can tell the exact order of a time with an offset and one without. */
    if (from->has_offset != to->has_offset)
        seconds += SECONDS_PER_DAY;
    if (seconds > 0 || (seconds == 0 && to->nanos > from->nanos))
        return true;
    return fail(error, ERROR_REFUSED,
                "the interval \"%s\" is empty: its end, which is not included, must come after "
                "its start",
                text);
}

bool interval_check_syntax(const char *text, GError **error)
{
    Spelling spelling;
    return spelling_read(text, &spelling, error) && ends_in_order(text, &spelling, error);
}

bool interval_has_offsets(const char *text)
{
    Spelling spelling;
    return spelling_read(text, &spelling, NULL) &&
           spelling.given[0] == spelling.ends[0].has_offset &&
           spelling.given[1] == spelling.ends[1].has_offset;
}

bool interval_parse(const char *text, const TimeFormat *format, Interval *interval, GError **error)
{
    Spelling spelling;
    if (!spelling_read(text, &spelling, error) || !ends_in_order(text, &spelling, error))
        return false;
    *interval = INTERVAL_ALL;
    int64_t *ends[] = {&interval->from, &interval->to};
    for (size_t i = 0; i < 2; i++)
        if (spelling.given[i] && !end_resolve(text, &spelling.ends[i], format, ends[i], error))
            return false;
    return true;
}

/* As it would be written in an interval. */
static char *end_dup(const TimeFormat *format, int64_t time)
{
    TimeFormat shown = {.precision = time_precision_of(format, time),
                        .nanos = format->nanos,
                        .zoned = format->zoned && !format->zone};
    return g_strdelimit(time_dup(&shown, time_to_wall(format, time)), " ", 'T');
}

static bool end_check_grid(int64_t time, Period grid, const TimeFormat *format, GError **error)
{
    if (time == INT64_MIN || time == INT64_MAX)
        return true;
    int64_t start, end;
    period_around(grid, format, time, &start, &end);
    if (start == time)
        return true;

    g_autofree char *given = end_dup(format, time);
    g_autofree char *earlier = end_dup(format, start);
    g_autofree char *later = end_dup(format, end);
    return fail(error, ERROR_REFUSED,
                "%s is off the grid that granularity sets: the nearest times on it are %s and %s",
                given, earlier, later);
}

bool interval_check_grid(Interval interval, Period grid, const TimeFormat *format, GError **error)
{
    g_autoptr(GError) from = NULL;
    g_autoptr(GError) to = NULL;
    end_check_grid(interval.from, grid, format, &from);
    end_check_grid(interval.to, grid, format, &to);
    if (from && to)
        return fail(error, ERROR_REFUSED, "%s\n%s", from->message, to->message);
    return error_pass(error, &from) && error_pass(error, &to);
}

bool moment_parse(const char *text, int64_t *moment, GError **error)
{
    Stamp stamp;
    if (stamp_parse_iso(text, strlen(text), &stamp) &&
        time_from_seconds(&CLOCK_FORMAT, stamp.wall_seconds - stamp.offset_seconds,
                          stamp.nanos - stamp.nanos % 1000, moment))
        return true;
    return fail(error, ERROR_REFUSED,
                "\"%s\" is not a time: write it as 2024-03-01 or 2024-03-01T13:00:00Z", text);
}
