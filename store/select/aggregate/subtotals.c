/*
 * Partials are appended to one block, which is reduced whenever it has doubled. If that leaves it
 * large, because the period has very many series, it is spilled as a sorted run. Runs are merged
 * a few at a time, and always with their neighbours, which keeps "first" and "last" right.
 */
#include "store/select/aggregate/subtotals.h"

#include "store/base/spill.h"
#include "store/chunk/chunk.h"
#include "store/table/key.h"

enum {
    GROWTH_BYTES = 1 << 20,
    RUN_BYTES = 4 << 20,
    CHUNK_BYTES = 256 << 10,
    FAN_IN = 8,
};

/* Holds each series once, in order. */
typedef struct {
    unsigned level; /* how many merges it has been through */
    GArray *chunks; /* of Spilled */
    size_t chunks_read;
    Block *block;
    size_t row;
} Run;

struct Subtotals {
    Source source;
    const Reduction *reduction;
    const char *scratch_directory;
    Block *pending; /* NULL if there is nothing */
    size_t reduced_bytes;
    Block *result;
    size_t result_row;

    /* These are NULL until something is spilled. */
    Spill *spill;
    Schema *stored;
    GPtrArray *runs;
};

static Run *run_new(unsigned level)
{
    Run *run = g_new(Run, 1);
    *run = (Run){.level = level, .chunks = g_array_new(false, false, sizeof(Spilled))};
    return run;
}

