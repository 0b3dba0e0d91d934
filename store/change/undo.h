/*
 * No provenance is stored, so the diffs between versions are walked from the newest back. The first
 * version on the way that wrote a cell, and is neither retracted nor a retraction, gives the state
 * that the cell goes back to. Adding or removing a row writes all its cells, and whether it exists.
 * A file replaces all the rows of a key, so changing one of them also writes that the rest, as far
 * as that version lacks them, do not exist.
 */
#pragma once

#include "store/db/version.h"
#include "store/table/block.h"

/* A version, as the diff from @before, which is 0 for "all that it holds". */
typedef struct {
    int64_t before, number;
    Interval touched;
    bool stands; /* its writes count */
} Step;

typedef struct {
    Store *store;
    const Version *newest;
    const Schema *view;  /* of every block here */
    const GArray *steps; /* newest first */
} UndoHistory;

/*
 * The rows and tombstones that undo @changes, a block of the target's diff, as far as no later work
 * has taken it over. Widens the types of @result, a copy of the view, to hold what is restored.
 */
Block *undo_changes(const UndoHistory *history, const Block *changes, Schema *result,
                    GError **error);
