/* How the conflicts of a merge are told, to people and to programs. */
#pragma once

#include "store/base/problems.h"
#include "store/table/key.h"

/* A cell in which the two sides disagree. Each value is NULL where there is no such row. */
typedef struct {
    const Schema *schema;
    const Block *block; /* its @row has the key */
    size_t row;
    const char *column;
    const Cell *base, *ours, *theirs;
    const char *reason; /* NULL if the values say it all */
    int64_t line;       /* of their file, or 0 */
} CellConflict;

void conflicts_add_cell(Problems *conflicts, const CellConflict *conflict);

/*
 * One in what a column is, such as its name or type, which is @aspect. Each value is NULL where
 * there is no such column. @column is NULL for the dataset as a whole, and so may @advice be.
 */
void conflicts_add_column(Problems *conflicts, const char *column, const char *aspect,
                          const char *base, const char *ours, const char *theirs,
                          const char *advice);
