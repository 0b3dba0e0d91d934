/*
 * The order of rows: by time, then by each key column in its type's order, then by ordinal. A key's
 * encoded form sorts the same way under memcmp(), so SQLite and g_bytes_compare() can order it.
 */
#pragma once

#include "store/table/block.h"
#include "store/table/schema.h"

/* Compares the key columns alone. */
int row_compare_series(const Schema *schema, const Block *a, size_t a_row, const Block *b,
                       size_t b_row);

/* Compares the time and the key columns, which is what users call the key. */
static inline int row_compare_key(const Schema *schema, const Block *a, size_t a_row,
                                  const Block *b, size_t b_row)
{
    if (a->times[a_row] != b->times[b_row])
        return a->times[a_row] < b->times[b_row] ? -1 : 1;
    return schema->key_count ? row_compare_series(schema, a, a_row, b, b_row) : 0;
}

/* Compares the ordinals too. */
static inline int row_compare(const Schema *schema, const Block *a, size_t a_row, const Block *b,
                              size_t b_row)
{
    int order = row_compare_key(schema, a, a_row, b, b_row);
    if (order)
        return order;
    int64_t a_ordinal = block_ordinal(a, a_row), b_ordinal = block_ordinal(b, b_row);
    return (a_ordinal > b_ordinal) - (a_ordinal < b_ordinal);
}

typedef enum {
    KEY_EXACT,       /* with the row's ordinal */
    KEY_GROUP_START, /* at or before every row with this time and these keys */
} KeyForm;

GBytes *key_encode(const Schema *schema, const Block *block, size_t row, KeyForm form);

/* The part of a key that names the series: its key columns, or one of them. */
GBytes *series_key(const Schema *schema, const Block *block, size_t row);
GBytes *series_key_of_cell(ColumnType type, Cell cell);

/* After every row with the time and keys of @group_start, and before any later row. */
GBytes *key_group_end(GBytes *group_start);

/* At or before every key with this time, and after every earlier one. */
GBytes *key_of_time(int64_t time);

/* The first row of a sorted block that is not before @key. */
size_t block_find_key(const Schema *schema, const Block *block, GBytes *key);

/* The same, from row @first on, for the time and key columns of a row of @other. */
size_t block_find_row(const Schema *schema, const Block *block, size_t first, const Block *other,
                      size_t other_row);

/* For messages, such as `2024-03-01, station "A"`. */
char *key_describe(const Schema *schema, const Block *block, size_t row);
