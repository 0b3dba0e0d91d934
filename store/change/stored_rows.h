/* The stored rows as a typed input, so that new settings apply by the very rules for files. */
#pragma once

#include "store/change/draft/draft.h"
#include "store/input/reader/typed.h"

#define STORED_ROWS "the stored data.csv"

/* Starts zeroed but for the first three, which are lent. */
typedef struct {
    const Draft *draft;
    const Schema *schema; /* the draft's, with the new keys, types and zone */
    GStrv new_markers;    /* what `missing` lists now, and did not before */

    GPtrArray *segments;
    TypedColumn *columns;
    TypedInput input;
} StoredRows;

void stored_rows_clear(StoredRows *rows);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StoredRows, stored_rows_clear)

/* A SourceOpener whose data is a StoredRows. */
Source *stored_rows_open(void *rows, const ReadContext *context, GError **error);

/* Whether the stored cells must be read again to have the column's type in @schema. */
bool column_is_converted(const Schema *stored, const Schema *schema, size_t column);

/* Whether a new marker in `missing` empties stored cells of the column. */
bool column_has_markers(const Schema *schema, size_t column);

/* As text, or by its value. @values may be NULL. */
bool cell_is_listed(Cell cell, GStrv values);
