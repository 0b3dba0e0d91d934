/* Accumulates the rows of one block into a row per period and series. */
#pragma once

#include "store/select/aggregate/accumulate.h"

/*
 * A period that spans blocks is reduced in partials. A block of partials has each column of the
 * schema, with a sum in place of a mean, and then a count of values for each of those.
 */
typedef enum {
    ROWS_TO_RESULT = 0,
    ROWS_TO_PARTIALS = 1,
    PARTIALS_TO_RESULT = 2,
    PARTIALS_TO_PARTIALS = ROWS_TO_PARTIALS | PARTIALS_TO_RESULT,
} Stage;

typedef struct {
    const Schema *schema; /* of keys and number columns */
    Period period;
    Aggregate aggregate;
} Reduction;

/*
 * The rows from @first to before @end, at least one, are in time order. The result is in key
 * order, and its times are the starts of the periods. Without a value, a cell is empty or counts 0.
 */
Block *reduce_rows(const Reduction *reduction, Stage stage, const Block *block, size_t first,
                   size_t end);
