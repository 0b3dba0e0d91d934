/* The plain codec for a vector: each cell's form, then its decimals' digits, then its texts. */
#pragma once

#include "store/chunk/integers.h"
#include "store/table/block.h"

void cells_encode(GByteArray *out, const Vector *vector, size_t rows, const SeriesNumber *series);

/* @vector has room for the wanted cells, and no text yet. */
bool cells_decode(Wire *wire, Vector *vector, Wanted wanted);
