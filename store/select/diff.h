/* What differs between two versions. Changes, history, undo and clash reports all rest on this. */
#pragma once

#include "store/select/snapshot.h"
#include "store/table/source.h"

/* The columns of @after, then those that only @before (which may be NULL) has, by name. */
Schema *diff_schema(const Schema *before, const Schema *after);

/*
 * The rows within @times that differ in a column of @view, in key order and with `marks`: added,
 * removed, or before and then after (a pair is never split between blocks). Segments that the two
 * share are not read.
 *
 * @before is NULL for "nothing". @view has the keys and time format of @after, and its other
 * columns are found by name in each version; NULL means diff_schema(). If the keys or the meaning
 * of the times changed in between, rows cannot be paired: all of @before is removed, and then all
 * of @after is added.
 */
Source *diff_open(const Snapshot *before, const Snapshot *after, Interval times,
                  const Schema *view);

/* The same between two versions of a dataset, by number. @before is 0 for "nothing". */
Source *diff_open_numbers(Store *store, int64_t dataset, int64_t before, int64_t after,
                          Interval times, const Schema *view, GError **error);

/* The same between any two sources in key order, which it takes over. @before may be NULL. */
Source *diff_open_sources(Source *before, Source *after);
