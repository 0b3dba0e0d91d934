/* Reads JSON Lines, or one JSON array of objects, as rows. */
#pragma once

#include "store/input/reader/records.h"

/* Takes the text from @table's payload. */
bool json_read(const DelimitedText *table, Records *records, GError **error);
