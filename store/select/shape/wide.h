/* Gives a row for each time, and a column for each series and column. */
#pragma once

#include "store/select/shape/census.h"

/* A CensusVisit. @rows is the Schema of what is to be made wide. */
bool wide_check(const Block *block, uint32_t *series, const Census *census, void *rows,
                GError **error);

/* Takes over @input, which has keys, and whose rows @census has counted. */
Source *wide_open(Source *input, const Census *census, GError **error);
