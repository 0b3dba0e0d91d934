/*
 * Each block is reduced by a job. The periods inside it are done with that. Its first and last may
 * go on in its neighbours, so they are reduced to partials, which are joined here in order.
 */
#include "store/select/aggregate/aggregate.h"

#include "store/base/workers.h"
#include "store/select/aggregate/subtotals.h"

typedef struct {
    const Reduction *reduction;
    DeferredBlock rows;
    Block *first, *inner, *last; /* each may be NULL */
    GError *error;
} Job;

typedef struct {
    Source source;
    Source *input;
    Reduction reduction;
    const char *scratch_directory;
    JobQueue *jobs;
    bool input_ended;
    Subtotals *open; /* the latest period so far */
    int64_t open_time;
    GQueue results; /* of Source, for the periods before it */
} Aggregator;

static void job_run(void *data)
{
    Job *job = data;
    g_autoptr(Block) block = deferred_resolve(&job->rows, &job->error);
    if (!block || !block->rows)
        return;
    const Reduction *reduction = job->reduction;
    const TimeFormat *format = &reduction->schema->time;
    int64_t first_end, last_start, unused;
    period_around(reduction->period, format, block->times[0], &unused, &first_end);
    period_around(reduction->period, format, block->times[block->rows - 1], &last_start, &unused);

    size_t inner = block_find_time(block, first_end);
    size_t last = MAX(inner, block_find_time(block, last_start));
    job->first = reduce_rows(reduction, ROWS_TO_PARTIALS, block, 0, inner);
    if (inner < last)
        job->inner = reduce_rows(reduction, ROWS_TO_RESULT, block, inner, last);
    if (last < block->rows)
        job->last = reduce_rows(reduction, ROWS_TO_PARTIALS, block, last, block->rows);
}

static void job_free(void *data)
{
    Job *job = data;
    deferred_clear(&job->rows);
    g_clear_error(&job->error);
    block_unref(job->first);
    block_unref(job->inner);
    block_unref(job->last);
    g_free(job);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)

static bool start_jobs(Aggregator *aggregator, GError **error)
{
    while (!aggregator->input_ended && !job_queue_is_full(aggregator->jobs)) {
        Job job = {.reduction = &aggregator->reduction};
        if (!source_defer(aggregator->input, &job.rows, error))
            return false;
        aggregator->input_ended = !job.rows.source;
        if (job.rows.source)
            job_queue_push(aggregator->jobs, g_memdup2(&job, sizeof job));
    }
    return true;
}

static void close_period(Aggregator *aggregator)
{
    if (aggregator->open)
        g_queue_push_tail(&aggregator->results,
                          subtotals_source(g_steal_pointer(&aggregator->open)));
}

static bool add_partial(Aggregator *aggregator, const Block *partial, GError **error)
{
    if (partial->times[0] != aggregator->open_time)
        close_period(aggregator);
    if (!aggregator->open)
        aggregator->open = subtotals_new(&aggregator->reduction, aggregator->scratch_directory);
    aggregator->open_time = partial->times[0];
    return subtotals_add(aggregator->open, partial, error);
}

static bool take_job(Aggregator *aggregator, Job *job, GError **error)
{
    if (!error_pass(error, &job->error) ||
        (job->first && !add_partial(aggregator, job->first, error)))
        return false;
    if (job->inner) {
        close_period(aggregator);
        g_queue_push_tail(&aggregator->results,
                          source_of_blocks(aggregator->source.schema, &job->inner, 1));
    }
    return !job->last || add_partial(aggregator, job->last, error);
}

/* Leaves no results only at the end. */
static bool await_results(Aggregator *aggregator, GError **error)
{
    while (g_queue_is_empty(&aggregator->results)) {
        if (!start_jobs(aggregator, error))
            return false;
        g_autoptr(Job) job = job_queue_pop(aggregator->jobs);
        if (!job) {
            close_period(aggregator);
            break;
        }
        if (!take_job(aggregator, job, error))
            return false;
    }
    return true;
}

static bool aggregator_next(Source *source, Block **block, GError **error)
{
    Aggregator *aggregator = (Aggregator *)source;
    for (;;) {
        if (!await_results(aggregator, error))
            return false;
        Source *result = g_queue_peek_head(&aggregator->results);
        if (result && !source_next(result, block, error))
            return false;
        if (!result || *block)
            return true;
        source_free(g_queue_pop_head(&aggregator->results));
    }
}

static void aggregator_free(Source *source)
{
    Aggregator *aggregator = (Aggregator *)source;
    job_queue_free(aggregator->jobs);
    close_period(aggregator);
    g_queue_clear_full(&aggregator->results, (GDestroyNotify)source_free);
    source_free(aggregator->input);
    g_free(aggregator);
}

Source *aggregate_open(Source *input, Period period, Aggregate aggregate,
                       const char *scratch_directory)
{
    Schema *schema = schema_copy(input->schema);
    schema->time.precision = period_precision(period);

    Aggregator *aggregator = g_new(Aggregator, 1);
    *aggregator = (Aggregator){
        .source = {.schema = schema, .next = aggregator_next, .free = aggregator_free},
        .input = input,
        .reduction = {schema, period, aggregate},
        .scratch_directory = scratch_directory,
        .jobs = job_queue_new(job_run, job_free),
    };
    return &aggregator->source;
}
