/* The stream that numbers each row's series, so that a value can be predicted from its own. */
#pragma once

#include "store/chunk/integers.h"
#include "store/table/block.h"

/* Numbers the distinct combinations of the @keys columns. NULL if that would predict nothing. */
SeriesNumber *series_number(const Block *block, const size_t *keys, size_t key_count);

void series_encode(GByteArray *out, const SeriesNumber *series, size_t rows);

/* NULL if the stream is damaged. */
SeriesNumber *series_decode(Wire *wire, size_t rows);
