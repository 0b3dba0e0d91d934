/* The count, extremes and sum of one column's cells. Larger chunks carry them. */
#pragma once

#include "store/base/wire.h"
#include "store/table/block.h"
#include "store/value/decimal128.h"

typedef struct {
    Decimal128 value;
    char *spelling;
} Extreme;

/* Starts zeroed. */
typedef struct {
    int64_t count, first_time, last_time; /* of the cells that are not empty */
    Extreme min, max; /* these have no spelling unless the cells were added up */
    Decimal128 sum;
} Statistics;

void statistics_clear(Statistics *statistics);

/* @block is in time order. With @as_numbers, all cells of that column are valid numbers. */
Statistics statistics_of(const Block *block, size_t column, bool as_numbers);

/* Whether its cells are numbers, and few enough of them are in text form to add them up quickly. */
bool vector_adds_up(const Vector *vector, size_t rows);

/* Adds @other, which is of any other rows, and may take its spellings. */
void statistics_merge(Statistics *statistics, Statistics *other);

/* The stored form, which is shortest for a column that fills all @rows, and so all their @times. */
void statistics_encode(GByteArray *out, const Statistics *statistics, int64_t rows, Interval times);
Statistics statistics_decode(Wire *wire, int64_t rows, Interval times);
