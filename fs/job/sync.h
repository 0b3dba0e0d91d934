/* Syncs a store with a remote. */
#pragma once

#include "fs/job/outcome.h"
#include "store/sync/sync.h"

/*
 * Makes the store if it is missing and @request fetches. The Outcome tells of the datasets that are
 * in step. If others are not, @error is set as well, with a problem for each.
 */
Outcome *job_sync(const char *store, const char *remote, SyncRequest request, GError **error);
