/* Takes columns out of a draft, with their values and their settings. */
#pragma once

#include "store/change/draft/draft.h"

/* @dropped has a flag for each of the draft's columns, and none for a key. Sets the counts. */
bool draft_drop_columns(Draft *draft, const bool *dropped, Spill *spill, GError **error);
