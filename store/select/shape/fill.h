/* Gives each series a row for every period between its first and its last. */
#pragma once

#include "store/select/aggregate/reduce.h"
#include "store/select/shape/census.h"

typedef enum {
    FILL_EMPTY,
    FILL_PREVIOUS,
} Fill;

/*
 * Refuses to fill the series of @census, which counted the rows before they were aggregated, if
 * that makes too many rows with these @columns.
 */
bool fill_check(const Census *census, Period period, size_t columns, GError **error);

/* Takes over @input, which is those rows once they are aggregated. */
Source *fill_open(Source *input, const Census *census, Period period, const Aggregates *aggregates,
                  Fill fill);
