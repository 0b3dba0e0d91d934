/*
 * Measures and prints a vector's cells many at a time, with vector instructions. That works for
 * short cells, which most are: empty ones, and plain decimals of up to eight characters.
 */
#pragma once

#include "store/table/block.h"

enum {
    PRINT_SHORT_ROWS = 256,
    NOT_SHORT = 0xff
};

/*
 * Gives each cell's length or NOT_SHORT, and a short one's characters as the first bytes of a word
 * in memory. Takes 1 to PRINT_SHORT_ROWS rows.
 */
void vector_print_short(const Vector *vector, size_t first, size_t rows, uint8_t *lengths,
                        uint64_t *words);

/* The digits of the same rows for decimal_print_padded(), which pays if most of them are long. */
void vector_pad_digits(const Vector *vector, size_t first, size_t rows,
                       char (*padded)[PADDED_DIGITS]);

/* True if one look at all its text shows no delimiter, which spares a look at each of @rows. */
bool vector_is_plain(const Vector *vector, size_t rows);

/* What the cells of those rows, times aside, take in data.csv. */
int64_t block_cell_bytes(const Block *block, size_t first, size_t rows);
