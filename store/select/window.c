#include "store/select/window.h"

#include "store/base/budget.h"
#include "store/base/cancel.h"
#include "store/base/workers.h"
#include "store/select/snapshot.h"
#include "store/table/cell_print.h"
#include "store/table/interleave.h"

enum {
    PASS_BYTES = 64 << 20,
    PASS_BYTES_FREE = 4 << 20, /* a pass may have this much although the budget is spent */
    SAMPLES_PER_SLICE = 64,
    SLICE_ROWS_PER_BLOCK = 64, /* fewer are slow to fetch, so many segments make for */
    SLICE_BLOCKS_MAX = 4,      /* slices of up to this many blocks */
    JOB_ROWS = BLOCK_ROWS,     /* small segments share a job */
};

/* Those that exist in the process. They share PASS_BYTES, or a few would starve all the others. */
static atomic_size_t live_passes;

Block *segment_read_through(Store *store, const Segment *segment, const Schema *view, size_t piece,
                            Interval times, const SegmentStep *step, GError **error)
{
    bool skips = false, is_whole = piece == ALL_PIECES || segment_piece_count(segment, view) == 1;
    if (is_whole && step && step->screen &&
        !step->screen(step->data, store, segment, &skips, error))
        return NULL;
    if (skips)
        return block_new(0, 0);
    g_autoptr(Block) block = NULL;
    if (step && step->read &&
        !step->read(step->data, store, segment, view, piece, times, &block, error))
        return NULL;
    if (!block)
        block = segment_read_piece(store, segment, view, piece, times, error);
    return block && block->rows && step ? step->apply(step->data, block) : g_steal_pointer(&block);
}

static void pass_clear(void *data)
{
    Pass *pass = data;
    g_clear_pointer(&pass->blocks, g_ptr_array_unref);
    g_array_unref(pass->cuts);
    g_free(pass->cut_rows);
    budget_return(pass->budget_bytes);
    live_passes--;
}

Pass *pass_ref(const Pass *pass)
{
    return g_atomic_rc_box_acquire((Pass *)pass);
}

void pass_unref(Pass *pass)
{
    if (pass)
        g_atomic_rc_box_release_full(pass, pass_clear);
}

static double interval_length(Interval times)
{
    return interval_is_empty(times) ? 0 : (double)((uint64_t)times.to - (uint64_t)times.from);
}

/* What decoding would take, if each segment's rows were spread evenly over its times. */
static double bytes_expected(const WindowReader *reader, Interval times)
{
    const Schema *view = reader->view;
    bool has_text = false;
    for (size_t i = 0; i < view->count; i++)
        has_text |= !type_is_numeric(view->columns[i].type) && !schema_is_key(view, i);

    double bytes = 0, row_bytes = 8 + 9.0 * (double)view->count;
    for (size_t i = 0; i < reader->count; i++) {
        const Segment *segment = reader->segments[i];
        bytes += ((double)segment->rows * row_bytes + (double)(has_text * segment->cell_bytes)) *
                 interval_length(interval_intersect(times, segment->times)) /
                 interval_length(segment->times);
    }
    return bytes;
}

Interval interval_fraction(Interval times, uint64_t divisor, PassSide side)
{
    uint64_t length = ((uint64_t)times.to - (uint64_t)times.from - 1) / divisor + 1;
    if (side == PASS_FROM_END)
        return (Interval){(int64_t)((uint64_t)times.to - length), times.to};
    return (Interval){times.from, (int64_t)((uint64_t)times.from + length)};
}

typedef struct {
    WindowReader reader;
    Interval times;
    GPtrArray *blocks;
    GError *error;
} ReadJob;

static void read_job_run(void *data)
{
    ReadJob *job = data;
    const WindowReader *reader = &job->reader;

    for (size_t i = 0; i < reader->count && !job->error; i++) {
        g_autoptr(Block) block =
            segment_read_through(reader->store, reader->segments[i], reader->view, ALL_PIECES,
                                 job->times, reader->step, &job->error);
        if (block && block->rows)
            g_ptr_array_add(job->blocks, g_steal_pointer(&block));
    }
}

