/* How numbers are written: with a decimal point or comma, and with or without thousands marks. */
#pragma once

#include "store/value/cell.h"

/* What one cell says of its column. The same whichever way the column is being read. */
typedef enum {
    CELL_WHOLE = 1 << 0,       /* the same number with either mark */
    CELL_POINT = 1 << 1,       /* a number only if the decimal mark is a point */
    CELL_COMMA = 1 << 2,       /* only if it is a comma */
    CELL_DOUBT_POINT = 1 << 3, /* 1.234 */
    CELL_DOUBT_COMMA = 1 << 4, /* 1,234 */
    CELL_CODE = 1 << 5,        /* 007, or 10.200.100.100 */
    CELL_WORD = 1 << 6,
    CELL_MISSING = 1 << 7,
    CELL_SYMBOL = 1 << 8,    /* missing too, but it may mean something where no cell is a number */
    CELL_REWRITTEN = 1 << 9, /* with another kind: as a number, it loses spaces or marks */
    CELL_WRAPPED = 1 << 10,  /* with another kind: it is ="007", or has spaces in a sheet */

    CELL_NUMBERS = CELL_WHOLE | CELL_POINT | CELL_COMMA | CELL_DOUBT_POINT | CELL_DOUBT_COMMA,
} CellKind;

enum {
    NUMERAL_BYTES_MAX = 128
};

/* Without the spaces around it, no-break ones too. */
Text numeral_trim(Text text);

/* @text is trimmed, and not empty. */
unsigned numeral_classify(Text text);

/* Whether @text is a number with either mark. */
bool text_is_numeral(Text text);

/* The number that @text spells with @mark, as it is stored. Its text may be in @buffer. */
bool numeral_read(Text text, char mark, char buffer[NUMERAL_BYTES_MAX], Cell *number);
