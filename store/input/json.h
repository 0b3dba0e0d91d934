/* Reads JSON Lines, or one JSON array of objects, as rows. */
#pragma once

#include "store/input/json_rows.h"
#include "store/input/reader/records.h"

/* Takes the text from @table's payload, where @rows says that it is. */
bool json_read(const DelimitedText *table, const JsonRows *rows, Records *records, GError **error);
