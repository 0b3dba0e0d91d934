/* Cuts blocks that are about to be given many more columns, so that they stay within bounds. */
#pragma once

#include "store/table/source.h"

/* Takes over @input, whose blocks will have @columns. */
Source *split_open(Source *input, size_t columns);
