/*
 * No provenance is stored, so the diffs between versions are walked from the newest back. The first
 * version on the way that wrote a cell, and is neither retracted nor a retraction, gives the state
 * that the cell goes back to. Adding or removing a row writes all its cells, and whether it exists.
 * A file replaces all the rows of a key, so changing one of them also writes that the rest, as far
 * as that version lacks them, do not exist.
 */
#pragma once

#include "store/select/diff.h"

/* A version, as the diff from @before, which is 0 for "all that it holds". */
typedef struct {
    int64_t before;
    Version *version;
    bool stands;     /* its writes count */
    DiffSides sides; /* once they were needed, as long as there is room */
} UndoStep;

void undo_step_clear(UndoStep *step);

/* Holds every row that it changed. */
Interval undo_step_times(const UndoStep *step);

typedef struct {
    Store *store;
    const Schema *view;   /* of every block here */
    UndoStep present;     /* the newest version, from nothing */
    GArray *steps;        /* newest first */
    size_t segments_kept; /* in the sides of all those */
} UndoHistory;

/*
 * The rows and tombstones that undo @changes, a block of the target's diff, as far as no later work
 * has taken it over. Widens the types of @result, a copy of the view, to hold what is restored.
 */
Block *undo_changes(UndoHistory *history, const Block *changes, Schema *result, GError **error);
