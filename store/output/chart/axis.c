/* Chooses the finest round step whose labels do not crowd each other. */
#include "store/output/chart/axis.h"

#include <math.h>

#include "store/output/chart/sketch.h"

/* Values that differ by less than this part of themselves are drawn as one. */
static const long double RESOLUTION = 1e-9L;

ValueAxis value_axis_around(double low, double high)
{
    long double span = (long double)high - low, size = fmaxl(fabsl(low), fabsl(high));
    long double room = span > size * RESOLUTION ? span / 20 : (size ? size / 10 : 1);
    return (ValueAxis){low - room, high + room};
}

double value_axis_share(ValueAxis axis, double value)
{
    if (isinf(value))
        return value > 0;
    return (double)((value - axis.low) / (axis.high - axis.low));
}

/* The least 1, 2 or 5 times a power of ten that reaches @least. */
static long double round_step(long double least)
{
    long double power = powl(10, floorl(log10l(least)));
    if (least > 5 * power)
        return 10 * power;
    return least > 2 * power ? 5 * power : (least > power ? 2 * power : power);
}

static void label_value(Tick *tick, long double value, long double step)
{
    int decimals = MAX(0, -(int)floorl(log10l(step * 1.5L)));
    if (decimals > 6 || fabsl(value) >= 1e10L || step >= 1e9L)
        g_snprintf(tick->label, sizeof tick->label, "%.*Lg",
                   value ? 2 + (int)log10l(fabsl(value) / step) : 1, value);
    else
        g_snprintf(tick->label, sizeof tick->label, "%.*Lf", decimals, value);
}

Ticks value_axis_ticks(ValueAxis axis, size_t most)
{
    Ticks ticks = {0};
    long double span = axis.high - axis.low, step = round_step(span / most);
    int64_t last = (int64_t)floorl(axis.high / step);
    for (int64_t i = (int64_t)ceill(axis.low / step); i <= last && ticks.count < AXIS_TICKS; i++) {
        Tick *tick = &ticks.ticks[ticks.count++];
        tick->share = (double)((i * step - axis.low) / span);
        label_value(tick, i * step, step);
    }
    return ticks;
}

double time_axis_share(Interval times, int64_t time)
{
    uint64_t span = ticks_between(times.from, times.to - 1);
    return span ? (double)ticks_between(times.from, time) / (double)span : 0.5;
}

char *time_axis_label(const TimeFormat *format, int64_t time)
{
    TimeFormat wall = {.precision = format->precision, .nanos = format->nanos};
    return time_dup(&wall, time_to_wall(format, time));
}

/* Steps of time, and the part of "2024-03-01 13:00:00" that labels them except at midnight. */
static const struct {
    const char *periods[12];
    size_t skipped, length;
} TIME_STEPS[] = {
    {{"1s", "2s", "5s", "10s", "15s", "30s"}, 11, 8},
    {{"1m", "2m", "5m", "10m", "15m", "30m", "1h", "2h", "3h", "6h", "12h"}, 11, 5},
    {{"1d", "2d", "1w", "2w"}, 0, 10},
    {{"1mo", "2mo", "3mo", "6mo"}, 0, 7},
    {{"1y", "2y", "5y", "10y", "20y", "50y", "100y", "500y", "2000y"}, 0, 4},
};

/* Puts the times on the grid of @period into @found, and returns how many: at most @most + 1. */
static size_t walk_grid(Interval times, const TimeFormat *format, Period period, size_t most,
                        int64_t *found)
{
    /* Without a zone, the labels are in UTC whatever offsets the rows came with. */
    TimeFormat labelled = *format;
    if (format->precision != PRECISION_DATE)
        labelled.offsets = NULL;
    size_t count = 0;
    for (int64_t time = times.from; time < times.to && count <= most;) {
        int64_t start, end;
        period_around(period, &labelled, time, &start, &end);
        if (start == time)
            found[count++] = time;
        time = end;
    }
    return count;
}

static void add_time_tick(Ticks *ticks, Interval times, const TimeFormat *format, int64_t time,
                          size_t skipped, size_t length)
{
    g_autofree char *label = time_axis_label(format, time);
    if (skipped && g_str_has_suffix(label, " 00:00:00")) {
        skipped = strlen("2024-");
        length = strlen("03-01");
    }
    Tick *tick = &ticks->ticks[ticks->count++];
    tick->share = time_axis_share(times, time);
    g_strlcpy(tick->label, label + skipped, MIN(length + 1, sizeof tick->label));
}

/* Keeps every second or third tick, and so on, until there are at most @most. */
static Ticks ticks_thin(Ticks ticks, size_t most)
{
    size_t stride = (ticks.count + most - 1) / most, kept = 0;
    for (size_t at = 0; at < ticks.count; at += stride)
        ticks.ticks[kept++] = ticks.ticks[at];
    ticks.count = kept;
    return ticks;
}

static Ticks round_time_ticks(Interval times, const TimeFormat *format, size_t width)
{
    TimeFormat in_seconds = *format;
    in_seconds.precision = PRECISION_SECONDS;
    Ticks thinned = {0}; /* serves where the next step is too long, as a week is for nine days */
    for (size_t i = 0; i < G_N_ELEMENTS(TIME_STEPS); i++) {
        size_t most = MIN(AXIS_TICKS, width / (TIME_STEPS[i].length + 3));
        for (const char *const *name = TIME_STEPS[i].periods; *name; name++) {
            Period period;
            if (!period_parse(*name, &period, NULL) ||
                (format->precision == PRECISION_DATE && !period_is_whole_days(period)))
                continue;
            int64_t found[AXIS_TICKS + 1];
            size_t count = walk_grid(times, format, period, AXIS_TICKS, found);
            if (count > AXIS_TICKS)
                continue;
            if (count < 2)
                return thinned;
            Ticks ticks = {0};
            for (size_t at = 0; at < count; at++)
                add_time_tick(&ticks, times, &in_seconds, found[at], TIME_STEPS[i].skipped,
                              TIME_STEPS[i].length);
            if (count <= most)
                return ticks;
            thinned = ticks_thin(ticks, most);
        }
    }
    return thinned;
}

Ticks time_axis_ticks(Interval times, const TimeFormat *format, size_t width)
{
    Ticks ticks = round_time_ticks(times, format, width);
    if (ticks.count >= 2 && times.to - 1 > times.from)
        return ticks;

    /* Too short for round times: label the ends. */
    size_t skipped = format->precision > PRECISION_SECONDS ? strlen("2024-03-01 13:") : 0;
    ticks.count = 0;
    add_time_tick(&ticks, times, format, times.from, skipped, TIME_PRINT_MAX);
    if (times.to - 1 > times.from)
        add_time_tick(&ticks, times, format, times.to - 1, skipped, TIME_PRINT_MAX);
    return ticks;
}
