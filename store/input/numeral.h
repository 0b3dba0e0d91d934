/* How numbers are written: with a decimal point or comma, and with or without thousands marks. */
#pragma once

#include "store/input/scan.h"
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

/*
 * The commonest cell by far: a plain decimal of at most eight bytes after its sign, read as one
 * word. Eight bytes past @text must be readable. False for all else, some plain decimals included.
 */
static inline bool numeral_read_short(Text text, char mark, Cell *number)
{
    const uint64_t each = 0x0101010101010101;
    bool negative = text.bytes[0] == '-';
    size_t length = text.length - negative;
    if (length - 1 >= 8)
        return false;

    uint64_t word = load_word(text.bytes + negative) ^ '0' * each;
    bool starts_with_zero = !(word & 0xFF);
    word <<= 64 - 8 * length;
    uint64_t others = (((word + 0x76 * each) | word) & 0x80 * each) >> 7;
    uint64_t before = others - (others != 0);
    if ((others & before) | ((word & others * 0xFF) ^ others * (mark ^ '0')))
        return false;

    size_t decimals = 7 - (__builtin_ctzll(others | 1ULL << 56) >> 3);
    size_t whole = length - decimals - (others != 0);
    word = (word & ~(before | others * 0xFF)) | (word & before) << 8;
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
    word = (word * 10000 + (word >> 32)) & 0xFFFFFFFF;
    number->digits = negative ? -(int64_t)word : (int64_t)word;
    number->form = FORM_INTEGER + decimals;
    return !((others >> 56) | !whole | (starts_with_zero & (whole > 1)) | (negative & !word));
}
