/* The characters that may separate a table's fields. */
#pragma once

#include "store/input/split/delimited_text.h"
#include "store/table/settings.h"

enum {
    SEPARATORS_SIZE = 5
};

/* As a string, the likeliest first. Just one if the format, a setting or the file itself says. */
void separators_list(const DelimitedText *table, const Settings *settings,
                     char list[SEPARATORS_SIZE]);
