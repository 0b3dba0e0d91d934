/* Sorts the rows of one block by time and keys. Ordinals play no part. */
#pragma once

#include "store/table/key.h"

/* Whether every row comes strictly after the one before it. */
bool rows_are_ascending(const Schema *schema, const Block *block, size_t first, size_t end);

static inline bool block_is_ascending(const Schema *schema, const Block *block)
{
    return rows_are_ascending(schema, block, 0, block->rows);
}

/* All its rows in order, as picks of block 0. Rows with one key keep their order. */
Pick *block_sort(const Schema *schema, const Block *block);
