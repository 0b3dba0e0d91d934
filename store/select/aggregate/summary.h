/* The statistics and availability of each column: the rows of columns.csv. */
#pragma once

#include "store/table/source.h"
#include "store/table/statistics.h"

/* Gives a row for the time and for each column of @schema, over all that is added before then. */
Source *summary_new(const Schema *schema);

/* Takes over @input, whose blocks are each in time order. Call it once. */
void summary_add_rows(Source *summary, Source *input);

/* Counts in @rows that need not be read. May take the spellings of @columns. */
void summary_add(Source *summary, int64_t rows, Interval times, Statistics *columns);
