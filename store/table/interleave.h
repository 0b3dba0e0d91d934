/* Makes blocks out of the rows of others: to take series apart, and to put them back in order. */
#pragma once

#include "store/table/block.h"

/* Consecutive rows of one block. */
typedef struct {
    const Block *block;
    size_t first, end;
} RowRange;

static inline RowRange block_all_rows(const Block *block)
{
    return (RowRange){block, 0, block->rows};
}

/* Those of its rows, which are in time order, that lie within @times. */
RowRange range_within(RowRange range, Interval times);
RowRange range_from(RowRange range, int64_t time);

size_t ranges_count_rows(const RowRange *ranges, size_t count);

/* The lengths of the texts in those rows, added up. */
size_t vector_text_cells_bytes(const Vector *vector, size_t first, size_t end);

/* Consecutive rows of the block of one of several ranges. */
typedef struct {
    uint32_t range, first, rows;
} Move;

/* A block of the rows of @moves, in that order. */
Block *ranges_assemble(const RowRange *ranges, size_t count, const Move *moves, size_t move_count);

/* The rows of all @ranges, at least one, as they come. */
Block *ranges_join(const RowRange *ranges, size_t count);

/*
 * The rows of all @ranges, at least one, by time. Each is in time order, and rows with one time
 * keep the order of their ranges. So no key is compared: ranges of rising series give key order.
 */
Block *ranges_interleave(const RowRange *ranges, size_t count);

/* An array that holds a reference to each Block in it. */
GPtrArray *blocks_new(void);

/* The same for whole blocks. */
Block *blocks_interleave(const GPtrArray *blocks);
