/* The units that a table states for its columns: in a line below the header, or in their names. */
#pragma once

#include "store/input/layout/header.h"

/* The line of units among those from the header down to @data_line, or NULL. */
const SampleRow *unit_line_find(const Header *header, int64_t data_line);

/* What a @cell of that line states, as an interned string, or NULL. */
const char *unit_of_cell(const char *cell);

/* The same for a name such as temp[°C]. */
const char *unit_of_name(const char *name);
