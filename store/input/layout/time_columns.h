/* Finds a header whose names are times: dates, years, months, days or times of day. */
#pragma once

#include "store/input/layout/header.h"

/*
 * If there is one, @header becomes that of the unpivoted table (see split/unpivot.h). It comes as
 * the ordinary search left it, which @found one or not.
 */
bool header_try_unpivot(const DelimitedText *table, const ReadContext *context,
                        const NameIndex *known, bool found, Header *header);

/* The same in the likeliest places alone, before the ordinary search, which is slow to give up. */
bool header_find_wide(const DelimitedText *table, const ReadContext *context,
                      const NameIndex *known, Header *header);
