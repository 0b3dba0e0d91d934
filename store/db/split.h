/* The SQL that sync needs about a dataset's history as a whole. */
#pragma once

#include "store/db/dataset.h"
#include "store/db/version.h"

/* As version_load(). Of a pruned version it gives the number, time and hash, and no schema. */
Version *version_load_any(Store *store, int64_t dataset, int64_t number, GError **error);

/*
 * Within the caller's transaction: gives @dataset the name @branch and a new UUID. Its name and
 * UUID go to a new dataset, whose id is returned, and which shares its versions up to @common.
 *
 * That way round, no id and number ever stand for other rows than before, as all caches assume.
 * The new dataset gets the whole log under the same ids. If it is to be @blank, it gets only memos.
 */
int64_t dataset_split(Store *store, const Dataset *dataset, int64_t common, const char *branch,
                      bool blank, GError **error);
