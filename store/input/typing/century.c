/*
 * Two digits are the latest such year that is not yet to come, back to 1969. For the years left
 * over, the rows must run on into 1969, or lie next to the dataset's.
 */
#include "store/input/typing/century.h"

enum {
    YEARS_AHEAD = 2, /* as far as plans and forecasts commonly reach */
    NEAR_YEARS = 10,
    FAR_YEARS = 40,
    FIRST_SHORT_BUDDHIST = 2500,
};

/* The shortest stretch, which may pass from 99 to 00, that holds all of the years. */
typedef struct {
    int start, length;
    int widest_gap; /* within it */
} Stretch;

static Stretch stretch_of(const ShortYears *years)
{
    int start = 0, widest = 0, second = 0;
    for (int year = 0; year < 100; year++) {
        int gap = 1;
        if (!short_years_have(years, year))
            continue;
        while (!short_years_have(years, (year + 100 - gap) % 100))
            gap++;
        second = MAX(second, MIN(gap, widest));
        if (gap > widest)
            start = year, widest = gap;
    }
    return (Stretch){start, 100 - widest, second};
}

bool stored_years(const ReadContext *context, int years[2])
{
    Interval times = context->stored_times;
    if (!context->known || interval_is_empty(times))
        return false;
    int64_t day = SECONDS_PER_DAY * time_ticks_per_second(&context->known->time);
    years[0] = date_from_days(floor_divide(times.from, day)).year;
    years[1] = date_from_days(floor_divide(times.to - 1, day)).year;
    return true;
}

/* How many years lie between the dataset's and the stretch, if that starts in @year. */
static int distance(const ReadContext *context, Stretch stretch, int year)
{
    int stored[2];
    if (!stored_years(context, stored))
        return INT_MAX;
    return MAX(MAX(stored[0] - year - stretch.length, year - stored[1]), 0);
}

Century century_decide(const TimeEvidence *evidence, DateOrder order, const ReadContext *context)
{
    Years set = context->settings->years;
    if (set.first || set.buddhist || !evidence->short_year.cell)
        return (Century){set.buddhist ? FIRST_SHORT_BUDDHIST : set.first, -1};

    const ShortYears *years = &evidence->short_years[order == ORDER_YEAR_FIRST];
    int horizon = date_from_days(g_get_real_time() / G_TIME_SPAN_DAY).year + YEARS_AHEAD;
    bool to_come = false;
    for (int year = horizon + 1; year < USUAL_FIRST_YEAR + 100; year++)
        to_come |= short_years_have(years, year % 100);

    Stretch stretch = stretch_of(years);
    int usual = stretch.start + (stretch.start < USUAL_FIRST_YEAR % 100 ? 2000 : 1900);
    int from_usual = distance(context, stretch, usual);
    int from_earlier = distance(context, stretch, usual - 100);
    if (!to_come)
        return (Century){0,
                         from_earlier <= NEAR_YEARS && from_usual > FAR_YEARS ? stretch.start : -1};
    if (MIN(from_usual, from_earlier) <= NEAR_YEARS && from_usual != from_earlier)
        return (Century){from_usual < from_earlier ? usual : usual - 100, -1};
    int end = usual - 100 + stretch.length;
    if (end >= USUAL_FIRST_YEAR && end <= horizon && stretch.widest_gap <= NEAR_YEARS)
        return (Century){usual - 100, -1};
    return (Century){0, stretch.start};
}
