/*
 * Each block is reduced by a job. The periods inside it are done with that. Its first and last may
 * go on in its neighbours, so they are reduced to partials, which are joined here in order.
 */
#include "store/select/aggregate/aggregate.h"

#include "store/select/aggregate/subtotals.h"
#include "store/select/aggregate/whole_periods.h"
#include "store/table/source_map.h"

typedef struct {
    Block *first, *inner, *last; /* each may be NULL */
} Reduced;

typedef struct {
    Source source;
    Source *input;
    Reduction *reduction;
    Stage to_partials, to_result; /* from what the input gives */
    const char *scratch_directory;
    SourceMap *reduced;
    Subtotals *open; /* the latest period so far */
    int64_t open_time;
    GQueue results; /* of Source, for the periods before it */
} Aggregator;

static void *reduce_block(const Block *block, const void *data, G_GNUC_UNUSED GError **error)
{
    const Aggregator *aggregator = data;
    const Reduction *reduction = aggregator->reduction;
    Reduced *reduced = g_new0(Reduced, 1);
    const TimeFormat *format = &reduction->rows->time;
    int64_t first_end, last_start, unused;
    period_around(reduction->period, format, block->times[0], &unused, &first_end);
    period_around(reduction->period, format, block->times[block->rows - 1], &last_start, &unused);

    size_t inner = block_find_time(block, first_end);
    size_t last = MAX(inner, block_find_time(block, last_start));
    reduced->first = reduce_rows(reduction, aggregator->to_partials, block, 0, inner);
    if (inner < last)
        reduced->inner = reduce_rows(reduction, aggregator->to_result, block, inner, last);
    if (last < block->rows)
        reduced->last = reduce_rows(reduction, aggregator->to_partials, block, last, block->rows);
    return reduced;
}

static void reduced_free(void *data)
{
    Reduced *reduced = data;
    block_unref(reduced->first);
    block_unref(reduced->inner);
    block_unref(reduced->last);
    g_free(reduced);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reduced, reduced_free)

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
        aggregator->open = subtotals_new(aggregator->reduction, aggregator->scratch_directory);
    aggregator->open_time = partial->times[0];
    return subtotals_add(aggregator->open, partial, error);
}

static bool take_reduced(Aggregator *aggregator, const Reduced *reduced, GError **error)
{
    if (reduced->first && !add_partial(aggregator, reduced->first, error))
        return false;
    if (reduced->inner) {
        close_period(aggregator);
        g_queue_push_tail(&aggregator->results,
                          source_of_blocks(aggregator->source.schema, &reduced->inner, 1));
    }
    return !reduced->last || add_partial(aggregator, reduced->last, error);
}

/* Leaves no results only at the end. */
static bool await_results(Aggregator *aggregator, GError **error)
{
    while (g_queue_is_empty(&aggregator->results)) {
        void *next;
        if (!source_map_next(aggregator->reduced, &next, error))
            return false;
        g_autoptr(Reduced) reduced = next;
        if (!reduced) {
            close_period(aggregator);
            break;
        }
        if (!take_reduced(aggregator, reduced, error))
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
    source_map_free(aggregator->reduced);
    close_period(aggregator);
    g_queue_clear_full(&aggregator->results, (GDestroyNotify)source_free);
    source_free(aggregator->input);
    reduction_free(aggregator->reduction);
    g_free(aggregator);
}

static Block *reduce_whole(const Block *block, const void *reduction, G_GNUC_UNUSED GError **error)
{
    return reduce_rows(reduction, ROWS_TO_RESULT, block, 0, block->rows);
}

Source *aggregate_open(Source *input, bool of_partials, Reduction *reduction,
                       const char *scratch_directory)
{
    if (reduction->needs_whole_periods)
        return whole_periods_open(input, (PeriodWork){.name = "agg/median/",
                                                      .period = reduction->period,
                                                      .result = reduction->result,
                                                      .apply = reduce_whole,
                                                      .data = reduction,
                                                      .free = (GDestroyNotify)reduction_free});

    Aggregator *aggregator = g_new(Aggregator, 1);
    *aggregator = (Aggregator){
        .source = {.schema = schema_ref(reduction->result),
                   .next = aggregator_next,
                   .free = aggregator_free},
        .input = input,
        .reduction = reduction,
        .to_partials = of_partials ? PARTIALS_TO_PARTIALS : ROWS_TO_PARTIALS,
        .to_result = of_partials ? PARTIALS_TO_RESULT : ROWS_TO_RESULT,
        .scratch_directory = scratch_directory,
        .reduced = source_map(input, reduce_block, aggregator, reduced_free),
    };
    return &aggregator->source;
}
