/*
 * Walks the segments from one end. A series may have ended long ago, so with keys the walk cannot
 * stop. But a chunk is not opened if it has the same series as one that was of no more use, and a
 * segment's rows are read only if its chunks name a series that still lacks some.
 */
#include "store/select/ends.h"

#include "store/base/workers.h"
#include "store/db/series_digest.h"
#include "store/select/aggregate/series.h"
#include "store/select/series_test.h"

/* The segments of a round are read at once, by what the rounds before have found. */
enum {
    ROUND_MAX = 16
};

/* What one series still lacks. */
typedef struct {
    int64_t left;    /* rows, or periods */
    Interval period; /* the one that it is in */
    bool is_met;
} Need;

typedef struct {
    const Snapshot *snapshot;
    Selection rows; /* the keys of the rows that pass, not aggregated */
    Period period;
    bool from_end;
    Schema *keys;
    Filter *key_filter; /* of the conditions on keys */
    GHashTable *needs;  /* from a series_key() to its Need */
    GHashTable *met;    /* the digests of sets of series that lack nothing */
    GPtrArray *segments;
    uint64_t *digests; /* of their bases */
    size_t steps;      /* how many of them are behind it */
    GPtrArray *chosen;
    Interval times;
} Walk;

static void walk_clear(Walk *walk)
{
    schema_unref(walk->keys);
    filter_free(walk->key_filter);
    g_hash_table_unref(walk->needs);
    g_hash_table_unref(walk->met);
    g_ptr_array_unref(walk->segments);
    g_free(walk->digests);
    g_ptr_array_unref(walk->chosen);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Walk, walk_clear)

typedef struct {
    const Walk *walk;
    const Segment *segment;
    bool base_is_met;
    uint64_t digest;   /* of its base, if that was found to be met */
    GPtrArray *blocks; /* its rows, unless none is needed */
    GError *error;
} Visit;

static bool series_is_met(const Walk *walk, GBytes *series)
{
    const Need *need = g_hash_table_lookup(walk->needs, series);
    return need && need->is_met;
}

static bool block_is_met(const Walk *walk, const Block *block)
{
    g_autoptr(Block) wanted = block->rows ? filter_block(walk->key_filter, block) : NULL;
    if (!wanted)
        return true;
    g_auto(SeriesIndex) index = series_index_unsorted(wanted, walk->keys);
    for (size_t i = 0; i < index.count; i++) {
        g_autoptr(GBytes) series = series_key(walk->keys, wanted, index.first_row[i]);
        if (!series_is_met(walk, series))
            return false;
    }
    return true;
}

static bool visit_finds_all_met(Visit *visit)
{
    const Walk *walk = visit->walk;
    const Segment *segment = visit->segment;
    const RowFilter filter = {.intervals = &walk->rows.times, .count = 1, .names_series = true};
    for (size_t i = segment->layer_count; i-- > visit->base_is_met;) {
        g_autoptr(Block) names =
            layer_read(walk->snapshot->store, &segment->layers[i], segment_key(segment), walk->keys,
                       &filter, &visit->error);
        if (!names || !block_is_met(walk, names))
            return false;
        if (!i)
            visit->digest = series_digest(walk->keys, names);
    }
    return true;
}

static void visit_run(void *data)
{
    Visit *visit = data;
    const Walk *walk = visit->walk;
    if ((walk->keys->key_count && visit_finds_all_met(visit)) || visit->error)
        return;
    GPtrArray *one = segments_new();
    g_ptr_array_add(one, segment_ref(visit->segment));
    g_autoptr(Snapshot) snapshot = snapshot_with(walk->snapshot, one);
    g_autoptr(Source) rows = select_open(snapshot, &walk->rows);
    source_collect(rows, visit->blocks, &visit->error);
}

static void visit_free(void *data)
{
    Visit *visit = data;
    g_ptr_array_unref(visit->blocks);
    g_clear_error(&visit->error);
    g_free(visit);
}

/* Whether the series needs its next row, which has this @time. */
static bool need_takes(Need *need, const Walk *walk, int64_t time)
{
    if (!period_is_set(walk->period)) {
        need->is_met = !--need->left;
    } else if (!interval_holds(need->period, time)) {
        need->is_met = !need->left--;
        period_around(walk->period, &walk->keys->time, time, &need->period.from, &need->period.to);
        return !need->is_met;
    }
    return true;
}

static Need *walk_need(Walk *walk, const Block *block, size_t row)
{
    g_autoptr(GBytes) series = series_key(walk->keys, block, row);
    Need *need = g_hash_table_lookup(walk->needs, series);
    if (!need) {
        need = g_memdup2(&(Need){walk->rows.kept, INTERVAL_NONE, false}, sizeof *need);
        g_hash_table_insert(walk->needs, g_steal_pointer(&series), need);
    }
    return need;
}

