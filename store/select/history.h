/* How a selection changed from version to version: the rows of changes.csv and history.csv. */
#pragma once

#include "store/select/diff.h"
#include "store/select/select.h"

typedef enum {
    HISTORY_PAIRS,  /* under `_change`: added, removed, or before and then after */
    HISTORY_STATES, /* under `_version` and `_change`: added, changed or removed */
} HistoryStyle;

/*
 * Compares each of @versions (int64_t; at least two) with the one before it in the list. The first
 * may be 0, for "nothing". @selection is in terms of the last, and outlives the source.
 *
 * The rows have every selected column of any of the versions, and times as the last counts them.
 */
Source *history_open(Store *store, int64_t dataset, const GArray *versions,
                     const Selection *selection, HistoryStyle style, GError **error);

/* As HISTORY_PAIRS, for all the rows of any two snapshots, which need not be of one dataset. */
Source *history_between(const DiffSides *sides);
