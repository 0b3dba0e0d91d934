/* A number as it is shown to people: ($1,204.50), 40,50-, −3.5 °C, 1.08%, 32.9M or １２. */
#pragma once

#include "store/input/syntax/numeral.h"

enum {
    UNIT_SIZE = 24
};

typedef enum {
    /* What was written around the digits. */
    AMOUNT_PARENTHESES = 1 << 0,
    AMOUNT_TRAILING_MINUS = 1 << 1,
    AMOUNT_TYPOGRAPHIC = 1 << 2, /* a minus sign or digits that are not ASCII */
    AMOUNT_CURRENCY = 1 << 3,
    AMOUNT_MULTIPLE = 1 << 4, /* 1.2M */
    AMOUNT_KELVIN = 1 << 5,   /* 273.15K, which could be a multiple too */

    /* 12B, 5m and 3 Main may be labels, which only the rest of their column can tell. */
    AMOUNT_LABEL = 1 << 6,
    AMOUNT_LABEL_FRACTION = 1 << 7, /* 1.5m */
    AMOUNT_LABEL_UNKNOWN = 1 << 8,  /* 12 crates: it ends in no known unit */
    AMOUNT_LABEL_NAME = 1 << 9,     /* 3 Main, 12B: nor in anything that looks like one */

    AMOUNT_FOOTNOTE = 1 << 10, /* 12.3* */
} AmountTrait;

typedef struct {
    unsigned kind;   /* the CellKind of its number */
    unsigned traits; /* of AmountTrait */
    int exponent;    /* of the power of ten that a multiple stands for */
    char unit[UNIT_SIZE];
    size_t length;
    char numeral[NUMERAL_BYTES_MAX]; /* the sign, digits and marks alone */
} Amount;

/* For a trimmed cell in valid UTF-8 that is no plain numeral. */
bool amount_parse(Text text, Amount *amount);

/* As numeral_read(). With @multiply, 1.2M is 1200000. */
bool amount_read(const Amount *amount, char mark, bool multiply, char buffer[NUMERAL_BYTES_MAX],
                 Cell *number);

/* Whether @text is a numeral, or an amount that cannot be a label. */
bool text_is_amount(Text text);
