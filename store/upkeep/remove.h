/* Takes a dataset away for good. */
#pragma once

#include "store/db/store.h"

/*
 * Removes its versions, log and rejected files, and the chunks that no clone needs. With
 * @only_empty, one that has a version or a rejected file fails as ERROR_NOT_EMPTY.
 */
bool dataset_remove(Store *store, int64_t dataset, bool only_empty, GError **error);
