/* Picks the rows of a batch by whether other rows have their key. */
#pragma once

#include "store/change/batch/batch.h"
#include "store/select/footprint.h"

/* The time and the keys of @batch alone. */
Schema *batch_key_view(const Batch *batch);

/*
 * A finished batch of the rows of @all whose key @others has or, without @shared, lacks. @others is
 * sorted, and has the columns of batch_key_view().
 */
Batch *batch_pick_by_key(const Batch *all, Source *others, bool shared, GError **error);

/* Where the rows of @batch lie. */
Footprint *batch_footprint(const Batch *batch, GError **error);
