/* Walks a batch beside a draft's windows, and has each segment that it touches revised by a job. */
#pragma once

#include "store/change/batch/batch.h"
#include "store/change/draft/draft.h"
#include "store/change/draft/patch.h"

/* Replaces the draft's states, and adds to @stats. The rest of the draft is the caller's to set. */
bool draft_walk(Draft *draft, const Batch *batch, const PatchRule *rule, PatchStats *stats,
                GError **error);
