/*
 * The codec for a vector whose cells repeat: each distinct cell once, then an index for each row.
 */
#pragma once

#include "store/chunk/cells.h"

/* Writes nothing, and returns false, where the plain codec would do as well. */
bool dictionary_encode(GByteArray *out, const Vector *vector, size_t rows,
                       const SeriesNumber *series);

/* @vector has room for the wanted cells, and no text yet. */
bool dictionary_decode(Wire *wire, Vector *vector, Wanted wanted);

/* Only its distinct cells, as a block of one column whose times are 0. NULL if it is damaged. */
Block *dictionary_decode_entries(Wire *wire, size_t rows);
