/* Merges a batch into a draft, visiting only the segments that it touches, on every core. */
#pragma once

#include "store/change/batch/batch.h"
#include "store/change/draft/draft.h"
#include "store/change/draft/merge.h"

/*
 * @schema becomes the draft's; it has the batch's columns, by id. Stored rows within @cleared go
 * unless they are sent. Sets the draft's counts, and leaves the details in @stats, which is for
 * @schema. If that has clashes, the draft is of no use.
 */
bool draft_apply(Draft *draft, const Batch *batch, const Schema *schema, CellRule cells,
                 Interval cleared, MergeStats *stats, GError **error);
