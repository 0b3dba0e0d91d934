/* Accumulates one column's cells, group by group. Empty cells are passed over. */
#pragma once

#include "store/select/aggregate/groups.h"
#include "store/table/cell_range.h"
#include "store/value/number.h"

typedef enum {
    AGGREGATE_MEAN,
    AGGREGATE_MIN,
    AGGREGATE_MAX,
    AGGREGATE_SUM,
    AGGREGATE_COUNT,
    AGGREGATE_FIRST,
    AGGREGATE_LAST,
    AGGREGATE_MEDIAN,
    AGGREGATE_STD,
    AGGREGATE_KINDS,
} Aggregate;

typedef struct {
    union {
        Decimal128 sum; /* for a mean or a sum */
        Cell chosen;    /* otherwise; lent by the column */
    };
    int64_t filled; /* how many values there are; if one is chosen, perhaps just 1 */
} Accumulated;

/*
 * Sets one of @results for each group. Extremes are chosen as range_min() does. @aggregate is
 * neither the median nor the standard deviation.
 */
void column_accumulate(const Vector *cells, const PeriodGroups *groups, Aggregate aggregate,
                       Accumulated *results);

/* The same for a group of one @cell. */
Accumulated cell_accumulate(Cell cell, Aggregate aggregate);

/* No digits in @range, which has no text, are above 2 to this power in magnitude. */
unsigned range_count_bits(const CellRange *range);

/* A number, up to four doubles off, but far quicker than number_to_double(). It is not empty. */
static inline double vector_approximate(const Vector *cells, size_t row)
{
    uint8_t form = cells->forms[row];
    if (G_UNLIKELY(form == FORM_TEXT))
        return number_to_double(vector_get(cells, row));
    return (double)cells->values[row] * POWERS_OF_A_TENTH[form - FORM_INTEGER];
}
