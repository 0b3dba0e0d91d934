/* What differs between two versions. Changes, history, undo and clash reports all rest on this. */
#pragma once

#include "store/select/footprint.h"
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

/* Two versions, with at least the segments that their diff must read. @before may be NULL. */
typedef struct {
    Snapshot *before, *after;
} DiffSides;

/* @before is 0 for "nothing". Between neighbours, this costs only what the later one changed. */
bool diff_sides_open(DiffSides *sides, Store *store, int64_t dataset, int64_t before, int64_t after,
                     GError **error);
void diff_sides_clear(DiffSides *sides);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DiffSides, diff_sides_clear)

/*
 * As diff_open(), but right only for the keys within @footprint. Other rows may be left out, or
 * come as added or removed although they were not.
 */
Source *diff_open_within(const DiffSides *sides, const Footprint *footprint, const Schema *view);

/*
 * As diff_open(), between any two sources in key order, which it takes over. @before may be NULL.
 */
Source *diff_open_sources(Source *before, Source *after);
