#include "store/change/intake/sent_input.h"

#include "store/base/vectorize.h"
#include "store/select/aggregate/series.h"

SentInput *sent_input_new(const char *name, const Schema *schema)
{
    SentInput *input = g_new(SentInput, 1);
    *input = (SentInput){.name = g_strdup(name),
                         .schema = schema_ref(schema),
                         .times = INTERVAL_NONE,
                         .series_sorted = schema->key_count > 0};
    return input;
}

void sent_input_free(SentInput *input)
{
    g_free(input->name);
    schema_unref(input->schema);
    schema_unref(input->read);
    block_unref(input->head);
    block_unref(input->tail);
    file_facts_clear(&input->file);
    g_free(input);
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
static void follow_series(SentInput *input, const Block *block)
{
    bool rising = input->rises > input->falls;
    for (size_t row = 0; row < block->rows && input->series_sorted; row++) {
        const Block *above = row ? block : input->tail;
        size_t at = above ? (row ?: above->rows) - 1 : 0;
        if (above && block->times[row] != above->times[at] &&
            (block->times[row] > above->times[at]) != rising)
            input->series_sorted =
                series_compare_naturally(input->schema, above, at, block, row) < 0;
    }
}

static VECTORIZED void follow_times(SentInput *input, const int64_t *times, size_t rows)
{
    int64_t rises = 0, falls = 0, least = times[0], most = times[0];
    for (size_t row = 1; row < rows; row++) {
        rises += times[row] > times[row - 1];
        falls += times[row] < times[row - 1];
        least = MIN(least, times[row]);
        most = MAX(most, times[row]);
    }
    input->rises += rises;
    input->falls += falls;
    input->times = interval_join(input->times, (Interval){least, most + 1});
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

void sent_input_add(SentInput *input, const Block *block)
{
    g_autoptr(Block) earlier = input->tail;
    if (earlier)
        follow_times(input, (int64_t[]){earlier->times[earlier->rows - 1], block->times[0]}, 2);
    else
        input->head = block_slice(block, 0, MIN(block->rows, INPUT_HEAD_ROWS));
    follow_times(input, block->times, block->rows);
    if (input->rises && input->falls)
        follow_series(input, block);
    input->rows += (int64_t)block->rows;
    input->tail = block->rows >= INPUT_TAIL_ROWS
                      ? block_ref(block)
                      : blocks_last_rows(earlier, block, INPUT_TAIL_ROWS);
}

void sent_input_finish(SentInput *input, Source *source)
{
    input->read = schema_ref(source->schema);
    input->file = source->file;
    source->file = (FileFacts){0};
    g_autoptr(Block) tail = input->tail;
    if (!tail)
        return;
    input->tail = blocks_last_rows(NULL, tail, input->file.unfinished ? INPUT_TAIL_ROWS : 1);
    input->first_series = UINT64_MAX;
    for (size_t row = 0; row < input->head->rows; row++) {
        uint64_t hash = series_hash(input->head, input->schema, row);
        input->first_series = MIN(input->first_series, hash);
    }
}
