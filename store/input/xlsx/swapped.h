/*
 * Excel, opening text whose dates are in another order than its own, converts 11/03/2024 to the
 * 3rd of November, and leaves 13/03/2024 as text. Such a column has dates only up to the 12th, and
 * texts only past it. The order of its rows tells whether to turn the dates back.
 */
#pragma once

#include "store/input/xlsx/sheet.h"

/* How often a column's dates step forwards and back. */
typedef struct {
    int64_t last, forwards, backwards;
} DateSteps;

/* Starts zeroed. */
typedef struct {
    bool ruled_out;
    int64_t date_line; /* the first date that would change */
    int64_t text_line;
    bool has_clocks; /* in its texts */
    DateSteps as_saved, turned;
} Swapped;

typedef enum {
    SWAPPED_NO,
    SWAPPED_YES,
    SWAPPED_PERHAPS,
} SwapVerdict;

void swapped_note(Swapped *column, int64_t line, const SheetCell *cell);
SwapVerdict swapped_judge(const Swapped *column);

/* Exchanges the day and the month of a CONTENT_TIME cell, which is then spelled in @buffer. */
Text swapped_turn(const Swapped *column, Text date, char buffer[CELL_PRINT_MAX]);