static void read_job_free(void *data)
{
    ReadJob *job = data;
    g_clear_pointer(&job->blocks, g_ptr_array_unref);
    g_clear_error(&job->error);
    g_free(job);
}

typedef struct {
    GPtrArray *blocks;
    size_t bytes;
} DecodedBlocks;

static bool read_job_take(void *done, void *data, GError **error)
{
    ReadJob *job = done;
    DecodedBlocks *decoded = data;
    for (size_t i = 0; i < job->blocks->len; i++)
        decoded->bytes += block_memory_bytes(job->blocks->pdata[i]);
    g_ptr_array_extend_and_steal(decoded->blocks, g_steal_pointer(&job->blocks));
    return error_pass(error, &job->error);
}

/* Leaves the pass without blocks if they take more than @most_bytes. */
static bool pass_decode(Pass *pass, const WindowReader *reader, size_t most_bytes, GError **error)
{
    g_autoptr(GPtrArray) blocks = blocks_new();
    DecodedBlocks decoded = {blocks, 0};
    g_autoptr(JobQueue) queue = job_queue_new(read_job_run, read_job_free);
    for (size_t next = 0; next < reader->count;) {
        ReadJob job = {*reader, pass->times, blocks_new(), NULL};
        job.reader.segments += next;
        job.reader.count = 0;
        for (int64_t rows = 0; next < reader->count && rows < JOB_ROWS / 2; job.reader.count++)
            rows += reader->segments[next++]->rows;

        job_queue_push(queue, g_memdup2(&job, sizeof job));
        if (!job_queue_drain(queue, next == reader->count, read_job_take, &decoded, error))
            return false;
        if (decoded.bytes > most_bytes)
            return true;
    }
    pass->blocks = g_steal_pointer(&blocks);
    pass->memory_bytes = decoded.bytes;
    return true;
}

static int time_compare(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static void pass_cut(Pass *pass, size_t columns)
{
    size_t rows = 0, text_bytes = 0, blocks = pass->blocks ? pass->blocks->len : 0;
    for (size_t i = 0; i < blocks; i++) {
        rows += ((const Block *)pass->blocks->pdata[i])->rows;
        text_bytes += block_text_bytes(pass->blocks->pdata[i]);
    }
    size_t limit = block_row_limit(columns);
    limit = CLAMP(blocks * SLICE_ROWS_PER_BLOCK, limit, SLICE_BLOCKS_MAX * limit);
    g_assert(limit);
    size_t slices = MAX((rows + limit / 2) / limit, (text_bytes + BLOCK_BYTES - 1) / BLOCK_BYTES);

    /* The gaps vary, or blocks of one length would all be sampled at the same few times. */
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(int64_t));
    size_t gap = slices > 1 ? rows / slices / SAMPLES_PER_SLICE + 1 : 0;
    for (size_t i = 0; gap && i < blocks; i++) {
        const Block *block = pass->blocks->pdata[i];
        for (size_t row = (uint32_t)(i * 0x9e3779b9) * gap >> 32; row < block->rows; row += gap)
            g_array_append_val(samples, block->times[row]);
    }
    g_array_sort(samples, time_compare);

    g_array_append_val(pass->cuts, pass->times.from);
    for (size_t i = 1; i < slices && samples->len; i++) {
        int64_t cut = g_array_index(samples, int64_t, samples->len * i / slices);
        if (cut > g_array_index(pass->cuts, int64_t, pass->cuts->len - 1))
            g_array_append_val(pass->cuts, cut);
    }
    g_array_append_val(pass->cuts, pass->times.to);
}

static void pass_find_cut_rows(Pass *pass)
{
    size_t blocks = pass->blocks->len, slices = pass_slice_count(pass);
    pass->cut_rows = g_new0(uint32_t, (slices + 1) * blocks + 1);
    for (size_t i = 0; i < blocks; i++) {
        RowRange left = block_all_rows(pass->blocks->pdata[i]);
        for (size_t cut = 1; cut < slices; cut++) {
            left = range_from(left, g_array_index(pass->cuts, int64_t, cut));
            pass->cut_rows[cut * blocks + i] = left.first;
        }
        pass->cut_rows[slices * blocks + i] = left.end;
    }
}

