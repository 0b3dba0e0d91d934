/* One row per period and series, on every core and in bounded memory. */
#pragma once

#include "store/select/aggregate/reduce.h"
#include "store/table/source.h"

/* The least precision that prints the start of every period. */
static inline TimePrecision period_precision(Period period)
{
    return period_is_whole_days(period) ? PRECISION_DATE : PRECISION_SECONDS;
}

/*
 * Takes over @input, which is in key order and has only keys and number columns. A period without
 * rows gives none. @scratch_directory is for periods with more series than memory may hold. With
 * @of_partials, its blocks are from ROWS_TO_PARTIALS.
 */
Source *aggregate_open(Source *input, bool of_partials, Period period, Aggregate aggregate,
                       const char *scratch_directory);

/* Gives a numeric @column the type of its results, which no value changes. */
void aggregate_set_type(Aggregate aggregate, Column *column);
