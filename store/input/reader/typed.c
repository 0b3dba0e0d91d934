/* The layout is found as a file's is, from the names and the first rows in print. */
#include "store/input/reader/typed.h"

#include "store/input/reader/reader.h"
#include "store/input/reader/records.h"
#include "store/input/reader/typed_block.h"

enum {
    SAMPLED_ROWS = 100
};

static bool sample_add(Records *sample, const TypedInput *input, const Block *block, size_t rows,
                       GError **error)
{
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < input->count; i++) {
            char buffer[TYPED_PRINT_MAX];
            Text text =
                typed_cell_text(&input->columns[i], vector_get(&block->columns[i], row), buffer);
            records_add_field(sample, text.bytes, text.length);
        }
        if (!records_end_row(sample, error))
            return false;
    }
    return true;
}

static bool sample_fill(Records *sample, const TypedInput *input, GError **error)
{
    for (size_t i = 0; i < input->count; i++)
        records_add_column(sample, input->columns[i].name, input->columns[i].hint);
    g_autoptr(Source) blocks = input->open(input->data, error);
    if (!blocks || !records_skip_to(sample, input->lines_above + 1, error))
        return false;
    for (size_t rows = 0; rows < SAMPLED_ROWS;) {
        g_autoptr(Block) block = NULL;
        if (!source_next(blocks, &block, error))
            return false;
        if (!block)
            break;
        if (!sample_add(sample, input, block, MIN(block->rows, SAMPLED_ROWS - rows), error))
            return false;
        rows += block->rows;
    }
    return true;
}

Source *typed_open(void *data, const ReadContext *context, GError **error)
{
    const TypedInput *input = data;
    g_autoptr(Records) sample = records_new(input->name, context->scratch_directory, error);
    g_auto(DelimitedText) table = {0};
    if (!sample || !sample_fill(sample, input, error) || !records_to_text(sample, &table, error))
        return NULL;
    table.format = input->format;
    for (size_t i = 0; i < input->count; i++) {
        FieldHint *hint = &g_array_index(table.hints, FieldHint, i);
        hint->ticks = input->columns[i].ticks;
        hint->origin = input->columns[i].origin;
    }
    return reader_open_typed(&table, input, context, error);
}
