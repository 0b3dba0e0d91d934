/* Keeps the first or the last rows of each series. */
#pragma once

#include "store/select/shape/census.h"

/* Takes over @input, whose rows @census has counted. */
Source *trim_open(Source *input, const Census *census, int64_t kept, bool keeps_last);
