/*
 * A cell that is merged down several rows is saved only in the first, and belongs to each. Rows
 * without a figure of their own, such as titles and the levels of a header, are left as they are.
 */
#pragma once

#include "store/input/xlsx/sheet.h"

typedef struct Merges Merges;

Merges *merges_new(void);
void merges_free(Merges *merges);

/* While the sheet is first read. False if there are more ranges than the limit. */
void merges_note_row(Merges *merges, const SheetRow *row);
bool merges_add(Merges *merges, const char *range);

/* After that: whether the sheet must be read again, with each row passed through merges_fill(). */
bool merges_prepare(Merges *merges);

/* The cells of the result are lent until the next call. */
SheetRow merges_fill(Merges *merges, const SheetRow *row);
