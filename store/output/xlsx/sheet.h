/* A workbook of one sheet, filled row by row. Only the present row is held in memory. */
#pragma once

#include "store/base/error.h"
#include "store/value/cell.h"

#define SHEET_NAME "data"

enum {
    SHEET_ROWS = 1048576,
    SHEET_COLUMNS = 16384,
    SHEET_CELL_CHARACTERS = 32767,
    SHEET_CREATED_SECONDS = 946684800, /* 2000-01-01, so that equal rows give equal bytes */
};

typedef enum {
    STYLE_GENERAL,
    STYLE_HEADER,
    STYLE_TEXT,
    STYLE_WHOLE, /* all digits, where the general style would show an exponent */
    STYLE_DATE,
    STYLE_SECONDS,
    STYLE_MILLIS,
    STYLE_COUNT,
} SheetStyle;

typedef struct Sheet Sheet;

/* The first row is a frozen header. Nothing is written to @fd before sheet_finish(). */
Sheet *sheet_new(size_t columns, const char *comments, int fd, const char *scratch_directory,
                 GError **error);
void sheet_free(Sheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sheet, sheet_free)

/* For the cells that a user fills later. Those that are put there must have styles of their own. */
void sheet_style_column(Sheet *sheet, size_t column, SheetStyle style);

/* Rows come in order. @width is the characters that the number takes in that style. */
void sheet_put_number(Sheet *sheet, size_t row, size_t column, double number, SheetStyle style,
                      size_t width);

void sheet_put_boolean(Sheet *sheet, size_t row, size_t column, bool value);

/* Never a formula. False if it is too long for a cell. */
bool sheet_put_text(Sheet *sheet, size_t row, size_t column, Text text, SheetStyle style);

bool sheet_finish(Sheet *sheet, GError **error);
