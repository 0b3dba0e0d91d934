/*
 * Joins small blocks, so that what follows a narrow selection pays its cost per block less often.
 */
#pragma once

#include "store/table/source.h"

/* Takes over @input. */
Source *pack_open(Source *input);

/* The same, into blocks that are as large as @blocks usual ones. */
Source *pack_open_large(Source *input, size_t blocks);
