#include "store/select/split.h"

typedef struct {
    Source source;
    Source *input;
    size_t most_rows;
    Block *block; /* the input's last, until all of it is handed on, */
    size_t row;   /* and its first row that is not */
} Split;

static bool split_next(Source *source, Block **block, GError **error)
{
    Split *split = (Split *)source;
    if (!split->block && !source_next(split->input, &split->block, error))
        return false;
    if (!split->block)
        return true;
    size_t rows = MIN(split->block->rows - split->row, split->most_rows);
    *block = block_slice(split->block, split->row, rows);
    split->row = (split->row + rows) % split->block->rows;
    if (!split->row)
        g_clear_pointer(&split->block, block_unref);
    return true;
}

static void split_free(Source *source)
{
    Split *split = (Split *)source;
    source_free(split->input);
    block_unref(split->block);
    g_free(split);
}

Source *split_open(Source *input, size_t columns)
{
    if (columns <= 2 * input->schema->count + 2)
        return input;
    Split *split = g_new(Split, 1);
    *split = (Split){
        .source = {.schema = schema_ref(input->schema), .next = split_next, .free = split_free},
        .input = input,
        .most_rows = block_row_limit(columns),
    };
    return &split->source;
}
