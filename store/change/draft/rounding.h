/*
 * A spreadsheet saves 0.30000000000000004 as 0.3, which is then no change. But a file that has
 * such a long fraction elsewhere came from no spreadsheet, and there 0.3 is meant.
 */
#pragma once

#include "store/change/batch/batch.h"

/* Set the first two, and zero the rest. */
typedef struct {
    const Batch *batch;
    const Schema *schema; /* has its columns, with their final types */
    gsize answer;
} Rounding;

/* Whether a spreadsheet can have written the batch. The first call, on any thread, reads it. */
bool rounding_is_possible(Rounding *rounding);
