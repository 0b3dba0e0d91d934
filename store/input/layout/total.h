/* Tells a closing total without a label from a row that has lost its time. */
#pragma once

#include "store/input/layout/layout.h"

/*
 * The line of a last row that has no time, and whose numbers are the sums of those above. Else 0.
 * @row_bytes is the size of a typical row.
 */
int64_t total_find(const DelimitedText *table, const Layout *layout, size_t row_bytes);
