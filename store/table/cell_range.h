/* Counts, sums and extremes of consecutive cells in one column. Empty cells are passed over. */
#pragma once

#include "store/table/block.h"
#include "store/value/decimal128.h"

/* Some cells, and what range_of() found of their forms. It borrows the vector's arrays. */
typedef struct {
    Vector cells;
    size_t rows, filled;
    uint8_t least_form, most_form; /* of the filled cells */
} CellRange;

CellRange range_of(const Vector *vector, size_t first, size_t rows);

/* The highest form of its plain decimals, or FORM_EMPTY if there are none. */
uint8_t range_finest_form(const CellRange *range);

/* These need a filled cell. All but the first two need valid numbers. */
size_t range_first_row(const CellRange *range);
size_t range_last_row(const CellRange *range);
Decimal128 range_sum(const CellRange *range);

/* Among equal numbers, the plain decimal with the fewest decimals, or else the first. */
Cell range_min(const CellRange *range);
Cell range_max(const CellRange *range);
