/* Turns a sheet into rows of text, as its author saw them. A line is a row of the sheet. */
#pragma once

#include "store/input/split/delimited_text.h"
#include "store/input/xlsx/workbook.h"

extern const char NEVER_CALCULATED[];

/* Fills @table, and adds to @notes what had to be mended. */
bool sheet_to_text(const Archive *archive, const Workbook *workbook, const SheetEntry *entry,
                   DelimitedText *table, GString *notes, GError **error);
