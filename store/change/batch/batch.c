#include "store/change/batch/batch.h"

#include "store/change/batch/runs.h"
#include "store/select/cursor.h"
#include "store/table/interleave.h"
#include "store/table/sort.h"

typedef struct {
    const Batch *batch;
    GArray *ranges; /* of RowRange, each holding a reference to its block */
    bool is_only;
    GPtrArray *parts;
    Repeats repeats;
    GError *error;
} PartJob;

static void range_clear(void *range)
{
    block_unref((Block *)((RowRange *)range)->block);
}

/* Oldest first or newest first. The rows of a shuffled file meet others, and are merged again. */
static bool block_follows_time(const Block *block)
{
    bool rises = false, falls = false;
    for (size_t row = 1; row < block->rows; row++) {
        rises |= block->times[row] > block->times[row - 1];
        falls |= block->times[row] < block->times[row - 1];
    }
    return !rises || !falls;
}

static bool rows_are_in_order(const Batch *batch, RowRanges rows)
{
    for (size_t i = 0; i < rows.count && !batch->edits; i++) {
        const RowRange *range = &rows.ranges[i];
        if (range->block->ordinals ||
            !rows_are_ascending(batch->schema, range->block, range->first, range->end) ||
            (i && row_compare_key(batch->schema, range[-1].block, range[-1].end - 1, range->block,
                                  range->first) >= 0))
            return false;
    }
    return true;
}

static Block *block_put_in_order(PartJob *job, const Block *block)
{
    const Batch *batch = job->batch;
    g_autofree Pick *order = block_sort(batch->schema, block);
    g_auto(Deduplicator)
        deduplicator = {.schema = batch->schema, .policy = batch->policy, .repeats = &job->repeats};
    for (size_t i = 0; i < block->rows; i++)
        deduplicator_add(&deduplicator, block, order[i], true);
    g_auto(Picked) picked = deduplicator_take(&deduplicator);
    return picked_gather(&picked, &block, 1);
}

static void part_job_run(void *data)
{
    PartJob *job = data;
    const Batch *batch = job->batch;
    RowRanges rows = {(const RowRange *)job->ranges->data, job->ranges->len};
    if (rows_are_in_order(batch, rows)) {
        parts_add_rows(job->parts, batch->schema, rows, batch->edits ? CUT_BY_KEY : CUT_WINDOWS,
                       batch->spill, &job->error);
        g_array_set_size(job->ranges, 0);
        return;
    }
    g_autoptr(Block) joined = ranges_join(rows.ranges, rows.count);
    g_array_set_size(job->ranges, 0);
    g_autoptr(Block) sorted = block_put_in_order(job, joined);
    bool is_final = job->is_only || block_follows_time(joined);
    parts_add(job->parts, batch->schema, sorted, is_final ? CUT_WINDOWS : CUT_BY_KEY, batch->spill,
              &job->error);
}

static void part_job_free(void *data)
{
    PartJob *job = data;
    g_array_unref(job->ranges);
    g_clear_pointer(&job->parts, g_ptr_array_unref);
    problems_clear(&job->repeats.refused);
    g_clear_error(&job->error);
    g_free(job);
}

Batch *batch_new(const Schema *schema, Duplicates policy, Spill *spill)
{
    Batch *batch = g_new(Batch, 1);
    *batch = (Batch){
        .schema = schema_ref(schema),
        .policy = policy,
        .spill = spill,
        .parts = parts_new(),
        .last_time = INT64_MIN,
        .queue = job_queue_new(part_job_run, part_job_free),
    };
    return batch;
}

void batch_free(Batch *batch)
{
    if (!batch)
        return;
    job_queue_free(batch->queue);
    g_clear_pointer(&batch->pending, g_array_unref);
    g_ptr_array_unref(batch->parts);
    problems_clear(&batch->repeats.refused);
    g_clear_pointer(&batch->column_sets, g_ptr_array_unref);
    schema_unref(batch->schema);
    g_free(batch);
}

static bool batch_take_in(void *done, void *data, GError **error)
{
    PartJob *job = done;
    Batch *batch = data;
    if (!error_pass(error, &job->error))
        return false;
    g_ptr_array_extend_and_steal(batch->parts, g_steal_pointer(&job->parts));
    repeats_move(&batch->repeats, &job->repeats);
    return true;
}

static void batch_submit(Batch *batch, bool is_last)
{
    if (!batch->pending)
        return;
    PartJob job = {.batch = batch,
                   .ranges = g_steal_pointer(&batch->pending),
                   .is_only = is_last && !batch->jobs,
                   .parts = parts_new()};
    job_queue_push(batch->queue, g_memdup2(&job, sizeof job));
    batch->pending_fill = 0;
    batch->jobs++;
}

static void batch_hold(Batch *batch, const Block *block, size_t first, size_t rows)
{
    if (!rows)
        return;
    if (!batch->pending) {
        batch->pending = g_array_new(false, false, sizeof(RowRange));
        g_array_set_clear_func(batch->pending, range_clear);
    }
    RowRange range = {block_ref(block), first, first + rows};
    g_array_append_val(batch->pending, range);
}

/*
 * How many rows at the start of @block share the time of the last pending row. They go with that
 * row: panel data is often in order of time alone, and its parts would otherwise all overlap.
 */
static size_t batch_count_stragglers(const Batch *batch, const Block *block)
{
    int64_t time = batch->last_time;
    size_t most = block_row_limit(block->count) / 4, rows = 0;
    while (rows < block->rows && rows <= most && block->times[rows] == time)
        rows++;
    return rows <= most ? rows : 0;
}

bool batch_add(Batch *batch, const Block *block, GError **error)
{
    if (!block->rows)
        return true;
    double fill = chunk_fill(batch->schema, (int64_t)block->rows, (int64_t)block_text_bytes(block));
    bool rises =
        block->times[0] >= batch->last_time && block->times[block->rows - 1] >= block->times[0];
    bool ends_order = !rises && !batch->is_disordered;
    batch->is_disordered |= !rises;
    /* Rows in time order are gathered by the window, to be stored without another look. */
    if (!batch->is_disordered && !batch->edits)
        fill = window_fill(batch->schema, fill, block_memory_bytes(block));

    size_t stragglers = 0;
    if (batch->pending &&
        (batch->pending_fill + fill > 1 || (ends_order && batch->pending->len > 1))) {
        stragglers = batch_count_stragglers(batch, block);
        batch_hold(batch, block, 0, stragglers);
        batch_submit(batch, false);
    }
    batch_hold(batch, block, stragglers, block->rows - stragglers);
    batch->pending_fill += fill;
    batch->last_time = block->times[block->rows - 1];
    return job_queue_drain(batch->queue, false, batch_take_in, batch, error);
}

bool batch_finish(Batch *batch, GError **error)
{
    batch_submit(batch, true);
    if (!job_queue_drain(batch->queue, true, batch_take_in, batch, error) ||
        (!batch->edits && !runs_merge(batch, error)))
        return false;
    for (size_t i = 0; i < batch->parts->len; i++)
        batch->rows += ((Part *)batch->parts->pdata[i])->rows;
    return true;
}

Source *batch_replay(const Batch *batch, const Schema *view)
{
    g_autoptr(GPtrArray) segments = segments_new();
    for (size_t i = 0; i < batch->parts->len; i++) {
        const Part *part = batch->parts->pdata[i];
        part_to_segments(part, part->first, segments);
    }
    return cursor_over(NULL, segments, INTERVAL_ALL, view);
}
