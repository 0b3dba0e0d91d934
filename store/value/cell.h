/*
 * One value, with its exact spelling. A plain decimal such as -12.50 is held as its digits and its
 * number of decimals, which prints back to the same bytes; anything else is held as text. The form
 * says nothing about the column's type: 1e-3 in a number column is text in form, and 42 in a text
 * column may have either form.
 */
#pragma once

#include <stdbool.h>

#include "store/value/decimal.h"

enum {
    FORM_EMPTY = 0,
    FORM_INTEGER = 1, /* FORM_INTEGER + n is a plain decimal with n decimals */
    FORM_TEXT = 32,   /* never of length 0 */
    DECIMALS_MAX = FORM_TEXT - FORM_INTEGER - 1,
};

typedef struct {
    union {
        int64_t digits;
        const char *text; /* lent, and not terminated */
    };
    uint32_t length;
    uint8_t form;
} Cell;

typedef struct {
    const char *bytes;
    size_t length;
} Text;

bool text_has_digit(Text text);

static inline bool form_is_decimal(uint8_t form)
{
    return (uint8_t)(form - FORM_INTEGER) <= DECIMALS_MAX;
}

/* Keeps @text in text form, whatever it spells. */
static inline Cell cell_of_text(const char *text, size_t length)
{
    if (!length)
        return (Cell){.digits = 0, .form = FORM_EMPTY};
    return (Cell){.text = text, .length = (uint32_t)length, .form = FORM_TEXT};
}

/* The most compact form of @text. "-0", "+1", ".5" and "007" are not plain decimals. */
Cell cell_parse(const char *text, size_t length);

/* The cell's bytes, which are either its own or in @buffer. */
Text cell_text(Cell cell, char buffer[CELL_PRINT_MAX]);
char *cell_dup(Cell cell);

/* Both go by the cells' bytes, in either form. */
bool cell_equal(Cell a, Cell b);
int cell_compare(Cell a, Cell b);

/* Whether @text holds a comma, a quote or a line end. */
bool text_has_delimiter(const char *text, size_t length);

/* Reading would drop such a space unless it is quoted. @length is not 0. */
static inline bool text_has_outer_space(const char *text, size_t length)
{
    return text[0] == ' ' || text[0] == '\t' || text[length - 1] == ' ' || text[length - 1] == '\t';
}

/* Either of the two above. */
bool text_needs_quotes(const char *text, size_t length);

/* Its size as a field of data.csv, with any quoting. */
size_t cell_csv_bytes(Cell cell);
