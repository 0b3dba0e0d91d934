#include "store/select/shape/steps.h"

#include <inttypes.h>

#include "store/table/hash.h"

enum {
    SECONDS_PER_MONTH = 2629746, /* on average */
    LEAST_DAY_SECONDS = 22 * 3600,
    LEAST_MONTH_DAYS = 28,
    ROUNDED_FROM_SECONDS = 10,
    DIGITS_KEPT = 1000,
};

/* The equal distances that a series has had lately, which are not yet counted. */
typedef struct {
    int64_t time; /* of its last row */
    bool has_rows;
    uint64_t distance;
    TimeStep step;
    int64_t repeats;
} Run;

typedef struct {
    uint32_t series;
    TimeStep step;
    int64_t count;
} Count;

struct StepCounts {
    TimeFormat format;
    GArray *runs;       /* by series */
    GHashTable *counts; /* a set of Count */
};

TimeStep step_of_period(Period period, const TimeFormat *format)
{
    return (TimeStep){time_clamped(format, period.seconds, 0), period.months};
}

double step_length(TimeStep step, const TimeFormat *format)
{
    return (double)step.ticks +
           (double)step.months * SECONDS_PER_MONTH * (double)time_ticks_per_second(format);
}

char *step_dup(TimeStep step, const TimeFormat *format)
{
    if (step.months)
        return step.months % 12 ? g_strdup_printf("%dmo", step.months)
                                : g_strdup_printf("%dy", step.months / 12);
    static const struct {
        char name;
        int seconds;
    } UNITS[] = {
        {'w', 7 * SECONDS_PER_DAY}, {'d', SECONDS_PER_DAY}, {'h', 3600}, {'m', 60}, {'s', 1}};
    int64_t ticks = time_ticks_per_second(format);
    for (size_t i = 0; i < G_N_ELEMENTS(UNITS); i++)
        if (step.ticks % (UNITS[i].seconds * ticks) == 0)
            return g_strdup_printf("%" PRId64 "%c", step.ticks / (UNITS[i].seconds * ticks),
                                   UNITS[i].name);
    int decimals = format->nanos ? 9 : 6;
    int64_t fraction = step.ticks % ticks;
    for (; fraction % 10 == 0; decimals--)
        fraction /= 10;
    return g_strdup_printf("%" PRId64 ".%0*" PRId64 "s", step.ticks / ticks, decimals, fraction);
}

/* 0 unless both days have the same number, or both end their months. */
static int months_between(int64_t first_day, int64_t next_day)
{
    Date first = date_from_days(first_day), next = date_from_days(next_day);
    bool are_alike = first.day == next.day || (date_from_days(first_day + 1).day == 1 &&
                                               date_from_days(next_day + 1).day == 1);
    return are_alike ? (next.year - first.year) * 12 + next.month - first.month : 0;
}

/* A logger's clock wavers, and its steps would otherwise all differ. */
static int64_t distance_round(uint64_t distance, const TimeFormat *format)
{
    uint64_t unit = (uint64_t)time_ticks_per_second(format);
    if (distance < ROUNDED_FROM_SECONDS * unit)
        for (unit = 1; distance / unit >= DIGITS_KEPT;)
            unit *= 10;
    return (int64_t)((MIN(distance, INT64_MAX / 2) + unit / 2) / unit * unit);
}

static TimeStep step_between(const TimeFormat *format, int64_t time, int64_t next)
{
    int64_t ticks = time_ticks_per_second(format);
    int64_t from = floor_divide(time, ticks), to = floor_divide(next, ticks);
    const Zone *zone = time_calendar(format);
    if (to - from >= LEAST_DAY_SECONDS) {
        from += zone ? zone_offset(zone, from) : 0;
        to += zone ? zone_offset(zone, to) : 0;
    }
    if (to - from < SECONDS_PER_DAY || (to - from) % SECONDS_PER_DAY)
        return (TimeStep){.ticks = distance_round((uint64_t)next - (uint64_t)time, format)};
    int months =
        months_between(floor_divide(from, SECONDS_PER_DAY), floor_divide(to, SECONDS_PER_DAY));
    return months ? (TimeStep){.months = months}
                  : (TimeStep){.ticks = time_clamped(format, to - from, 0)};
}

static guint count_hash(const void *data)
{
    const Count *count = data;
    return (guint)word_hash((uint64_t)(count->step.ticks + count->step.months) ^
                            word_hash(count->series));
}

static gboolean count_equal(const void *a_data, const void *b_data)
{
    const Count *a = a_data, *b = b_data;
    return a->series == b->series && a->step.ticks == b->step.ticks &&
           a->step.months == b->step.months;
}

StepCounts *step_counts_new(const TimeFormat *format)
{
    StepCounts *counts = g_new(StepCounts, 1);
    *counts = (StepCounts){*format, g_array_new(false, true, sizeof(Run)),
                           g_hash_table_new_full(count_hash, count_equal, g_free, NULL)};
    return counts;
}

void step_counts_free(StepCounts *counts)
{
    g_hash_table_destroy(counts->counts);
    g_array_unref(counts->runs);
    g_free(counts);
}

static void run_count(StepCounts *counts, uint32_t series)
{
    Run *run = &g_array_index(counts->runs, Run, series);
    Count more = {series, run->step, run->repeats};
    run->repeats = 0;
    Count *known = more.count ? g_hash_table_lookup(counts->counts, &more) : NULL;
    if (known)
        known->count += more.count;
    else if (more.count)
        g_hash_table_add(counts->counts, g_memdup2(&more, sizeof more));
}

size_t step_counts_add(StepCounts *counts, const int64_t *times, const uint32_t *series,
                       size_t rows, size_t series_count)
{
    g_array_set_size(counts->runs, series_count);
    /* From here on, equal distances may be different steps. */
    const uint64_t month =
        (uint64_t)time_ticks_per_second(&counts->format) * (LEAST_MONTH_DAYS - 1) * SECONDS_PER_DAY;
    for (size_t row = 0; row < rows; row++) {
        if (series[row] == NO_SERIES)
            continue;
        Run *run = &g_array_index(counts->runs, Run, series[row]);
        uint64_t distance = run->has_rows ? (uint64_t)times[row] - (uint64_t)run->time : 0;
        if (distance && (distance != run->distance || distance >= month)) {
            run_count(counts, series[row]);
            run->distance = distance;
            run->step = step_between(&counts->format, run->time, times[row]);
        }
        run->repeats += distance != 0;
        run->time = times[row];
        run->has_rows = true;
    }
    return g_hash_table_size(counts->counts);
}

TimeStep *step_counts_finish(StepCounts *counts)
{
    for (uint32_t series = 0; series < counts->runs->len; series++)
        run_count(counts, series);
    TimeStep *steps = g_new0(TimeStep, counts->runs->len + 1);
    g_autofree int64_t *most = g_new0(int64_t, counts->runs->len + 1);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, counts->counts);
    for (void *next; g_hash_table_iter_next(&iterator, &next, NULL);) {
        const Count *count = next;
        bool is_shorter = step_length(count->step, &counts->format) <
                          step_length(steps[count->series], &counts->format);
        if (count->count > most[count->series] - is_shorter) {
            most[count->series] = count->count;
            steps[count->series] = count->step;
        }
    }
    return steps;
}
