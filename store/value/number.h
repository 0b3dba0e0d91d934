/* What the cells of a number column mean. Only conversions for output pass through a float. */
#pragma once

#include "store/value/cell.h"

/*
 * Whether a number column may hold @cell: an optional sign, then digits with an optional point and
 * exponent, or "inf" or "infinity" in any letter case.
 */
bool number_is_valid(Cell cell);

/* Digits alone that start with a needless zero, such as 007: a code, unless told otherwise. */
bool number_is_padded(Cell cell);

/* The same, or a plain decimal whose fraction ends in a zero, such as 1.0. */
bool number_has_spare_zeros(Cell cell);

/* Equal in value, exactly. False unless both are valid. */
bool number_equal(Cell a, Cell b);

/* Whether @sent equals @stored, or is the fraction @stored as a spreadsheet rounds it. */
bool number_respells(Cell stored, Cell sent);

/*
 * Whether it is a fraction of 16 or 17 digits, as programs print doubles. A workbook holds those
 * rounded, and any other long number, such as 9007199254740993, as text.
 */
bool spreadsheet_rounds(Cell cell);

/* The nearest double. NAN if @cell is not valid. */
double number_to_double(Cell cell);

/* By the decimals of a plain decimal, what its digits are multiplied by. */
extern const double POWERS_OF_A_TENTH[DECIMALS_MAX + 1];

/* False unless @cell is spelled as a whole number, without point or exponent, and fits. */
bool number_to_integer(Cell cell, int64_t *integer);

/* The room that a number takes once its exponent is applied. */
typedef struct {
    bool infinite;
    bool whole;      /* it is spelled without point or exponent */
    int significant; /* from its first to its last digit that is not 0 */
    int digits;      /* before the point */
    int decimals;    /* after the point, with any zeros that it is spelled with */
} NumberSize;

/* @cell is valid. */
NumberSize number_measure(Cell cell);

/* Its value times 10^@scale. False unless that is whole and has at most @precision (38) digits. */
bool number_to_scaled(Cell cell, int precision, int scale, __int128_t *scaled);

/*
 * Prints @cell without an exponent or a needless zero, and returns the end. NULL unless it is
 * valid and finite, and that takes at most @room bytes.
 */
char *number_print_plain(char *out, size_t room, Cell cell);

/* The fewest digits that read back as @value or, with @single, as the same float. */
Text double_print(char out[CELL_PRINT_MAX], double value, bool single);
