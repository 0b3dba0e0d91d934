#include "store/change/batch/runs.h"

#include "store/base/budget.h"
#include "store/base/progress.h"

enum {
    MERGE_BYTES = 64 << 20,
    FAN_IN_MIN = 3
};

/* A part, and its place in the input, which orders rows with one key. */
typedef struct {
    Part *part;
    size_t order;
} Placed;

/* A part as it is decoded, and then as it is read row by row. */
typedef struct {
    const Schema *schema;
    Placed placed;
    Block *block;
    GError *error;
    size_t row;
    double row_fill;
    size_t slot, slot_output; /* its place among the blocks of that output */
} Run;

typedef struct {
    int64_t time;
    Run *run;
} HeapEntry;

typedef struct {
    const Batch *batch;
    GPtrArray *blocks;
    Picked picked;
    Cutting cutting;
    GPtrArray *parts;
    GError *error;
} OutputJob;

/* A part joins the heap only when the one before it, by first key, has begun. */
typedef struct {
    Batch *batch;
    const GArray *waiting; /* of Placed, by first key */
    size_t next;
    JobQueue *reads, *writes;
    HeapEntry *heap;
    size_t heap_size;
    Deduplicator deduplicator;
    GPtrArray *blocks; /* those that the picks so far are from */
    size_t outputs;
    double fill;
    Cutting cutting;
    GPtrArray *merged;
} Merger;

static void run_read(void *data)
{
    Run *run = data;
    run->block = part_read(run->placed.part, run->schema, true, &run->error);
}

