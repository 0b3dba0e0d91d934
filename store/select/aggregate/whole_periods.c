#include "store/select/aggregate/whole_periods.h"

#include "store/base/workers.h"
#include "store/table/assemble.h"

/* Jobs are started only while those that wait have fewer cells than this. */
enum {
    AHEAD_CELLS = 16 * BLOCK_CELLS
};

typedef struct {
    Source source;
    Source *input;
    PeriodWork work;
    Block *block; /* the input's latest */
    size_t row;   /* the first of it that no job has */
    bool ended;
    JobQueue *queue;
    size_t cells_ahead;
} WholePeriods;

typedef struct {
    const PeriodWork *work;
    GArray *ranges; /* of RowRange, each with a reference to its block */
    size_t rows, periods;
    Block *result;
    GError *error;
} PeriodJob;

static void range_clear(void *range)
{
    block_unref((Block *)((RowRange *)range)->block);
}

static void job_run(void *data)
{
    PeriodJob *job = data;
    g_autoptr(Block) rows = ranges_join((const RowRange *)job->ranges->data, job->ranges->len);
    g_array_set_size(job->ranges, 0);
    job->result = job->work->apply(rows, job->work->data, &job->error);
}

static void job_free(void *data)
{
    PeriodJob *job = data;
    g_array_unref(job->ranges);
    block_unref(job->result);
    g_clear_error(&job->error);
    g_free(job);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PeriodJob, job_free)

static void job_take_rows(PeriodJob *job, WholePeriods *whole, size_t end)
{
    RowRange *last =
        job->ranges->len ? &g_array_index(job->ranges, RowRange, job->ranges->len - 1) : NULL;
    if (last && last->block == whole->block)
        last->end = end;
    else
        g_array_append_vals(job->ranges, &(RowRange){block_ref(whole->block), whole->row, end}, 1);
    job->rows += end - whole->row;
    whole->row = end;
}

/* Afterwards there is a row to take, unless the input has ended. */
static bool await_rows(WholePeriods *whole, GError **error)
{
    if (whole->ended || (whole->block && whole->row < whole->block->rows))
        return true;
    g_clear_pointer(&whole->block, block_unref);
    whole->row = 0;
    bool read = source_next(whole->input, &whole->block, error);
    whole->ended = !whole->block;
    return read;
}

static size_t cells_of(const WholePeriods *whole, size_t rows)
{
    return rows * (whole->input->schema->count + 1);
}

static bool take_period(WholePeriods *whole, PeriodJob *job, GError **error)
{
    int64_t start = whole->block->times[whole->row], stop = start + 1;
    if (period_is_set(whole->work.period))
        period_around(whole->work.period, &whole->input->schema->time, start, &start, &stop);
    job->periods++;
    size_t earlier = job->rows;
    do {
        job_take_rows(job, whole, MAX(whole->row + 1, block_find_time(whole->block, stop)));
        if (cells_of(whole, job->rows - earlier) > LIMIT_PERIOD_CELLS)
            return fail(
                error, ERROR_REFUSED,
                "%s: one %s has more than %d million cells; select fewer columns or series%s",
                whole->work.name, period_is_set(whole->work.period) ? "period" : "time",
                LIMIT_PERIOD_CELLS / 1000000,
                period_is_set(whole->work.period) ? ", or a shorter period" : "");
        if (!await_rows(whole, error))
            return false;
    } while (!whole->ended && whole->block->times[whole->row] < stop);
    return true;
}

static bool start_job(WholePeriods *whole, GError **error)
{
    g_autoptr(PeriodJob) job = g_new0(PeriodJob, 1);
    job->work = &whole->work;
    job->ranges = g_array_new(false, false, sizeof(RowRange));
    g_array_set_clear_func(job->ranges, range_clear);
    size_t rows = block_row_limit(whole->input->schema->count);
    size_t periods = block_row_limit(whole->source.schema->count);
    while (!whole->ended && job->rows < rows && job->periods < periods)
        if (!take_period(whole, job, error))
            return false;
    whole->cells_ahead += cells_of(whole, job->rows);
    job_queue_push(whole->queue, g_steal_pointer(&job));
    return true;
}

static bool whole_next(Source *source, Block **block, GError **error)
{
    WholePeriods *whole = (WholePeriods *)source;
    if (!await_rows(whole, error))
        return false;
    while (!whole->ended && !job_queue_is_full(whole->queue) && whole->cells_ahead < AHEAD_CELLS)
        if (!start_job(whole, error))
            return false;
    g_autoptr(PeriodJob) job = job_queue_pop(whole->queue);
    if (!job)
        return true;
    whole->cells_ahead -= cells_of(whole, job->rows);
    *block = g_steal_pointer(&job->result);
    return error_pass(error, &job->error);
}

static void whole_free(Source *source)
{
    WholePeriods *whole = (WholePeriods *)source;
    job_queue_free(whole->queue);
    block_unref(whole->block);
    source_free(whole->input);
    whole->work.free(whole->work.data);
    g_free(whole);
}

Source *whole_periods_open(Source *input, PeriodWork work)
{
    WholePeriods *whole = g_new(WholePeriods, 1);
    *whole = (WholePeriods){
        .source = {.schema = schema_ref(work.result), .next = whole_next, .free = whole_free},
        .input = input,
        .work = work,
        .queue = job_queue_new(job_run, job_free),
    };
    return &whole->source;
}
