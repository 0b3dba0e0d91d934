/* Finds the array that holds a JSON document's rows, as in {"unit": "Wh", "values": [...]}. */
#pragma once

#include "store/input/split/delimited_text.h"
#include "store/table/settings.h"

typedef struct {
    int64_t offset, line; /* of its opening bracket */
    char *path;           /* such as energy.values; NULL if the rows are at the top */
} JsonRows;

/* Text that is not JSON gives the top, and is left for the reader to refuse. */
bool json_rows_find(const DelimitedText *table, const Settings *settings, JsonRows *rows,
                    GError **error);
