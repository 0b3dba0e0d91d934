/* Which versions the rows of a release come from. Reads their records, and no rows. */
#pragma once

#include "store/select/select.h"

/* Some rows of one window of one version. */
typedef struct {
    Snapshot *window;
    Interval times; /* as the last version counts them */
    bool is_whole;  /* they are all the rows of those segments */
} Excerpt;

/* Every Excerpt that is needed, oldest version first. Of rows with one key, the first counts. */
GArray *release_plan(Store *store, const Version *last, const Selection *selection, GError **error);

/* Whether that key column, or any, has another type in @last, and so another order. */
bool key_is_retyped(const Schema *own, const Schema *last, size_t key);
bool keys_are_retyped(const Schema *own, const Schema *last);

/* Whether the same number means the same time in both. */
bool times_count_alike(const TimeFormat *a, const TimeFormat *b);
