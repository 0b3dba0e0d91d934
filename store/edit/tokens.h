/*
 * A token is a hash of what a cell holds, as far as every spreadsheet keeps that: 15 digits of a
 * number, the millisecond of a date, and text apart from its control characters. So a cell whose
 * token is the one that it was shown with was not edited, whatever its format is now.
 */
#pragma once

#include "store/input/xlsx/sheet.h"
#include "store/output/xlsx/shown.h"

/* 0 for an empty cell. */
typedef uint64_t Token;

/* @is_date says that the numbers of its column count days. */
Token token_of_shown(const ShownCell *cell, bool is_date);
Token token_of_saved(const SheetCell *cell, bool is_date, const Workbook *workbook);

/* One for @token and then @next, in that order. */
Token token_join(Token token, Token next);
