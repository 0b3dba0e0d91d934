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
    CONFLICT_MARGIN = SHORTEST_SEASON + SECONDS_PER_DAY,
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

/* The stretches in which no clocks can have shown the sorted @runs. */
static GArray *find_conflicts(const GArray *runs)
{
    GArray *conflicts = g_array_new(false, false, sizeof(OffsetRun));
    const OffsetRun *latest = NULL;   /* the one that reaches furthest */
    int64_t season_after = -OPEN_END; /* the last row before its offset began */
    for (size_t i = 0; i < runs->len; i++) {
        const OffsetRun *run = run_at(runs, i);
        if (run->offset == OFFSET_MIXED) {
            g_array_append_val(conflicts, *run);
            continue;
        }
        if (latest && latest->offset != run->offset) {
            OffsetRun conflict = {MIN(run->first, latest->last),
                                  MAX(run->first, MIN(run->last, latest->last)), OFFSET_MIXED};
            if (run->first <= latest->last || run->first - season_after < SHORTEST_SEASON ||
                day_of(run->first, run->offset) < day_of(latest->last, latest->offset))
                g_array_append_val(conflicts, conflict);
            if (run->last > latest->last)
                season_after = latest->last;
        }
        if (!latest || run->last > latest->last)
            latest = run;
    }
    join_runs(conflicts, 3 * (int64_t)SHORTEST_SEASON);
    return conflicts;
}

/* Replaces the rows in and near each conflict by one mixed run. */
static void mark_conflicts(GArray *runs)
{
    g_autoptr(GArray) conflicts = find_conflicts(runs);
    if (conflicts->len > RUNS_MAX)
        join_runs(conflicts, OPEN_END);
    size_t count = runs->len;
    for (size_t i = 0; i < count; i++) {
        OffsetRun rest = *run_at(runs, i);
        for (size_t j = 0; rest.offset != OFFSET_MIXED && j <= conflicts->len; j++) {
            const OffsetRun *next = j < conflicts->len ? run_at(conflicts, j) : NULL;
            OffsetRun part = rest;
            if (next) {
                part.last = MIN(rest.last, next->first - SHORTEST_SEASON);
                rest.first = MAX(rest.first, next->last + SHORTEST_SEASON);
            }
            if (part.first <= part.last)
                g_array_append_val(runs, part);
        }
    }
    g_array_remove_range(runs, 0, count);
    g_array_append_vals(runs, conflicts->data, conflicts->len);
    join_runs(runs, 0);
    if (runs->len > RUNS_MAX) {
        int64_t last = run_at(runs, runs->len - 1)->last;
        g_array_set_size(runs, RUNS_MAX);
        OffsetRun *rest = run_at(runs, RUNS_MAX - 1);
        *rest = (OffsetRun){rest->first, last, OFFSET_MIXED};
    }
}

void offset_days_add(GArray **days, OffsetRun day)
{
    if (!*days)
        *days = g_array_new(false, false, sizeof(OffsetRun));
    OffsetRun *last = (*days)->len ? run_at(*days, (*days)->len - 1) : NULL;
    if (last && last->offset == day.offset && day.first - last->last <= SECONDS_PER_DAY &&
        last->first - day.last <= SECONDS_PER_DAY) {
        *last = (OffsetRun){MIN(last->first, day.first), MAX(last->last, day.last), day.offset};
        return;
    }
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

/* The runs of @offsets, whose open ends are closed at the @stored rows. */
static GArray *runs_closed(const Zone *offsets, OffsetRun stored)
{
    GArray *runs = runs_parse(zone_name(offsets));
    OffsetRun *first = run_at(runs, 0), *last = run_at(runs, runs->len - 1);
    first->first = MIN(stored.first, first->last);
    last->last = MAX(stored.last, last->first);
    return runs;
}

const Zone *offsets_follow(const Zone *earlier, OffsetRun stored, const GArray *days)
{
    g_autoptr(GArray) runs =
        earlier ? runs_closed(earlier, stored) : g_array_new(false, false, sizeof(OffsetRun));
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

const Zone *offsets_join(const Zone *a, OffsetRun a_stored, const Zone *b, OffsetRun b_stored)
{
    g_autoptr(GArray) runs = runs_closed(b, b_stored);
    return offsets_follow(a, a_stored, runs);
}

bool offsets_conflict(const Zone *offsets, int64_t first, int64_t last)
{
    g_autoptr(GArray) runs = runs_parse(zone_name(offsets));
    for (size_t i = 0; i < runs->len; i++) {
        const OffsetRun *run = run_at(runs, i);
        if (run->offset == OFFSET_MIXED && first <= run->last + CONFLICT_MARGIN &&
            last >= run->first - CONFLICT_MARGIN)
            return true;
    }
    return false;
}
