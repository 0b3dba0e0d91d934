/* Saves a dataset's settings. */
#pragma once

#include "store/change/commit.h"

/* Drafts a version only if the stored rows must be read anew, and refuses if they do not fit. */
Prepared *configure_prepare(Store *store, int64_t dataset, const Settings *settings,
                            GError **error);
