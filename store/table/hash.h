/* Hashes texts and a vector's cells. Cells with the same form and bytes have the same hash. */
#pragma once

#include <xxhash.h>

#include "store/table/block.h"

/* These two make a GHashTable whose keys are, or begin with, a Text. */
static inline guint text_hash(const void *data)
{
    const Text *text = data;
    return (guint)XXH3_64bits(text->bytes, text->length);
}

static inline gboolean text_equal(const void *a_data, const void *b_data)
{
    const Text *a = a_data, *b = b_data;
    return a->length == b->length && memcmp(a->bytes, b->bytes, a->length) == 0;
}

/* A decimal's digits, a text of up to eight bytes itself, or else a hash of the text. */
static inline uint64_t vector_word(const Vector *vector, size_t row)
{
    Cell cell = vector_get(vector, row);
    if (cell.form != FORM_TEXT)
        return (uint64_t)cell.digits;
    if (!cell.length || cell.length > sizeof(uint64_t))
        return XXH3_64bits(cell.text, cell.length);
    uint64_t word; /* may reach into the text's slack */
    memcpy(&word, cell.text, sizeof word);
    return GUINT64_FROM_LE(word) & UINT64_MAX >> (64 - 8 * cell.length);
}

static inline uint64_t word_hash(uint64_t word)
{
    unsigned __int128 product = (unsigned __int128)(word ^ 0x2d358dccaa6c78a5) * 0x9e3779b97f4a7c15;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t vector_hash(const Vector *vector, size_t row, uint64_t seed)
{
    return word_hash(vector_word(vector, row) ^ word_hash(seed + vector->forms[row]));
}

/* Of a row's cells in the @count @columns, or in the first @count if that is NULL. */
static inline uint64_t row_hash(const Block *block, size_t row, const size_t *columns, size_t count)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = vector_hash(&block->columns[columns ? columns[i] : i], row, hash);
    return hash;
}
