/* Tells the rows of a block apart by series: by their keys, whatever their times. */
#pragma once

#include "store/table/block.h"
#include "store/table/schema.h"

/* Series are numbered from 0. */
typedef struct {
    size_t count;
    uint32_t *of_row;
    uint32_t *first_row; /* of each series */
} SeriesIndex;

/*
 * Covers the rows from @first to before @end, at least one, and numbers series in the order of
 * their keys. Without keys, all rows are one series.
 */
SeriesIndex series_index(const Block *block, const Schema *schema, size_t first, size_t end);

/* The same for all rows, but numbers series as they come, which is far quicker if they are many. */
SeriesIndex series_index_unsorted(const Block *block, const Schema *schema);

void series_index_clear(SeriesIndex *index);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SeriesIndex, series_index_clear)

uint64_t series_hash(const Block *block, const Schema *schema, size_t row);

/* Tells series apart over the rows of several blocks, which must outlast it. */
typedef struct SeriesTable SeriesTable;

/* A series, by its first row and its number. */
typedef struct {
    const Block *block;
    uint32_t row, number;
} SeriesRow;

SeriesTable *series_table_new(const Schema *schema, size_t most);
void series_table_free(SeriesTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SeriesTable, series_table_free)

/* Numbers series as they come, into @numbers. Gives up once there are more than the most. */
bool series_table_add(SeriesTable *table, const Block *block, size_t first, size_t end,
                      uint32_t *numbers);

/* Lends all series, in the order of their keys. No rows may be added afterwards. */
const SeriesRow *series_table_sort(SeriesTable *table, size_t *count);
