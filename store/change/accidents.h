/* Refuses two changes that are legal, but far more likely to be a mistake. */
#pragma once

#include "store/change/batch/batch.h"
#include "store/change/draft/draft.h"
#include "store/change/draft/merge.h"

/* A second station taken for a correction of the first. @stats is from applying @batch. */
bool accident_check_second_series(const Draft *draft, const Batch *batch, const MergeStats *stats,
                                  const char *input_name, GError **error);

/* A key that differs from a stored one only by leading zeros, as a spreadsheet leaves it. */
bool accident_check_lost_zeros(const Draft *draft, const Batch *batch, const char *input_name,
                               GError **error);
