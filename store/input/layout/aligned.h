/* Finds out whether a table's columns are set apart by spaces, and where they stand. */
#pragma once

#include "store/input/layout/header.h"

/*
 * Replaces @header, as the other separators gave it, if spaces give a better one. @cause is why
 * they gave none, or NULL. It is cleared or replaced to match.
 */
void header_try_spaces(const DelimitedText *table, const ReadContext *context,
                       const NameIndex *known, Header *header, GError **cause);

/* For a long table that plainly has no other separator, since those are slow to give up. */
bool header_find_aligned(const DelimitedText *table, const ReadContext *context,
                         const NameIndex *known, Header *header);
