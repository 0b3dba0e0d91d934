/*
 * The standard deviation of a sample, from sums in decimal. Those are exact, so the result does not
 * depend on how the rows were cut into blocks, and large values with a small spread lose nothing.
 */
#pragma once

#include "store/select/aggregate/accumulate.h"

/* Sets the `sum` of one of @results for each group: that of the squares of its values. */
void column_add_squares(const Vector *cells, const PeriodGroups *groups, Accumulated *results);

/* To MEAN_DIGITS. Empty for fewer than two values, or if one is infinite. */
Cell deviation_to_cell(Decimal128 sum, Decimal128 squares, int64_t count,
                       char buffer[DECIMAL128_PRINT_MAX]);
