/* Tells the row numbers that pandas and R write from an unnamed column of ids. */
#pragma once

#include "store/input/layout/header.h"

/* Whether the first field is to be dropped. @body has the first rows. */
bool header_has_row_numbers(const Header *header, const GPtrArray *body, const ReadContext *context,
                            const NameIndex *known);