static void run_free(void *data)
{
    Run *run = data;
    block_unref(run->block);
    g_clear_error(&run->error);
    g_free(run);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

static void output_job_run(void *data)
{
    OutputJob *job = data;
    g_autoptr(Block) block =
        picked_gather(&job->picked, (const Block *const *)job->blocks->pdata, job->blocks->len);
    g_ptr_array_set_size(job->blocks, 0);
    parts_add(job->parts, job->batch->schema, block, job->cutting, job->batch->spill, &job->error);
}

static void output_job_free(void *data)
{
    OutputJob *job = data;
    g_ptr_array_unref(job->blocks);
    picked_clear(&job->picked);
    g_clear_pointer(&job->parts, g_ptr_array_unref);
    g_clear_error(&job->error);
    g_free(job);
}

static void merger_clear(Merger *merger)
{
    job_queue_free(merger->reads);
    job_queue_free(merger->writes);
    for (size_t i = 0; i < merger->heap_size; i++)
        run_free(merger->heap[i].run);
    g_free(merger->heap);
    deduplicator_clear(&merger->deduplicator);
    g_ptr_array_unref(merger->blocks);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Merger, merger_clear)

static inline bool entry_precedes(HeapEntry a, HeapEntry b)
{
    if (G_LIKELY(a.time != b.time))
        return a.time < b.time;
    int order =
        row_compare_series(a.run->schema, a.run->block, a.run->row, b.run->block, b.run->row);
    return order ? order < 0 : a.run->placed.order < b.run->placed.order;
}

static void heap_rise(HeapEntry *heap, size_t at, HeapEntry entry)
{
    for (; at && entry_precedes(entry, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = entry;
}

static void heap_replace_top(HeapEntry *heap, size_t size, HeapEntry entry)
{
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < size; at = child) {
        child += child + 1 < size && entry_precedes(heap[child + 1], heap[child]);
        if (entry_precedes(entry, heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = entry;
}

static bool merger_admit(Merger *merger, GError **error)
{
    const Schema *schema = merger->batch->schema;
    while (merger->next < merger->waiting->len && !job_queue_is_full(merger->reads)) {
        Run run = {.schema = schema,
                   .placed = g_array_index(merger->waiting, Placed, merger->next++)};
        job_queue_push(merger->reads, g_memdup2(&run, sizeof run));
    }
    g_autoptr(Run) run = job_queue_pop(merger->reads);
    if (!run || !error_pass(error, &run->error))
        return !run;

    const Part *part = run->placed.part;
    double fill = chunk_fill(schema, part->rows, part->cell_bytes);
    if (merger->cutting == CUT_WINDOWS)
        fill = window_fill(schema, fill, part->memory_bytes);
    run->row_fill = fill / (double)part->rows;
    HeapEntry entry = {run->block->times[0], g_steal_pointer(&run)};
    heap_rise(merger->heap, merger->heap_size++, entry);
    return true;
}

static bool output_take(void *done, void *data, GError **error)
{
    OutputJob *job = done;
    Merger *merger = data;
    if (!error_pass(error, &job->error))
        return false;
    g_ptr_array_extend_and_steal(merger->merged, g_steal_pointer(&job->parts));
    return true;
}

static bool merger_output(Merger *merger, bool last, GError **error)
{
    OutputJob next = {merger->batch,   merger->blocks, deduplicator_take(&merger->deduplicator),
                      merger->cutting, parts_new(),    NULL};
    job_queue_push(merger->writes, g_memdup2(&next, sizeof next));
    merger->blocks = blocks_new();
    merger->fill = 0;
    progress_report("Sorting", (int64_t)merger->outputs++, merger->waiting->len);
    return job_queue_drain(merger->writes, last, output_take, merger, error);
}

/*
 * Rows with one key stay in one part, unless they are many and all are kept. So do the series of
 * one time, if they are few beside a window.
 */
static bool merger_is_due(const Merger *merger, const Run *run)
{
    if (merger->fill + run->row_fill <= 1 || !merger->deduplicator.picks)
        return false;
    const Deduplicator *picked = &merger->deduplicator;
    if (merger->cutting == CUT_WINDOWS && merger->fill < 1.1 && run->schema->time_name &&
        picked->last_block->times[picked->last_row] == run->block->times[run->row])
        return false;
    return !deduplicator_repeats(&merger->deduplicator, run->block, run->row) ||
           (merger->fill > 1.2 && merger->deduplicator.ordinal);
}

static bool merger_step(Merger *merger, GError **error)
{
    Run *run = merger->heap[0].run;
    if (merger_is_due(merger, run) && !merger_output(merger, false, error))
        return false;
    if (run->slot_output != merger->outputs) {
        run->slot_output = merger->outputs;
        run->slot = merger->blocks->len;
        g_ptr_array_add(merger->blocks, block_ref(run->block));
    }
    deduplicator_add(&merger->deduplicator, run->block, (Pick){run->slot, run->row},
                     run->block != merger->deduplicator.last_block);
    merger->fill += run->row_fill;

    bool began = run->row++ == 0;
    if (run->row < run->block->rows) {
        heap_replace_top(merger->heap, merger->heap_size,
                         (HeapEntry){run->block->times[run->row], run});
    } else {
        merger->heap_size--;
        heap_replace_top(merger->heap, merger->heap_size, merger->heap[merger->heap_size]);
        run_free(run);
    }
    return !began || merger_admit(merger, error);
}

static int placed_compare_keys(const void *a, const void *b)
{
    return g_bytes_compare(((const Placed *)a)->part->first_group,
                           ((const Placed *)b)->part->first_group);
}

static int placed_compare_order(const void *a_data, const void *b_data)
{
    const Placed *a = a_data, *b = b_data;
    return (a->order > b->order) - (a->order < b->order);
}

/* The parts from @first to @end by first key, and then by their place. */
static GArray *parts_place(const GPtrArray *parts, size_t first, size_t end)
{
    GArray *placed = g_array_sized_new(false, false, sizeof(Placed), end - first);
    for (size_t i = first; i < end; i++)
        g_array_append_vals(placed, &(Placed){parts->pdata[i], i}, 1);
    g_array_sort(placed, placed_compare_keys);
    return placed;
}

static bool group_merge(Batch *batch, const GPtrArray *parts, size_t first, size_t end,
                        GPtrArray *merged, GError **error)
{
    g_autoptr(GArray) waiting = parts_place(parts, first, end);
    g_auto(Merger) merger = {
        .batch = batch,
        .waiting = waiting,
        .reads = job_queue_new(run_read, run_free),
        .writes = job_queue_new(output_job_run, output_job_free),
        .heap = g_new(HeapEntry, waiting->len),
        .deduplicator = {.schema = batch->schema,
                         .policy = batch->policy,
                         .repeats = &batch->repeats},
        .blocks = blocks_new(),
        .outputs = 1,
        .cutting = merged == batch->parts ? CUT_WINDOWS : CUT_BY_KEY,
        .merged = merged,
    };
    bool going = merger_admit(&merger, error);
    while (going && merger.heap_size)
        going = merger_step(&merger, error);
    return going && merger_output(&merger, true, error);
}

static int key_compare(const void *a, const void *b)
{
    return g_bytes_compare(*(GBytes *const *)a, *(GBytes *const *)b);
}

/* The most parts that overlap at any one key, which a merge must hold at once. */
static size_t parts_depth(const GPtrArray *parts)
{
    g_autoptr(GArray) placed = parts_place(parts, 0, parts->len);
    g_autoptr(GPtrArray) ends = g_ptr_array_sized_new(parts->len);
    for (size_t i = 0; i < parts->len; i++)
        g_ptr_array_add(ends, ((Part *)parts->pdata[i])->last_group);
    g_ptr_array_sort(ends, key_compare);

    size_t depth = 0;
    for (size_t i = 0, ended = 0; i < parts->len; i++) {
        GBytes *start = g_array_index(placed, Placed, i).part->first_group;
        while (ended < i && g_bytes_compare(ends->pdata[ended], start) <= 0)
            ended++;
        depth = MAX(depth, i + 1 - ended);
    }
    return depth;
}

/* Where the group that starts at @first has as many ascending chains of parts as can be merged. */
static size_t group_end(const GPtrArray *parts, size_t first, size_t fan_in)
{
    size_t end = first + 1;
    for (size_t chains = 1; end < parts->len; end++) {
        const Part *before = parts->pdata[end - 1], *part = parts->pdata[end];
        chains += g_bytes_compare(before->last_group, part->first_group) > 0;
        if (chains > fan_in)
            break;
    }
    return end;
}

/* Takes @overlapping, which is in the order of the input. */
static bool cluster_merge(Batch *batch, GPtrArray *overlapping, size_t memory_bytes, GError **error)
{
    g_autoptr(GPtrArray) parts = overlapping;
    size_t part_bytes = 1;
    for (size_t i = 0; i < parts->len; i++)
        part_bytes = MAX(part_bytes, ((Part *)parts->pdata[i])->memory_bytes);
    /* Output in flight still holds the parts before those in the heap. */
    size_t fan_in = MAX(memory_bytes / 2 / part_bytes, FAN_IN_MIN);

    while (parts_depth(parts) > fan_in) {
        g_autoptr(GPtrArray) fewer = parts_new();
        for (size_t first = 0, end; first < parts->len; first = end) {
            end = group_end(parts, first, fan_in);
            if (!group_merge(batch, parts, first, end, fewer, error))
                return false;
        }
        g_ptr_array_unref(parts);
        parts = g_steal_pointer(&fewer);
    }
    return group_merge(batch, parts, 0, parts->len, batch->parts, error);
}

/* Moves the parts that overlap, one by one, the one at @first of @placed out of @parts. */
static GPtrArray *cluster_take(GPtrArray *parts, GArray *placed, size_t first)
{
    Placed *members = &g_array_index(placed, Placed, first);
    GBytes *reach = members[0].part->last_group;
    size_t count = 1;
    for (; first + count < placed->len; count++) {
        const Part *part = members[count].part;
        if (g_bytes_compare(part->first_group, reach) > 0)
            break;
        if (g_bytes_compare(part->last_group, reach) > 0)
            reach = part->last_group;
    }
    qsort(members, count, sizeof *members, placed_compare_order);

    GPtrArray *cluster = parts_new();
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(cluster, g_steal_pointer(&parts->pdata[members[i].order]));
    return cluster;
}

bool runs_merge(Batch *batch, GError **error)
{
    g_autoptr(GPtrArray) parts = batch->parts;
    g_autoptr(GArray) placed = parts_place(parts, 0, parts->len);
    batch->parts = parts_new();

    size_t memory_bytes = MERGE_BYTES;
    while (memory_bytes && !budget_take(memory_bytes))
        memory_bytes /= 2;
    bool going = true;
    for (size_t first = 0; going && first < placed->len;) {
        GPtrArray *cluster = cluster_take(parts, placed, first);
        first += cluster->len;
        if (cluster->len == 1)
            g_ptr_array_extend_and_steal(batch->parts, cluster);
        else
            going = cluster_merge(batch, cluster, memory_bytes, error);
    }
    budget_return(memory_bytes);
    return going;
}
