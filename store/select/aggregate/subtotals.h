/* A period that spans blocks, while its partials come in. Its memory is bounded. */
#pragma once

#include "store/select/aggregate/reduce.h"
#include "store/table/source.h"

typedef struct Subtotals Subtotals;

/* Both arguments outlive it. */
Subtotals *subtotals_new(const Reduction *reduction, const char *scratch_directory);

/* Partials come in the order of their rows' times. */
bool subtotals_add(Subtotals *totals, const Block *block, GError **error);

/* Once the last part is added, this gives the period's result. Freeing it frees @totals. */
Source *subtotals_source(Subtotals *totals);
