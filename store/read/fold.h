/* Folds one column's cells, group by group. Empty cells are passed over. */
#pragma once

#include "store/read/groups.h"
#include "store/read/wide.h"

typedef enum {
    AGGREGATE_MEAN,
    AGGREGATE_MIN,
    AGGREGATE_MAX,
    AGGREGATE_SUM,
    AGGREGATE_COUNT,
    AGGREGATE_FIRST,
    AGGREGATE_LAST,
} Aggregate;

typedef struct {
    union {
        Wide sum;    /* for a mean or a sum */
        Cell chosen; /* otherwise; lent by the column */
    };
    int64_t filled;
} Folded;

/* Sets one of @results for each group. Extremes are chosen as range_min() does. */
void column_fold(const Vector *cells, const Groups *groups, Aggregate aggregate, Folded *results);
