/*
 * Any bytes as a chunk are refused, or give rows that come back the same from another chunk, be it
 * read whole or through a filter.
 */
#include "store/chunk/chunk.h"
#include "store/chunk/texts.h"
#include "store/table/cell_print.h"
#include "tests/fuzz/support.h"

enum {
    COLUMNS = 24,
    PICKS_MAX = 12
};

static Schema *schema_make(void)
{
    Schema *schema = schema_new("time", (TimeFormat){.precision = PRECISION_SECONDS});
    for (uint32_t id = 1; id <= COLUMNS; id++)
        schema_add(schema, &(Column){.name = "x", .type = TYPE_TEXT, .id = id});
    schema->key_count = 1;
    return schema;
}

/* A few bytes can stand for more than any chunk holds, which would only slow the search. */
static bool block_is_modest(const Block *block)
{
    return block->rows && block->rows <= BLOCK_ROWS && block_memory_bytes(block) <= BLOCK_BYTES;
}

static void assert_same_row(const Block *found, size_t found_row, const Block *block, size_t row)
{
    g_assert(found->times[found_row] == block->times[row] &&
             block_mark(found, found_row) == block_mark(block, row));
    for (size_t i = 0; i < COLUMNS; i++) {
        Cell cell = vector_get(&found->columns[i], found_row);
        g_assert(cell_is_placeholder(cell)
                     ? cell_csv_bytes(cell) == cell_csv_bytes(vector_get(&block->columns[i], row))
                     : vector_cells_equal(&found->columns[i], found_row, &block->columns[i], row));
    }
}

/* Reads @count rows, evenly spread, of @chunk as it came and of its rows in good order. */
static void picks_check(GBytes *chunk, const Schema *schema, Block *block, size_t count)
{
    bool allows_placeholders[COLUMNS];
    for (size_t i = 0; i < COLUMNS; i++)
        allows_placeholders[i] = i % 2;
    Interval times[PICKS_MAX];
    size_t stride = block->rows / count;
    for (size_t i = 0; i < count; i++)
        times[i] = (Interval){block->times[i * stride], block->times[(i + 1) * stride - 1]};
    RowFilter filter = {times, count, .keys = block, .allows_placeholders = allows_placeholders};
    block_unref(chunk_decode(chunk, schema, &filter, NULL));

    for (size_t row = 0; row < block->rows; row++)
        block->times[row] = (int64_t)row;
    for (size_t i = 0; i < count; i++)
        times[i] = interval_at((int64_t)((i + 1) * stride - 1));
    g_autoptr(GBytes) ordered = chunk_encode(schema, block);
    g_autoptr(Block) picked = chunk_decode(ordered, schema, &filter, NULL);
    g_assert(picked && picked->rows == count);
    for (size_t i = 0; i < count; i++)
        assert_same_row(picked, i, block, (i + 1) * stride - 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autoptr(Schema) schema = schema_make();
    g_autoptr(GBytes) chunk = g_bytes_new(bytes, size);
    Statistics *columns;
    chunk_fetch_statistics(&(ChunkBytes){bytes, size, NULL}, schema, interval_at(0), &columns,
                           NULL);
    chunk_statistics_free(columns, schema);

    g_autoptr(Block) block = chunk_decode(chunk, schema, NULL, NULL);
    if (!block || !block_is_modest(block))
        return 0;
    g_autoptr(GBytes) encoded = chunk_encode(schema, block);
    g_autoptr(Block) again = chunk_decode(encoded, schema, NULL, NULL);
    g_assert(again && again->rows == block->rows);
    for (size_t row = 0; row < block->rows; row++)
        assert_same_row(again, row, block, row);
    picks_check(chunk, schema, block, MIN(block->rows, 1 + size % PICKS_MAX));
    return 0;
}