/* Whether any of its rows is needed. */
static bool walk_block(Walk *walk, const Block *block)
{
    g_auto(SeriesIndex) index = series_index_unsorted(block, walk->keys);
    g_autofree Need **needs = g_new(Need *, index.count);
    for (size_t i = 0; i < index.count; i++)
        needs[i] = walk_need(walk, block, index.first_row[i]);
    bool is_needed = false;
    for (size_t step = 0; step < block->rows; step++) {
        size_t row = walk->from_end ? block->rows - 1 - step : step;
        Need *need = needs[index.of_row[row]];
        if (!need->is_met && need_takes(need, walk, block->times[row])) {
            walk->times = interval_join(walk->times, interval_at(block->times[row]));
            is_needed = true;
        }
    }
    return is_needed;
}

static size_t walk_index(const Walk *walk, const GPtrArray *items, size_t step)
{
    return walk->from_end ? items->len - 1 - step : step;
}

static void *walk_item(const Walk *walk, const GPtrArray *items, size_t step)
{
    return items->pdata[walk_index(walk, items, step)];
}

/* False if the next segment needs none. */
static bool walk_plan_visit(Walk *walk, Visit *visit)
{
    size_t index = walk_index(walk, walk->segments, walk->steps++);
    const Segment *segment = walk->segments->pdata[index];
    *visit = (Visit){.walk = walk,
                     .segment = segment,
                     .base_is_met = g_hash_table_contains(walk->met, &walk->digests[index])};
    if (series_range_is_one(segment->series) && series_is_met(walk, segment->series.first))
        return false;
    return segment->layer_count > visit->base_is_met;
}

static bool walk_round(Walk *walk, size_t count, GError **error)
{
    g_autoptr(JobQueue) queue = job_queue_new(visit_run, visit_free);
    for (Visit visit; count && walk->steps < walk->segments->len;) {
        if (!walk_plan_visit(walk, &visit))
            continue;
        visit.blocks = blocks_new();
        job_queue_push(queue, g_memdup2(&visit, sizeof visit));
        count--;
    }
    /* All must have run before the needs change. */
    g_autoptr(GPtrArray) visits = g_ptr_array_new_with_free_func(visit_free);
    for (Visit *visit; (visit = job_queue_pop(queue));)
        g_ptr_array_add(visits, visit);

    for (size_t i = 0; i < visits->len; i++) {
        Visit *visit = visits->pdata[i];
        if (!error_pass(error, &visit->error))
            return false;
        if (visit->digest)
            g_hash_table_add(walk->met, g_memdup2(&visit->digest, sizeof visit->digest));
        bool is_needed = false;
        for (size_t step = 0; step < visit->blocks->len; step++)
            is_needed |= walk_block(walk, walk_item(walk, visit->blocks, step));
        if (is_needed)
            g_ptr_array_add(walk->chosen, segment_ref(visit->segment));
    }
    return cancel_check(error);
}

static Filter *filter_of_keys(const GArray *conditions, const Schema *schema, const Schema *keys)
{
    g_autoptr(GArray) on_keys = conditions_new();
    for (size_t i = 0; i < conditions->len; i++) {
        const Condition *condition = &g_array_index(conditions, Condition, i);
        int column = condition->column ? schema_find(schema, condition->column) : -1;
        if (column >= 0 && schema_is_key(schema, column))
            conditions_add_like(on_keys, condition);
    }
    return filter_new(on_keys, keys, keys);
}

static bool walk_load_digests(Walk *walk, GError **error)
{
    size_t count = walk->segments->len;
    g_autofree int64_t *chunks = g_new(int64_t, count + 1);
    for (size_t i = 0; walk->keys->key_count && i < count; i++)
        chunks[i] = ((const Segment *)walk->segments->pdata[i])->layers[0].chunk;
    walk->digests = g_new0(uint64_t, count + 1);
    return !walk->keys->key_count ||
           series_digests_load(walk->snapshot->store, chunks, count, walk->digests, error);
}

Snapshot *snapshot_of_ends(const Snapshot *snapshot, const Selection *keys, Interval *times,
                           GError **error)
{
    const Schema *schema = snapshot->version->schema;
    g_autoptr(Snapshot) possible = snapshot_where(snapshot, keys->conditions);
    g_auto(Walk) walk = {
        .snapshot = snapshot,
        .rows = *keys,
        .period = keys->period,
        .from_end = selection_has(keys, SELECTOR_TAIL),
        .keys = schema_of_keys(schema),
        .needs = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                       g_free),
        .met = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .segments = segments_within(possible->segments, keys->times),
        .chosen = segments_new(),
        .times = INTERVAL_NONE,
    };
    walk.rows.period = (Period){0};
    walk.key_filter = filter_of_keys(keys->conditions, schema, walk.keys);
    if (!walk_load_digests(&walk, error))
        return NULL;

    g_autoptr(GBytes) no_keys = g_bytes_new(NULL, 0);
    for (size_t count = 1; walk.steps < walk.segments->len; count = MIN(2 * count, ROUND_MAX)) {
        if (!walk_round(&walk, count, error))
            return NULL;
        if (!schema->key_count && series_is_met(&walk, no_keys))
            break;
    }

    GPtrArray *chosen = segments_new();
    for (size_t step = 0; step < walk.chosen->len; step++)
        g_ptr_array_add(chosen, segment_ref(walk_item(&walk, walk.chosen, step)));
    *times = walk.times;
    return snapshot_with(snapshot, chosen);
}
