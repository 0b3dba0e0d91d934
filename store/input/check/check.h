/*
 * The last stage of reading. The layout and the rules are the best reading that could be found, and
 * each check holds them against the evidence of the whole input. Any fault refuses the input, so
 * its message names a setting that settles the matter.
 */
#pragma once

#include "store/input/typing/rules.h"

typedef struct {
    const ReadContext *context;
    const Layout *layout;
    const Rules *rules;
    const Evidence *evidence; /* of every row */
} Reading;

/* Runs all of the checks below. */
void reading_check(const Reading *reading, Faults *faults);

/* No other order of day, month and year fits as well, and no other century or calendar. */
void check_dates(const Reading *reading, Faults *faults);

/* No decimal mark was a guess. */
void check_decimal_marks(const Reading *reading, Faults *faults);

/* No column became text because its numbers have the other decimal mark. */
void check_mixed_marks(const Reading *reading, Faults *faults);

/* No column has a few words among its numbers. */
void check_stray_words(const Reading *reading, Faults *faults);

/* The cells of a number column have one unit, which is that of the dataset's earlier files. */
void check_units(const Reading *reading, Faults *faults);
