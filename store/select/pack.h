/*
 * Joins small blocks, so that what follows a narrow selection pays its cost per block less often.
 */
#pragma once

#include "store/table/source.h"

/* Takes over @input. */
Source *pack_open(Source *input);
