/* Accumulates the rows of one block into a row per period and series. */
#pragma once

#include "store/select/aggregate/accumulate.h"

/* Up to a NULL, in the order of Aggregate. */
extern const char *const AGGREGATE_NAMES[];

/* What is computed of each number column: at least one, and none twice. */
typedef struct {
    size_t count;
    Aggregate list[AGGREGATE_KINDS];
} Aggregates;

bool aggregates_have(const Aggregates *aggregates, Aggregate aggregate);

/*
 * A period that spans blocks is reduced in partials. A block of partials has each column of the
 * result, with a sum in place of a mean or a deviation. Then it has a count of values for each of
 * those and, if any is a deviation, a sum of squares for each.
 */
typedef enum {
    ROWS_TO_RESULT = 0,
    ROWS_TO_PARTIALS = 1,
    PARTIALS_TO_RESULT = 2,
    PARTIALS_TO_PARTIALS = ROWS_TO_PARTIALS | PARTIALS_TO_RESULT,
} Stage;

typedef struct {
    Schema *rows; /* of keys and number columns */
    Schema *result;
    Period period;
    Aggregates aggregates;
    size_t partial_columns;
    bool needs_whole_periods; /* as a median does: the only stage is then ROWS_TO_RESULT */
} Reduction;

Reduction *reduction_new(const Schema *rows, Period period, const Aggregates *aggregates);
void reduction_free(Reduction *reduction);

/*
 * The keys of @rows, and in the place of each other column one for each of @aggregates. If those
 * are several, they are named as in temp_max. No value changes their types.
 */
Schema *schema_aggregated(const Schema *rows, Period period, const Aggregates *aggregates);

/*
 * The rows from @first to before @end, at least one, are in time order. The result is in key
 * order, and its times are the starts of the periods. Without a value, a cell is empty or counts 0.
 */
Block *reduce_rows(const Reduction *reduction, Stage stage, const Block *block, size_t first,
                   size_t end);
