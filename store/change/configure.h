/* Saves a dataset's settings. */
#pragma once

#include "store/db/dataset.h"
#include "store/db/log.h"

/*
 * Makes a version only if the stored rows must be read anew, and refuses if they do not fit.
 * Returns the log entry; a refusal is left to the caller to log. With @dry_run, stores nothing.
 */
LogEntry *dataset_configure(Store *store, int64_t dataset, const Settings *settings,
                            const Origin *origin, bool dry_run, GError **error);
