#include "store/change/accident/checks.h"
#include "store/input/syntax/time_syntax.h"

enum {
    GAP_YEARS = 20,
    SECONDS_PER_YEAR = 31556952,
    /* Projections end here, so a first file may lie wholly in the future up to this year. */
    HORIZON_YEAR = 2100,
    MILESTONE_YEARS = 5,
    MILESTONE_YEAR_MOST = 2300,
};

typedef struct {
    const TimeFormat *format;
    int64_t reached_seconds; /* today, or the latest time so far if that is later */
    bool found;
    int64_t time;
} Walk;

static int64_t seconds_of(const TimeFormat *format, int64_t time)
{
    return floor_divide(time_to_wall(format, time), time_ticks_per_second(format));
}

/* A scenario's rows for 2030, 2050 and 2100 lie decades apart on purpose. */
static bool is_milestone(int64_t seconds)
{
    Date date = date_from_days(floor_divide(seconds, SECONDS_PER_DAY));
    return seconds % SECONDS_PER_DAY == 0 && date.month == 1 && date.day == 1 &&
           date.year % MILESTONE_YEARS == 0 && date.year <= MILESTONE_YEAR_MOST;
}

static bool is_far(const Walk *walk, int64_t seconds)
{
    return seconds - walk->reached_seconds > (int64_t)GAP_YEARS * SECONDS_PER_YEAR;
}

static bool step(G_GNUC_UNUSED const Schema *view, const Block *block, size_t row, void *data)
{
    Walk *walk = data;
    walk->time = block->times[row];
    int64_t seconds = seconds_of(walk->format, walk->time);
    if (!is_far(walk, seconds))
        walk->reached_seconds = MAX(walk->reached_seconds, seconds);
    else
        walk->found = !is_milestone(seconds);
    return !walk->found;
}

bool check_far_time(Inspection *inspection, GError **error)
{
    const GPtrArray *parts = inspection->intake->batch->parts;
    const Version *parent = inspection->draft->parent;
    if (inspection->mode == MODE_DELETE || !inspection->stats->counts.added)
        return true;
    Walk walk = {&inspection->draft->schema->time, g_get_real_time() / G_USEC_PER_SEC, false, 0};
    int64_t first = seconds_of(walk.format, ((Part *)parts->pdata[0])->times.from);
    int64_t last = seconds_of(walk.format, ((Part *)parts->pdata[parts->len - 1])->times.to - 1);
    if (parent && parent->rows)
        walk.reached_seconds =
            MAX(walk.reached_seconds, seconds_of(&parent->schema->time, parent->times.to - 1));
    else if (date_from_days(floor_divide(first, SECONDS_PER_DAY)).year <= HORIZON_YEAR)
        walk.reached_seconds = MAX(walk.reached_seconds, first);
    if (!is_far(&walk, last))
        return true;
    if (!visit_sent(inspection, NULL, step, &walk, error))
        return false;
    if (!walk.found)
        return true;

    g_autofree char *time = time_dup(walk.format, walk.time);
    Date date = date_from_days(floor_divide(seconds_of(walk.format, walk.time), SECONDS_PER_DAY));
    bool may_be_buddhist =
        date.year >= 1900 + BUDDHIST_ERA && date.year <= HORIZON_YEAR + BUDDHIST_ERA;
    inspection_report(
        inspection, NULL, NULL,
        "the time %s lies decades beyond both today and the other times, as from a "
        "wrong clock, century or calendar. Its row would be missing where it belongs, "
        "and would pass for the newest. Correct the year%s",
        time, may_be_buddhist ? ", or set `years = buddhist`" : "");
    return true;
}
