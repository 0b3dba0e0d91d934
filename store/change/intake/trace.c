#include "store/change/intake/trace.h"

#include "store/base/vectorize.h"

Trace *trace_new(const char *name, const Schema *schema)
{
    Trace *trace = g_new(Trace, 1);
    *trace = (Trace){.name = g_strdup(name),
                     .schema = schema_ref(schema),
                     .times = INTERVAL_NONE,
                     .series_sorted = schema->key_count > 0};
    return trace;
}

void trace_free(Trace *trace)
{
    g_free(trace->name);
    schema_unref(trace->schema);
    block_unref(trace->head);
    block_unref(trace->tail);
    file_facts_clear(&trace->file);
    g_free(trace);
}

int series_compare_naturally(const Schema *schema, const Block *a, size_t a_row, const Block *b,
                             size_t b_row)
{
    int order = 0;
    for (size_t key = 0; !order && key < schema->key_count; key++) {
        g_autofree char *first = cell_dup(vector_get(&a->columns[schema->keys[key]], a_row));
        g_autofree char *second = cell_dup(vector_get(&b->columns[schema->keys[key]], b_row));
        order = strverscmp(first, second);
    }
    return order;
}

/* The time starts over where it steps against its usual direction. */
static void follow_series(Trace *trace, const Block *block)
{
    bool rising = trace->rises > trace->falls;
    for (size_t row = 0; row < block->rows && trace->series_sorted; row++) {
        const Block *above = row ? block : trace->tail;
        size_t at = above ? (row ?: above->rows) - 1 : 0;
        if (above && block->times[row] != above->times[at] &&
            (block->times[row] > above->times[at]) != rising)
            trace->series_sorted =
                series_compare_naturally(trace->schema, above, at, block, row) < 0;
    }
}

static VECTORIZED void follow_times(Trace *trace, const int64_t *times, size_t rows)
{
    int64_t rises = 0, falls = 0, least = times[0], most = times[0];
    for (size_t row = 1; row < rows; row++) {
        rises += times[row] > times[row - 1];
        falls += times[row] < times[row - 1];
        least = MIN(least, times[row]);
        most = MAX(most, times[row]);
    }
    trace->rises += rises;
    trace->falls += falls;
    trace->times = interval_join(trace->times, (Interval){least, most + 1});
}

/* The last @rows rows of @earlier, which may be NULL, and @block together. */
static Block *blocks_last_rows(const Block *earlier, const Block *block, size_t rows)
{
    size_t own = MIN(block->rows, rows), others = earlier ? MIN(earlier->rows, rows - own) : 0;
    Block *last = block_new(block->count, others + own);
    if (others)
        block_append(last, earlier, earlier->rows - others, others);
    block_append(last, block, block->rows - own, own);
    return last;
}

void trace_add(Trace *trace, const Block *block)
{
    g_autoptr(Block) earlier = trace->tail;
    if (earlier)
        follow_times(trace, (int64_t[]){earlier->times[earlier->rows - 1], block->times[0]}, 2);
    else
        trace->head = block_slice(block, 0, MIN(block->rows, TRACE_HEAD_ROWS));
    follow_times(trace, block->times, block->rows);
    if (trace->rises && trace->falls)
        follow_series(trace, block);
    trace->rows += (int64_t)block->rows;
    trace->tail = block->rows >= TRACE_TAIL_ROWS
                      ? block_ref(block)
                      : blocks_last_rows(earlier, block, TRACE_TAIL_ROWS);
}

void trace_finish(Trace *trace, Source *source)
{
    trace->file = source->file;
    source->file = (FileFacts){0};
    g_autoptr(Block) tail = trace->tail;
    if (tail)
        trace->tail = blocks_last_rows(NULL, tail, trace->file.unfinished ? TRACE_TAIL_ROWS : 1);
}
