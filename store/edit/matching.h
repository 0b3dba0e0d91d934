/*
 * Finds out which rows of a saved sheet are the rows that it was made with. They are matched by the
 * tokens of their keys, so their order does not matter, and no untouched cell is ever parsed.
 */
#pragma once

#include "store/edit/saved_sheet.h"

enum {
    EDITED_CELLS_MAX = 10 * 1000 * 1000, /* in the rows that differ, which are held in memory */
};

#define NO_ORIGINAL (-1)

/* A row of the sheet that is not as it was made. */
typedef struct {
    int64_t line;
    int64_t original; /* the number of the row whose key it has, from 0; or NO_ORIGINAL */
    SavedCell *cells; /* by place */
    Token key, whole;
} SavedRow;

typedef struct {
    int64_t shown_rows, saved_rows;
    GArray *edited;  /* of SavedRow, by line */
    bool *is_intact; /* by number: the sheet has that row as it was made */
    GStringChunk *texts;
} Matching;

/* @shown gives the rows that @sheet was made with. */
Matching *matching_new(const SavedSheet *sheet, Source *shown, GError **error);
void matching_free(Matching *matching);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Matching, matching_free)

/* Sets @tokens, by place, for a row as it was made. */
void tokens_of_shown(const SavedSheet *sheet, const ShownCell *cells, Token *tokens);

/* Refuses more than EDITED_CELLS_MAX. */
bool edited_rows_check(const SavedSheet *sheet, size_t rows, GError **error);
