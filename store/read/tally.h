/* Counts, sums and extremes of consecutive cells in one column. Empty cells are passed over. */
#pragma once

#include "store/read/wide.h"
#include "store/table/block.h"

/* Some cells, and what tally_of() found of their forms. It borrows the vector's arrays. */
typedef struct {
    Vector cells;
    size_t rows, filled;
    uint8_t least_form, most_form; /* of the filled cells */
} Tally;

Tally tally_of(const Vector *vector, size_t first, size_t rows);

/* These need a filled cell. All but the first two need valid numbers. */
size_t tally_first_row(const Tally *tally);
size_t tally_last_row(const Tally *tally);
Wide tally_sum(const Tally *tally);

/* Among equal numbers, the plain decimal with the fewest decimals, or else the first. */
Cell tally_min(const Tally *tally);
Cell tally_max(const Tally *tally);
