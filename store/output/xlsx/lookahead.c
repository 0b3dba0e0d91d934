/*
 * A repeated hour is in order if a row next to it shows that time rises, and every series in it
 * visibly starts the hour again. That asks a little more than the reader of dropped files does.
 */
#include "store/output/xlsx/lookahead.h"

#include "store/input/syntax/stated_zone.h"
enum {
    AHEAD_BYTES_MAX = 8 << 20
};

/* Where a moment lies among the two passes of a repeated hour. */
typedef struct {
    int64_t shift; /* ticks from one pass to the other; 0 if its wall time came only once */
    bool second;
} HourPass;

typedef struct {
    size_t rows[2]; /* in each pass */
    int64_t leaves,
        back; /* the wall times of its last row of one pass, and its first of the next */
} Series;

/* The consecutive rows in one repeated hour. */
typedef struct {
    GHashTable *series;
    int64_t start, last;
    size_t rows;
    bool over;
    bool bounded; /* a row next to it has a wall time that came only once */
} Run;

void lookahead_clear(Lookahead *rows)
{
    g_queue_clear_full(&rows->ahead, (GDestroyNotify)block_unref);
}

static bool read_ahead(Lookahead *rows, GError **error)
{
    Block *block = NULL;
    if (!rows->ended && !source_next(rows->source, &block, error))
        return false;
    rows->ended = !block;
    if (block) {
        rows->duplicates |= block->ordinals != NULL;
        g_queue_push_tail(&rows->ahead, block);
    }
    return true;
}

bool lookahead_next(Lookahead *rows, Block **block, GError **error)
{
    if (!rows->ahead.length && !read_ahead(rows, error))
        return false;
    *block = g_queue_pop_head(&rows->ahead);
    return true;
}

static HourPass pass_of(const TimeFormat *format, int64_t time)
{
    int64_t ticks = time_ticks_per_second(format), moments[2];
    if (zone_resolve(format->zone, floor_divide(time_to_wall(format, time), ticks), moments) < 2)
        return (HourPass){0};
    return (HourPass){(moments[1] - moments[0]) * ticks, floor_divide(time, ticks) == moments[1]};
}

static Series *find_series(Run *run, const Schema *schema, const Block *block, size_t row)
{
    g_autoptr(GString) name = g_string_new(NULL);
    for (size_t i = 0; i < schema->key_count; i++) {
        g_autofree char *key = cell_dup(vector_get(&block->columns[schema->keys[i]], row));
        g_string_append_printf(name, "%zu:%s", strlen(key), key);
    }
    Series *series = g_hash_table_lookup(run->series, name->str);
    if (!series) {
        series = g_new0(Series, 1);
        g_hash_table_insert(run->series, g_strdup(name->str), series);
    }
    return series;
}

static void extend_run(Run *run, const Schema *schema, const Block *block, size_t row)
{
    for (; row < block->rows; row++) {
        int64_t time = block->times[row];
        HourPass pass = pass_of(&schema->time, time);
        if (!pass.shift || time < run->last || time >= run->start + 2 * pass.shift) {
            run->over = true;
            run->bounded = time > run->last && (run->bounded || !pass.shift);
            return;
        }
        Series *series = find_series(run, schema, block, row);
        if (!pass.second)
            series->leaves = time;
        else if (!series->rows[1])
            series->back = time - pass.shift;
        series->rows[pass.second]++;
        run->last = time;
        run->rows++;
    }
}

/* Hourly data shows no step back, only the same time twice; so could two events. */
static bool starts_again(const Series *series, bool duplicates)
{
    bool pair = series->rows[0] == 1 && series->rows[1] == 1 && !duplicates;
    return series->rows[0] && series->rows[1] &&
           (series->back < series->leaves || (pair && series->back == series->leaves));
}

static bool run_is_in_order(const Run *run, bool duplicates)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, run->series);
    for (void *series; g_hash_table_iter_next(&iterator, NULL, &series);)
        if (!starts_again(series, duplicates))
            return false;
    return run->bounded;
}

static bool judge_run(Lookahead *rows, const Block *block, size_t row, GError **error)
{
    g_autoptr(GHashTable) series = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Run run = {.series = series,
               .start = block->times[row],
               .last = block->times[row],
               .bounded = rows->follows_single};
    extend_run(&run, rows->source->schema, block, row);

    size_t bytes = 0;
    for (guint next = 0; !run.over && bytes < AHEAD_BYTES_MAX; next++) {
        if (next == rows->ahead.length && !read_ahead(rows, error))
            return false;
        const Block *later = g_queue_peek_nth(&rows->ahead, next);
        run.over = !later;
        if (later) {
            extend_run(&run, rows->source->schema, later, 0);
            bytes += block_memory_bytes(later);
        }
    }
    rows->judged_rows = run.rows;
    rows->in_order = run.over && run_is_in_order(&run, rows->duplicates);
    return true;
}

/* Whether wall times under the time's name read back in the dataset's zone, unlike "Time (UTC)". */
static bool zone_is_clear(const Schema *schema)
{
    const TimeFormat *format = &schema->time;
    if (!format->zone || zone_is_missing(format->zone))
        return !format->zoned;
    StatedZone named = stated_zone_in_name(schema->time_name);
    return !named.kind || stated_zone_is(&named, format->zone);
}

bool lookahead_judge(Lookahead *rows, const Block *block, size_t row, bool *clear, GError **error)
{
    const TimeFormat *format = &rows->source->schema->time;
    if (!rows->zone_judged) {
        rows->zone_is_clear = zone_is_clear(rows->source->schema);
        rows->zone_judged = true;
    }
    if (!rows->zone_is_clear || !format->zone || !pass_of(format, block->times[row]).shift) {
        rows->follows_single = true;
        *clear = rows->zone_is_clear;
        return true;
    }
    if (!rows->judged_rows && !judge_run(rows, block, row, error))
        return false;
    rows->judged_rows--;
    rows->follows_single = false;
    *clear = rows->in_order;
    return true;
}
