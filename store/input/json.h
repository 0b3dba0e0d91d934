/* Reads JSON Lines, or one JSON array of objects, as rows. */
#pragma once

#include "store/input/json_rows.h"
#include "store/input/reader/records.h"

/*
 * Takes the text from @table's payload, where @rows says that it is. A row has the number of its
 * line, unless objects have shared one. @first_new_row is the table's `first_new_line` as a row.
 */
bool json_read(const DelimitedText *table, const JsonRows *rows, Records *records,
               int64_t *first_new_row, GError **error);
