/* Bounds a family of memos whose names share a prefix, and whose values end in "@TIME". */
#pragma once

#include "store/db/dataset.h"

/* Deletes all but the newest @count. One without a time is older than any with one. */
bool memos_keep_newest(Store *store, int64_t dataset, const char *prefix, int64_t count,
                       GError **error);
