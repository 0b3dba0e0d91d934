/*
 * The zone's name lists its runs as FIRST:LAST:OFFSET. The outer ends are left open, so that a file
 * which only goes on with the last offset leaves the name, and so the schema, as it is.
 */
#include "store/value/offsets.h"

#include <inttypes.h>

#include "store/value/time.h"
#include "store/value/tzif.h"

enum {
    /* A longer gap is remembered, since a summer that is sent later may fit into it. */
    GAP_SECONDS = 45 * SECONDS_PER_DAY,
    SHORTEST_SEASON = 2 * SECONDS_PER_DAY,
    RUNS_MAX = 1000,
    DAYS_MAX = 1 << 18,
};

static const int64_t OPEN_END = (int64_t)1 << 40;

static OffsetRun *run_at(const GArray *runs, size_t index)
{
    return &g_array_index(runs, OffsetRun, index);
}

static int compare_runs(const void *a, const void *b)
{
    const OffsetRun *one = a, *other = b;
    return (one->first > other->first) - (one->first < other->first);
}

static int64_t day_of(int64_t second, int32_t offset)
{
    return floor_divide(second + offset, SECONDS_PER_DAY);
}

/* Sorts @runs, and joins neighbours of one offset that are less than @gap apart. */
static void join_runs(GArray *runs, int64_t gap)
{
    g_array_sort(runs, compare_runs);
    size_t kept = 0;
    for (size_t i = 0; i < runs->len; i++) {
        OffsetRun run = *run_at(runs, i), *last = kept ? run_at(runs, kept - 1) : NULL;
        if (last && last->offset == run.offset && run.first - last->last < gap)
            last->last = MAX(last->last, run.last);
        else
            *run_at(runs, kept++) = run;
    }
    g_array_set_size(runs, kept);
}

/* Whether no clocks can have shown the last of the @count @runs, and then @next. */
static bool contradicts(const GArray *runs, size_t count, OffsetRun next)
{
    OffsetRun run = *run_at(runs, count - 1);
    if (run.offset == next.offset)
        return false;
    if (next.first <= run.last)
        return true;
    if (run.offset == OFFSET_MIXED || next.offset == OFFSET_MIXED)
        return next.first - run.last < SHORTEST_SEASON;
    return day_of(next.first, next.offset) < day_of(run.last, run.offset) ||
           (count > 1 && next.first - run_at(runs, count - 2)->last < SHORTEST_SEASON);
}

static void mark_conflicts(GArray *runs)
{
    size_t kept = 0;
    for (size_t i = 0; i < runs->len; i++) {
        OffsetRun run = *run_at(runs, i);
        while (kept && (kept == RUNS_MAX || contradicts(runs, kept, run))) {
            OffsetRun last = *run_at(runs, --kept);
            run = (OffsetRun){last.first, MAX(last.last, run.last), OFFSET_MIXED};
        }
        *run_at(runs, kept++) = run;
    }
    g_array_set_size(runs, kept);
}

void offset_days_add(GArray **days, OffsetRun day)
{
    if (!*days)
        *days = g_array_new(false, false, sizeof(OffsetRun));
    g_array_append_val(*days, day);
    /* Rows in no order each bring a day of their own. */
    if ((*days)->len == DAYS_MAX) {
        join_runs(*days, SECONDS_PER_DAY);
        if ((*days)->len > DAYS_MAX / 2) {
            join_runs(*days, OPEN_END);
            mark_conflicts(*days);
        }
    }
}

static GArray *runs_parse(const char *name)
{
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(OffsetRun));
    for (char *at = (char *)name; *at;) {
        int64_t numbers[3];
        for (size_t i = 0; i < 3; i++) {
            const char *start = at + (*at == ':');
            numbers[i] = g_ascii_strtoll(start, &at, 10);
            if (at == start || numbers[i] < -OPEN_END || numbers[i] > OPEN_END)
                return NULL;
        }
        OffsetRun run = {numbers[0], numbers[1], (int32_t)numbers[2]};
        g_array_append_val(runs, run);
    }
    return runs->len ? g_steal_pointer(&runs) : NULL;
}

const Zone *offsets_find(const char *name)
{
    g_autoptr(GArray) runs = runs_parse(name);
    if (!runs)
        return NULL;
    GArray *changes = g_array_new(false, false, sizeof(ClockChange));
    for (size_t i = 0; i < runs->len; i++) {
        const OffsetRun *run = run_at(runs, i);
        ClockChange change = {.from = INT64_MIN};
        change.offset = run->offset == OFFSET_MIXED ? 0 : run->offset;
        if (i) {
            /* With its first row, unless the old clocks would have begun another day by then. */
            int64_t midnight = (day_of(run->first, change.offset) + 1) * SECONDS_PER_DAY -
                               g_array_index(changes, ClockChange, i - 1).offset;
            change.from = MAX(MIN(run->first, midnight), run[-1].last + 1);
        }
        g_array_append_val(changes, change);
    }
    return zone_of_changes(name, changes);
}

const Zone *offsets_follow(const Zone *earlier, OffsetRun stored, const GArray *days)
{
    g_autoptr(GArray) runs =
        earlier ? runs_parse(zone_name(earlier)) : g_array_new(false, false, sizeof(OffsetRun));
    if (earlier) {
        OffsetRun *first = run_at(runs, 0), *last = run_at(runs, runs->len - 1);
        first->first = MIN(stored.first, first->last);
        last->last = MAX(stored.last, last->first);
    }
    g_array_append_vals(runs, days->data, days->len);
    join_runs(runs, GAP_SECONDS);
    if (runs->len > RUNS_MAX / 2)
        join_runs(runs, OPEN_END);
    mark_conflicts(runs);
    join_runs(runs, GAP_SECONDS);

    run_at(runs, 0)->first = -OPEN_END;
    run_at(runs, runs->len - 1)->last = OPEN_END;
    g_autoptr(GString) name = g_string_new(NULL);
    for (size_t i = 0; i < runs->len; i++) {
        const OffsetRun *run = run_at(runs, i);
        g_string_append_printf(name, "%s%" PRId64 ":%" PRId64 ":%d", i ? " " : "", run->first,
                               run->last, run->offset);
    }
    return offsets_find(name->str);
}

bool offsets_conflict(const Zone *offsets, int64_t first, int64_t last)
{
    g_autoptr(GArray) runs = runs_parse(zone_name(offsets));
    for (size_t i = 0; i < runs->len; i++) {
        const OffsetRun *run = run_at(runs, i);
        if (run->offset == OFFSET_MIXED && first <= run->last + SECONDS_PER_DAY &&
            last >= run->first - SECONDS_PER_DAY)
            return true;
    }
    return false;
}
