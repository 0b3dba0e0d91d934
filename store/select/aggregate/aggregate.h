/* One row per period and series, on every core and in bounded memory. */
#pragma once

#include "store/select/aggregate/reduce.h"
#include "store/table/source.h"

/*
 * Takes over @reduction and @input, which is in key order. A period without rows gives none.
 * @scratch_directory is for periods with more series than memory may hold. With @of_partials, its
 * blocks are from ROWS_TO_PARTIALS. @input is freed first, so it may borrow @reduction.
 */
Source *aggregate_open(Source *input, bool of_partials, Reduction *reduction,
                       const char *scratch_directory);