/* Takes from the budget for a pass that would like @wanted bytes, and returns what it may have. */
static size_t pass_take_budget(Pass *pass, double wanted)
{
    size_t others = live_passes - 1;
    size_t bytes = (size_t)MIN(wanted + 1, (double)PASS_BYTES / (double)MAX(others, 1));
    while (bytes > PASS_BYTES_FREE && !budget_take(bytes))
        bytes /= 2;
    pass->budget_bytes = bytes > PASS_BYTES_FREE ? bytes : 0;
    return MAX(bytes, PASS_BYTES_FREE);
}

static Pass *pass_new(Interval times)
{
    Pass *pass = g_atomic_rc_box_new0(Pass);
    pass->times = times;
    pass->cuts = g_array_new(false, false, sizeof(int64_t));
    live_passes++;
    return pass;
}

Pass *pass_read(const WindowReader *reader, Interval times, PassSide side, GError **error)
{
    g_autoptr(Pass) pass = pass_new(times);
    double expected = bytes_expected(reader, times);
    size_t allowed = pass_take_budget(pass, expected);

    /* Rows may crowd into a short time, so what was expected is checked while they are decoded. */
    pass->times = interval_fraction(times, (uint64_t)(expected / (double)allowed) + 1, side);
    for (;; pass->times = interval_fraction(pass->times, 4, side)) {
        if (!pass_decode(pass, reader, allowed + allowed / 2, error))
            return NULL;
        if (pass->blocks || pass->times.to - 1 == pass->times.from)
            break;
    }
    pass_cut(pass, reader->view->count);
    if (pass->blocks)
        pass_find_cut_rows(pass);
    return g_steal_pointer(&pass);
}

static RowRange pass_range(const Pass *pass, size_t slice, size_t block)
{
    const uint32_t *rows = pass->cut_rows + slice * pass->blocks->len + block;
    return (RowRange){pass->blocks->pdata[block], rows[0], rows[pass->blocks->len]};
}

Block *pass_rows(const Pass *pass, size_t slice)
{
    size_t count = pass->blocks->len;
    g_autofree RowRange *ranges = g_new(RowRange, count);
    for (size_t i = 0; i < count; i++)
        ranges[i] = pass_range(pass, slice, i);
    return ranges_interleave(ranges, count);
}

Block *slice_decode(const WindowReader *reader, Interval times, GError **error)
{
    g_autoptr(Pass) pass = pass_new(times);
    if (!pass_decode(pass, reader, SIZE_MAX, error))
        return NULL;
    return pass->blocks->len ? blocks_interleave(pass->blocks) : block_new(reader->view->count, 0);
}

typedef struct {
    const Pass *pass;
    const Schema *schema;
    size_t first, end; /* of the blocks */
    int64_t sizes[];
} MeasureJob;

static void measure_job_run(void *data)
{
    MeasureJob *job = data;
    for (size_t i = job->first; i < job->end; i++) {
        for (size_t slice = 0; slice < pass_slice_count(job->pass); slice++) {
            RowRange range = pass_range(job->pass, slice, i);
            size_t rows = range.end - range.first;
            job->sizes[slice] += schema_rows_bytes(
                job->schema, (int64_t)rows, block_cell_bytes(range.block, range.first, rows));
        }
    }
}

static bool measure_job_take(void *done, void *data, G_GNUC_UNUSED GError **error)
{
    const MeasureJob *job = done;
    for (size_t slice = 0; slice < pass_slice_count(job->pass); slice++)
        ((int64_t *)data)[slice] += job->sizes[slice];
    return true;
}

int64_t *pass_measure(const Pass *pass, const Schema *schema)
{
    size_t slices = pass_slice_count(pass), blocks = pass->blocks->len;
    int64_t *sizes = g_new0(int64_t, slices);
    g_autoptr(JobQueue) queue = job_queue_new(measure_job_run, g_free);
    for (size_t i = 0; i < slices; i++) {
        MeasureJob *job = g_malloc0(sizeof *job + slices * sizeof *sizes);
        *job = (MeasureJob){pass, schema, blocks * i / slices, blocks * (i + 1) / slices};
        job_queue_push(queue, job);
        job_queue_drain(queue, i + 1 == slices, measure_job_take, sizes, NULL);
    }
    return sizes;
}
