/* Finds the table in a saved workbook, and gives its cells by the columns that it was made with. */
#pragma once

#include "store/edit/tokens.h"
#include "store/input/layout/names.h"
#include "store/select/select.h"

/* What a save may do to the columns. */
typedef struct {
    bool may_differ;        /* it may lack some, and bring new ones */
    const GPtrArray *only;  /* NULL, or the names of the only ones that count */
    const Schema *newest;   /* the dataset's, in which a new one is looked for first */
    const NameIndex *names; /* those of its columns, and their aliases */
} ColumnLeeway;

typedef struct {
    const Archive *archive; /* lent */
    Workbook *workbook;
    const SheetEntry *entry;
    int64_t header_line;
    Schema *view;   /* the columns that it was made with, and then any new ones */
    size_t shown;   /* how many of them it was made with */
    bool *counts;   /* by place in the view: the sheet has that column, and it counts */
    bool is_narrow; /* the dataset has columns that it lacks, or that do not count */
    GArray *places; /* by column of the sheet: its place, or what else it is */
} SavedSheet;

/*
 * @shown has the columns that the workbook was made with. Fails as ERROR_NOT_FOUND if no sheet has
 * a header with its time and keys.
 */
SavedSheet *saved_sheet_open(const Archive *archive, const Schema *shown, ColumnLeeway leeway,
                             GError **error);
void saved_sheet_free(SavedSheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SavedSheet, saved_sheet_free)

/* Whether the numbers at @place count days, and whether it is part of the key. */
bool place_is_date(const Schema *view, size_t place);
bool place_is_key(const Schema *view, size_t place);

typedef struct {
    Token token;
    const char *text;
    uint32_t length;
    bool is_number, is_percent;
} SavedCell;

/* @cells are by place, and lent. One that is empty or does not count is zeroed. */
typedef bool (*SavedVisitor)(void *data, int64_t line, const SavedCell *cells, GError **error);

/* Visits the rows below the header that have a cell, also those that a filter hides. */
bool saved_sheet_visit(const SavedSheet *sheet, SavedVisitor visit, void *data, GError **error);
