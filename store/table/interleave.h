/* Puts rows that were stored by series back in key order. */
#pragma once

#include "store/table/block.h"

/* Consecutive rows of one block. */
typedef struct {
    const Block *block;
    size_t first, end;
} RowRange;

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
