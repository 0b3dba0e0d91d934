/*
 * Decimal arithmetic for sums and means. A result is exact as long as it fits DECIMAL128_DIGITS
 * significant digits; past that, its last digits are dropped. No value passes through a float.
 */
#pragma once

#include "store/value/cell.h"

enum {
    DECIMAL128_DIGITS = 37,
    DECIMAL128_PRINT_MAX = 96,
    MEAN_DIGITS = 15, /* what a spreadsheet or a double keeps */
};

typedef __int128 Int128;

/* digits / 10^decimals. Zeroed, it is 0. */
typedef struct {
    Int128 digits;
    int decimals;     /* negative for a multiple of ten, such as 1e40 */
    uint8_t infinite; /* a bit for each sign; both together are no number */
} Decimal128;

/* How a sum of inf and -inf is spelled while more may be added to it. */
#define DECIMAL128_UNDEFINED "nan"

/* @cell is a valid number, or DECIMAL128_UNDEFINED. */
Decimal128 decimal128_of_cell(Cell cell);

Decimal128 decimal128_add(Decimal128 a, Decimal128 b);
int decimal128_compare(Decimal128 a, Decimal128 b);

/* Compares two valid numbers by value. */
static inline int cell_compare_number(Cell a, Cell b)
{
    int finer = a.form - b.form;
    if (a.form == FORM_TEXT || b.form == FORM_TEXT || finer > DIGITS_MAX || finer < -DIGITS_MAX)
        return decimal128_compare(decimal128_of_cell(a), decimal128_of_cell(b));
    Int128 a_digits = (Int128)a.digits * POWERS_OF_TEN[finer < 0 ? -finer : 0];
    Int128 b_digits = (Int128)b.digits * POWERS_OF_TEN[finer > 0 ? finer : 0];
    return (a_digits > b_digits) - (a_digits < b_digits);
}

/* Rounded to MEAN_DIGITS, but never to fewer decimals than @sum has. No zeros trail. */
Decimal128 decimal128_mean(Decimal128 sum, int64_t count);

/* Any text of the cell is in @buffer. It is empty for inf - inf. */
Cell decimal128_to_cell(Decimal128 decimal128, char buffer[DECIMAL128_PRINT_MAX]);
