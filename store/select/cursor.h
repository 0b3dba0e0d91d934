/* Reads a version in key order, decoding ahead on every core. */
#pragma once

#include "store/select/snapshot.h"
#include "store/select/window.h"
#include "store/table/source.h"

/*
 * The rows of @snapshot within @times. @view is from schema_select(), or NULL for every column.
 * Only the segments and columns that are asked for are decoded.
 */
Source *cursor_open(const Snapshot *snapshot, Interval times, const Schema *view);

/* The same for any of a version's segments, in the order of its list. */
Source *cursor_over(Store *store, GPtrArray *segments, Interval times, const Schema *view);

/* What @step, which it takes over, makes of those rows. @result is the schema of that. */
Source *cursor_open_through(const Snapshot *snapshot, Interval times, const Schema *view,
                            SegmentStep step, const Schema *result);
