/*
 * Decides how each value goes into a sheet. One that a spreadsheet would alter is shown as text, in
 * a spelling that reads back as the same value.
 */
#pragma once

#include "store/output/xlsx/sheet.h"
#include "store/table/source.h"

typedef enum {
    SHOWN_EMPTY,
    SHOWN_NUMBER, /* also a date, in days */
    SHOWN_BOOLEAN,
    SHOWN_TEXT,
} ShownKind;

typedef struct {
    ShownKind kind;
    SheetStyle style;
    double number; /* 1 or 0 for a boolean */
    size_t width;  /* the characters that a number takes in its style */
    Text text;
    char buffer[CELL_PRINT_MAX + sizeof "+00:00"];
} ShownCell;

/* How many cells a row of the sheet has. */
static inline size_t shown_count(const Schema *schema)
{
    return schema->count + (schema->time_name != NULL);
}

/* Where a column of the schema goes among them. The time is at `leading`. */
static inline size_t shown_place(const Schema *schema, size_t column)
{
    return column + (schema->time_name && column >= schema->leading);
}

/* That of dates with this precision. */
SheetStyle shown_date_style(TimePrecision precision);

/* @cells are by place, and lent. */
typedef bool (*ShownVisitor)(void *data, const Block *block, size_t row, const ShownCell *cells,
                             GError **error);

/* Visits all rows of @source, in its order. */
bool shown_rows_visit(Source *source, ShownVisitor visit, void *data, GError **error);
