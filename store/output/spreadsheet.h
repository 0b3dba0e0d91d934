/* Keeps users' names and messages text when a report in CSV is opened in a spreadsheet. */
#pragma once

#include "store/table/source.h"

/*
 * Appends @text as a field of CSV, and then @ending. It is on one line, no terminal obeys it, and
 * no spreadsheet evaluates it.
 */
void spreadsheet_print(GString *out, const char *text, char ending);

/* Takes over @input, which shares no block, and treats so its text columns from @first to @end. */
Source *spreadsheet_open(Source *input, size_t first, size_t end);
