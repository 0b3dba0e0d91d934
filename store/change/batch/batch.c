#include "store/change/batch/batch.h"

#include "store/change/batch/runs.h"
#include "store/select/cursor.h"
#include "store/table/sort.h"

typedef struct {
    Block *block;
    size_t first, rows;
} RowText;

typedef struct {
    const Batch *batch;
    GArray *stretches;
    GPtrArray *parts;
    Repeats repeats;
    GError *error;
} PartJob;

static void row_text_clear(void *stretch)
{
    block_unref(((RowText *)stretch)->block);
}

static Block *stretches_join(const GArray *stretches)
{
    const RowText *all = (const RowText *)stretches->data;
    if (stretches->len == 1)
        return block_slice(all->block, all->first, all->rows);
    size_t rows = 0;
    for (size_t i = 0; i < stretches->len; i++)
        rows += all[i].rows;
    Block *joined = block_new(all->block->count, rows);
    for (size_t i = 0; i < stretches->len; i++)
        block_append(joined, all[i].block, all[i].first, all[i].rows);
    return joined;
}

static Block *block_put_in_order(PartJob *job, const Block *block)
{
    const Batch *batch = job->batch;
    if (batch->edits || (!block->ordinals && block_is_ascending(batch->schema, block)))
        return block_ref(block);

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
    g_autoptr(Block) joined = stretches_join(job->stretches);
    g_array_set_size(job->stretches, 0);
    g_autoptr(Block) sorted = block_put_in_order(job, joined);
    parts_add(job->parts, job->batch->schema, sorted, job->batch->spill, &job->error);
}

static void part_job_free(void *data)
{
    PartJob *job = data;
    g_array_unref(job->stretches);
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

static void batch_submit(Batch *batch)
{
    if (!batch->pending)
        return;
    PartJob job = {
        .batch = batch, .stretches = g_steal_pointer(&batch->pending), .parts = parts_new()};
    job_queue_push(batch->queue, g_memdup2(&job, sizeof job));
    batch->pending_fill = 0;
}

static void batch_hold(Batch *batch, const Block *block, size_t first, size_t rows)
{
    if (!rows)
        return;
    if (!batch->pending) {
        batch->pending = g_array_new(false, false, sizeof(RowText));
        g_array_set_clear_func(batch->pending, row_text_clear);
    }
    RowText stretch = {block_ref(block), first, rows};
    g_array_append_val(batch->pending, stretch);
}

/*
 * How many rows at the start of @block share the time of the last pending row. They go with that
 * row: panel data is often in order of time alone, and its parts would otherwise all overlap.
 */
static size_t batch_count_stragglers(const Batch *batch, const Block *block)
{
    const RowText *last = &g_array_index(batch->pending, RowText, batch->pending->len - 1);
    int64_t time = last->block->times[last->first + last->rows - 1];
    size_t most = block_row_limit(block->count) / 4, rows = 0;
    while (rows < block->rows && rows <= most && block->times[rows] == time)
        rows++;
    return rows <= most ? rows : 0;
}

bool batch_add(Batch *batch, const Block *block, GError **error)
{
    size_t stragglers = 0;
    double fill = chunk_fill(batch->schema, (int64_t)block->rows, (int64_t)block_text_bytes(block));

    if (batch->pending && batch->pending_fill + fill > 1) {
        stragglers = batch_count_stragglers(batch, block);
        batch_hold(batch, block, 0, stragglers);
        batch_submit(batch);
    }
    batch_hold(batch, block, stragglers, block->rows - stragglers);
    batch->pending_fill += fill;
    return job_queue_drain(batch->queue, false, batch_take_in, batch, error);
}

bool batch_finish(Batch *batch, GError **error)
{
    batch_submit(batch);
    if (!job_queue_drain(batch->queue, true, batch_take_in, batch, error) ||
        (!batch->edits && !runs_merge(batch, error)))
        return false;
    for (size_t i = 0; i < batch->parts->len; i++)
        batch->rows += ((Part *)batch->parts->pdata[i])->layer.rows;
    return true;
}

Source *batch_replay(const Batch *batch, const Schema *view)
{
    g_autoptr(GPtrArray) segments = segments_new();
    for (size_t i = 0; i < batch->parts->len; i++)
        g_ptr_array_add(segments, part_to_segment(batch->parts->pdata[i], NULL));
    return cursor_over(NULL, segments, INTERVAL_ALL, view);
}
