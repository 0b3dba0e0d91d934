/* Makes a block out of the rows of others. */
#pragma once

#include "store/table/block.h"

enum {
    SCATTERED_RANGES = 32, /* with more, the processor's cache no longer holds a line of each */
};

/* Consecutive rows of one block. */
typedef struct {
    const Block *block;
    size_t first, end;
} RowRange;

static inline RowRange block_all_rows(const Block *block)
{
    return (RowRange){block, 0, block->rows};
}

size_t ranges_count_rows(const RowRange *ranges, size_t count);

/* The lengths of the texts in those rows, added up. */
size_t vector_text_cells_bytes(const Vector *vector, size_t first, size_t end);

/* Consecutive rows of the block of one of several ranges. */
typedef struct {
    uint32_t range, first, rows;
} Move;

/* A block of the rows of @moves, in that order. */
Block *ranges_assemble(const RowRange *ranges, size_t count, const Move *moves, size_t move_count);

/* The same, but quicker, if @moves take all the rows of each range, in their order. */
Block *ranges_rearrange(const RowRange *ranges, size_t count, const Move *moves, size_t move_count);

/* The rows of all @ranges, at least one, as they come. */
Block *ranges_join(const RowRange *ranges, size_t count);
