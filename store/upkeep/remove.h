/* Takes a dataset away for good. */
#pragma once

#include "store/db/store.h"

/* The id of the dataset @name, even if its record is damaged. 0 on failure. */
int64_t dataset_find_to_remove(Store *store, const char *name, GError **error);

/*
 * Removes its versions, log and rejected files, and then frees the chunks that no clone needs. If
 * only that fails, it succeeds and sets @unfinished.
 */
bool dataset_remove(Store *store, int64_t dataset, GError **unfinished, GError **error);

/* One that has a version or a rejected file fails as ERROR_NOT_EMPTY. */
bool dataset_remove_empty(Store *store, int64_t dataset, GError **error);
