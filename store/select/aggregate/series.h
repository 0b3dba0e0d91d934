/* Tells the rows of a block apart by series: by their keys, whatever their times. */
#pragma once

#include "store/table/block.h"
#include "store/table/schema.h"

/* Series are numbered from 0, in the order of their keys. */
typedef struct {
    size_t count;
    uint32_t *of_row;
    uint32_t *first_row; /* of each series */
} SeriesIndex;

/* Covers the rows from @first to before @end, at least one. Counts none if there are over @most. */
SeriesIndex series_index_few(const Block *block, const Schema *schema, size_t first, size_t end,
                             size_t most);

static inline SeriesIndex series_index(const Block *block, const Schema *schema, size_t first,
                                       size_t end)
{
    return series_index_few(block, schema, first, end, end - first);
}

void series_index_clear(SeriesIndex *index);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SeriesIndex, series_index_clear)

uint64_t series_hash(const Block *block, const Schema *schema, size_t row);
