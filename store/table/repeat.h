/* Gives many rows one cell, whose text they then share. */
#pragma once

#include "store/table/block.h"

/* @rows is at least 1. */
static inline void vector_repeat(Vector *vector, size_t first, size_t rows, Cell cell)
{
    vector_set(vector, first, cell);
    memset(vector->forms + first, vector->forms[first], rows);
    for (size_t row = first + 1; row < first + rows; row++)
        vector->values[row] = vector->values[first];
}
