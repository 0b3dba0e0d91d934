/* Any bytes as a chunk are refused, or give rows that come back the same from another chunk. */
#include "store/chunk/chunk.h"
#include "tests/fuzz/support.h"

enum {
    COLUMNS = 8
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

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autoptr(Schema) schema = schema_make();
    g_autoptr(GBytes) chunk = g_bytes_new(bytes, size);
    g_autoptr(Block) block = chunk_decode(chunk, schema, NULL, NULL);
    if (!block || !block_is_modest(block))
        return 0;
    g_autoptr(GBytes) encoded = chunk_encode(schema, block);
    g_autoptr(Block) again = chunk_decode(encoded, schema, NULL, NULL);
    g_assert(again && again->rows == block->rows);
    for (size_t row = 0; row < block->rows; row++) {
        g_assert(again->times[row] == block->times[row] &&
                 block_mark(again, row) == block_mark(block, row));
        for (size_t i = 0; i < COLUMNS; i++)
            g_assert(vector_cells_equal(&again->columns[i], row, &block->columns[i], row));
    }
    return 0;
}
