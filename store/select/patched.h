/*
 * Two states of one segment that share their base can differ only at the keys of the patches that
 * they do not share. A diff of scattered corrections therefore decodes only those rows.
 */
#pragma once

#include "store/select/window.h"

/*
 * Whether the rows of a shared layer are the same in versions with these schemas, whose columns
 * have the same ids. A column that one has dropped may still have values there.
 */
bool layers_mean_the_same(const Schema *a, const Schema *b);

/*
 * A step for one side of a diff, that leaves out rows which @others, the other side's segments,
 * have too. The other side must take the like step, with the same @rows_max: beyond so many rows in
 * patches, a segment is read whole.
 */
SegmentStep patched_rows_step(GPtrArray *others, size_t rows_max);
