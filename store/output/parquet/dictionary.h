/* The distinct values of one column of a row group, numbered as they first appear. */
#pragma once

#include <glib.h>

#include "store/value/cell.h"

enum {
    DICTIONARY_ENTRIES = UINT16_MAX
};

/* Holds either words or texts. Starts zeroed. */
typedef struct {
    size_t count;
    GString *plain;  /* the values, as a dictionary page has them */
    GArray *offsets; /* of uint32_t: where each text is in `plain` */
    uint16_t *slots; /* numbers plus one */
    size_t slot_count;
    unsigned slot_bits; /* of an open hash table; 0 while each word has a slot of its own */
    int64_t first_word; /* whose own slot is the first */
    size_t words_seen;
} Dictionary;

/* Only its high bits depend on all of @word. */
static inline uint64_t high_bits_hash(int64_t word)
{
    return (uint64_t)word * 0x9E3779B97F4A7C15U;
}

void dictionary_clear(Dictionary *dictionary);
size_t dictionary_memory_bytes(const Dictionary *dictionary);

/* These number values, adding the new ones. False if that takes more than @limit entries. */
bool dictionary_find_words(Dictionary *dictionary, const int64_t *words, size_t count, size_t limit,
                           uint16_t *numbers);
bool dictionary_find_text(Dictionary *dictionary, Text text, size_t limit, uint16_t *number);

/* Keeps the first @count values. Nothing can be found or added after this. */
void dictionary_close(Dictionary *dictionary, size_t count);

int64_t *dictionary_words(const Dictionary *dictionary);
Text dictionary_text(const Dictionary *dictionary, size_t number);

/* Appends @text in Parquet's plain encoding. */
void plain_append_text(GString *out, Text text);