static void run_free(void *data)
{
    Run *run = data;
    g_array_unref(run->chunks);
    block_unref(run->block);
    g_free(run);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

static bool run_append(Subtotals *totals, Run *run, const Block *block, GError **error)
{
    size_t step = CLAMP(block->rows * CHUNK_BYTES / block_memory_bytes(block), 1, BLOCK_ROWS);
    for (size_t first = 0; first < block->rows; first += step) {
        g_autoptr(Block) slice = block_slice(block, first, MIN(step, block->rows - first));
        g_autoptr(GBytes) chunk = chunk_encode(totals->stored, slice);
        Spilled spilled;
        if (!spill_put(totals->spill, chunk, &spilled, error))
            return false;
        g_array_append_val(run->chunks, spilled);
    }
    return true;
}

/* Leaves it without a block only at its end. */
static bool run_fill(Subtotals *totals, Run *run, GError **error)
{
    if (run->block && run->row < run->block->rows)
        return true;
    g_clear_pointer(&run->block, block_unref);
    if (run->chunks_read == run->chunks->len)
        return true;

    const Spilled *spilled = &g_array_index(run->chunks, Spilled, run->chunks_read++);
    g_autoptr(GBytes) chunk = spill_get(totals->spill, spilled, error);
    run->block = chunk ? chunk_decode(chunk, totals->stored, NULL, error) : NULL;
    run->row = 0;
    return run->block;
}

/* Moves its rows up to the last series of @frontier into @taken. */
static void run_take(const Subtotals *totals, Run *run, const Block *frontier, Block *taken)
{
    size_t first = run->row;
    while (run->row < run->block->rows && row_compare_series(totals->stored, run->block, run->row,
                                                             frontier, frontier->rows - 1) <= 0)
        run->row++;
    block_append(taken, run->block, first, run->row - first);
}

/* Reduces the next series that the runs from @first on have all been read past. NULL at the end. */
static bool merge_some(Subtotals *totals, size_t first, Stage stage, Block **merged, GError **error)
{
    Run **runs = (Run **)totals->runs->pdata;
    const Block *frontier = NULL;
    for (size_t i = first; i < totals->runs->len; i++) {
        if (!run_fill(totals, runs[i], error))
            return false;
        const Block *block = runs[i]->block;
        if (block && (!frontier || row_compare_series(totals->stored, block, block->rows - 1,
                                                      frontier, frontier->rows - 1) < 0))
            frontier = block;
    }
    *merged = NULL;
    if (!frontier)
        return true;

    g_autoptr(Block) taken = block_new(frontier->count, frontier->rows);
    for (size_t i = first; i < totals->runs->len; i++)
        if (runs[i]->block)
            run_take(totals, runs[i], frontier, taken);
    *merged = reduce_rows(totals->reduction, stage, taken, 0, taken->rows);
    return true;
}

/* Puts one run in place of those from @first on. */
static bool merge_runs(Subtotals *totals, size_t first, GError **error)
{
    g_autoptr(Run) run = run_new(((Run *)totals->runs->pdata[first])->level + 1);
    for (;;) {
        g_autoptr(Block) merged = NULL;
        if (!merge_some(totals, first, PARTIALS_TO_PARTIALS, &merged, error))
            return false;
        if (!merged)
            break;
        if (!run_append(totals, run, merged, error))
            return false;
    }
    g_ptr_array_set_size(totals->runs, (int)first);
    g_ptr_array_add(totals->runs, g_steal_pointer(&run));
    return true;
}

static void begin_spilling(Subtotals *totals)
{
    totals->spill = spill_new(totals->scratch_directory);
    totals->runs = g_ptr_array_new_with_free_func(run_free);
    totals->stored = schema_copy(totals->reduction->result);
    while (totals->stored->count < totals->reduction->partial_columns)
        schema_add(totals->stored, &(Column){.name = "count", .type = TYPE_NUMBER});
    for (size_t i = 0; i < totals->stored->count; i++)
        totals->stored->columns[i].id = (uint32_t)i + 1;
}

static bool last_runs_are_alike(const GPtrArray *runs)
{
    Run *const *end = (Run **)runs->pdata + runs->len;
    return runs->len >= FAN_IN && end[-FAN_IN]->level == end[-1]->level;
}

/* What is pending has just been reduced. */
static bool spill_pending(Subtotals *totals, GError **error)
{
    if (!totals->spill)
        begin_spilling(totals);
    g_autoptr(Block) block = g_steal_pointer(&totals->pending);
    totals->reduced_bytes = 0;
    Run *run = run_new(0);
    g_ptr_array_add(totals->runs, run);
    bool going = run_append(totals, run, block, error);
    while (going && last_runs_are_alike(totals->runs))
        going = merge_runs(totals, totals->runs->len - FAN_IN, error);
    return going;
}

static void reduce_pending(Subtotals *totals, Stage stage, Block **reduced)
{
    g_autoptr(Block) block = g_steal_pointer(&totals->pending);
    *reduced = reduce_rows(totals->reduction, stage, block, 0, block->rows);
}

bool subtotals_add(Subtotals *totals, const Block *block, GError **error)
{
    if (!totals->pending)
        totals->pending = block_new(block->count, 2 * block->rows);
    block_append(totals->pending, block, 0, block->rows);
    if (block_memory_bytes(totals->pending) < 3 * totals->reduced_bytes + GROWTH_BYTES)
        return true;

    reduce_pending(totals, PARTIALS_TO_PARTIALS, &totals->pending);
    totals->reduced_bytes = block_memory_bytes(totals->pending);
    return totals->reduced_bytes < RUN_BYTES || totals->pending->rows == 1 ||
           spill_pending(totals, error);
}

/* Leaves no result only at the end. */
static bool next_result(Subtotals *totals, GError **error)
{
    g_clear_pointer(&totals->result, block_unref);
    totals->result_row = 0;
    if (!totals->runs) {
        if (totals->pending)
            reduce_pending(totals, PARTIALS_TO_RESULT, &totals->result);
        return true;
    }
    if (totals->pending) {
        reduce_pending(totals, PARTIALS_TO_PARTIALS, &totals->pending);
        if (!spill_pending(totals, error))
            return false;
    }
    return merge_some(totals, 0, PARTIALS_TO_RESULT, &totals->result, error);
}

static bool subtotals_next(Source *source, Block **block, GError **error)
{
    Subtotals *totals = (Subtotals *)source;
    if ((!totals->result || totals->result_row == totals->result->rows) &&
        !next_result(totals, error))
        return false;
    if (!totals->result)
        return true;

    size_t rows = totals->result->rows - totals->result_row;
    *block = block_slice(totals->result, totals->result_row,
                         MIN(rows, block_row_limit(totals->result->count)));
    totals->result_row += (*block)->rows;
    return true;
}

static void subtotals_free(Source *source)
{
    Subtotals *totals = (Subtotals *)source;
    block_unref(totals->pending);
    block_unref(totals->result);
    g_clear_pointer(&totals->runs, g_ptr_array_unref);
    g_clear_pointer(&totals->spill, spill_free);
    schema_unref(totals->stored);
    g_free(totals);
}

Subtotals *subtotals_new(const Reduction *reduction, const char *scratch_directory)
{
    Subtotals *totals = g_new(Subtotals, 1);
    *totals = (Subtotals){
        .source = {.schema = schema_ref(reduction->result),
                   .next = subtotals_next,
                   .free = subtotals_free},
        .reduction = reduction,
        .scratch_directory = scratch_directory,
    };
    return totals;
}

Source *subtotals_source(Subtotals *totals)
{
    return &totals->source;
}
