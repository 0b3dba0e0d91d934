/* Says who made each change of a history, when, from what and why. */
#pragma once

#include "store/db/store.h"
#include "store/table/source.h"

enum {
    AUTHOR_COLUMNS = 4
};

/*
 * Takes over @history, which has HISTORY_STATES, and ends its rows in `_committed_at`, `_user`,
 * `_source` and `_message`. A column of the dataset that has one of those names gets a number.
 */
Source *authors_open(Source *history, Store *store, int64_t dataset);
