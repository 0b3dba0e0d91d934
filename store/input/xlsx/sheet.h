/* Walks the rows of one sheet, with each cell spelled as text. */
#pragma once

#include "store/input/xlsx/workbook.h"

typedef enum {
    CONTENT_STRING,
    CONTENT_NUMBER,
    CONTENT_TIME, /* a date or a clock, spelled as in ISO 8601 */
} CellContent;

typedef struct {
    size_t column;
    Text text; /* empty only for a formula without a result */
    CellContent content;
    bool formula;
    bool percent; /* 0.05 is shown as 5% */
    bool error;   /* the text is such as #N/A */
    double days;  /* the number behind a time */
} SheetCell;

/* It has cells, which are in order, and lent. */
typedef struct {
    int64_t line;
    size_t count;
    SheetCell *cells;
} SheetRow;

typedef struct {
    /* Setting @done ends the walk. */
    bool (*row)(void *data, const SheetRow *row, bool *done, GError **error);
    /* May be NULL. Ranges such as A2:A5 come after all of the rows. */
    bool (*merged)(void *data, const char *range, GError **error);
} SheetHandlers;

bool sheet_walk(const Archive *archive, const Workbook *workbook, const SheetEntry *entry,
                const SheetHandlers *handlers, void *data, GError **error);

/* Whether it is a number or a time, or text that starts like one. */
static inline bool sheet_cell_is_figure(const SheetCell *cell)
{
    return cell->content != CONTENT_STRING || g_ascii_isdigit(cell->text.bytes[0]);
}

/* Reads the letters of a reference such as AB12, counting from 1. 0 if there are none. */
size_t sheet_column_parse(const char **reference);
