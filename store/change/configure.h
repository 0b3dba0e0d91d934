/* Saves a dataset's settings. */
#pragma once

#include "store/change/commit.h"

/* Follows the draft's settings, and notes how they differ from those @before. */
bool draft_configure(Draft *draft, const Settings *before, Spill *spill, GError **error);

/* Drafts a version only if a unit or the stored rows change, and refuses if they do not fit. */
Prepared *configure_prepare(Store *store, int64_t dataset, const Settings *settings,
                            GError **error);
