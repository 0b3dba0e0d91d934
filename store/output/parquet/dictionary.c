/*
 * Numbers a column's distinct values. Measurements mostly lie close together, and then index a
 * table directly. Other values are hashed, into a table that is kept sparse to avoid collisions.
 */
#include "store/output/parquet/dictionary.h"

#include <string.h>
#include <xxhash.h>

#include "store/output/parquet/bounds.h"
#include "store/output/parquet/packing.h"

enum {
    FIRST_SLOT_BITS = 6,
    SLOTS_PER_ENTRY = 8,
    OWN_SLOTS_MAX = 1 << 18,
    OWN_SLOTS_PER_WORD = 16, /* so that many short columns take little memory */
    TEXT_BYTES_MAX = 1 << 20,
};

void dictionary_clear(Dictionary *dictionary)
{
    if (dictionary->plain)
        g_string_free(dictionary->plain, true);
    g_clear_pointer(&dictionary->offsets, g_array_unref);
    g_free(dictionary->slots);
    *dictionary = (Dictionary){0};
}

size_t dictionary_memory_bytes(const Dictionary *dictionary)
{
    return (dictionary->plain ? dictionary->plain->allocated_len : 0) +
           (dictionary->offsets ? dictionary->count * sizeof(uint32_t) : 0) +
           (dictionary->slots ? sizeof(uint16_t) * dictionary->slot_count : 0);
}

int64_t *dictionary_words(const Dictionary *dictionary)
{
    return (int64_t *)dictionary->plain->str;
}

Text dictionary_text(const Dictionary *dictionary, size_t number)
{
    const char *entry =
        dictionary->plain->str + g_array_index(dictionary->offsets, uint32_t, number);
    uint32_t length;
    memcpy(&length, entry, sizeof length);
    return (Text){entry + sizeof length, length};
}

void plain_append_text(GString *out, Text text)
{
    uint32_t length = (uint32_t)text.length;
    char *entry = pack_space(out, sizeof length + length);
    memcpy(mempcpy(entry, &length, sizeof length), text.bytes, length);
}

static uint64_t hash_text(Text text)
{
    return XXH3_64bits(text.bytes, text.length);
}

static inline size_t first_slot(const Dictionary *dictionary, uint64_t hash)
{
    return hash >> (64 - dictionary->slot_bits);
}

static inline size_t next_slot(const Dictionary *dictionary, size_t slot)
{
    return (slot + 1) & (dictionary->slot_count - 1);
}

static void reset_slots(Dictionary *dictionary, size_t count)
{
    g_free(dictionary->slots);
    dictionary->slots = g_new0(uint16_t, count);
    dictionary->slot_count = count;
}

static void make_hashed_slots(Dictionary *dictionary)
{
    dictionary->slot_bits = MAX(bits_needed(dictionary->count * SLOTS_PER_ENTRY), FIRST_SLOT_BITS);
    reset_slots(dictionary, (size_t)1 << dictionary->slot_bits);
    for (size_t number = 0; number < dictionary->count; number++) {
        uint64_t hash = dictionary->offsets ? hash_text(dictionary_text(dictionary, number))
                                            : high_bits_hash(dictionary_words(dictionary)[number]);
        size_t slot = first_slot(dictionary, hash);
        while (dictionary->slots[slot])
            slot = next_slot(dictionary, slot);
        dictionary->slots[slot] = (uint16_t)(number + 1);
    }
}

/* Counts the value that was just appended to `plain`. Returns its number. */
static uint16_t occupy(Dictionary *dictionary, size_t slot)
{
    dictionary->slots[slot] = (uint16_t)++dictionary->count;
    if (dictionary->count * SLOTS_PER_ENTRY > dictionary->slot_count)
        make_hashed_slots(dictionary);
    return (uint16_t)(dictionary->count - 1);
}

/* Numbers words up to the first new one. Returns how many, and the free @slot for that one. */
static size_t find_known_words(const Dictionary *dictionary, const int64_t *words, size_t count,
                               uint16_t *numbers, size_t *slot)
{
    const int64_t *known = dictionary_words(dictionary);
    const uint16_t *slots = dictionary->slots;
    for (size_t i = 0; i < count; i++) {
        size_t at = first_slot(dictionary, high_bits_hash(words[i]));
        while (slots[at] && G_UNLIKELY(known[slots[at] - 1] != words[i]))
            at = next_slot(dictionary, at);
        if (G_UNLIKELY(!slots[at])) {
            *slot = at;
            return i;
        }
        numbers[i] = slots[at] - 1;
    }
    return count;
}

/* Counts round the end of the integers. */
static inline size_t own_slot(int64_t first_word, int64_t word)
{
    return (uint64_t)word - (uint64_t)first_word;
}

/* Sees to it that each of @words has a slot of its own. False if they lie too far apart. */
static bool make_own_slots(Dictionary *dictionary, const int64_t *words, size_t count)
{
    dictionary->words_seen += count;
    Extent extent = words_extent(words, count, false);
    size_t first = own_slot(dictionary->first_word, extent.least);
    size_t last = own_slot(dictionary->first_word, extent.greatest);
    if (first <= last && last < dictionary->slot_count)
        return true;

    const int64_t *known = dictionary_words(dictionary);
    Extent before = words_extent(known, dictionary->count, false);
    int64_t least = MIN(extent.least, before.least);
    size_t span = own_slot(least, MAX(extent.greatest, before.greatest));
    size_t most = MIN(dictionary->words_seen * OWN_SLOTS_PER_WORD, OWN_SLOTS_MAX);
    if (span >= most)
        return false;
    size_t margin = MIN(span, most - span) / 2;
    reset_slots(dictionary, span + 1 + 2 * margin);
    dictionary->first_word = (int64_t)((uint64_t)least - margin);
    for (size_t number = 0; number < dictionary->count; number++)
        dictionary->slots[own_slot(dictionary->first_word, known[number])] = (uint16_t)(number + 1);
    return true;
}

static bool find_in_own_slots(Dictionary *dictionary, const int64_t *words, size_t count,
                              size_t limit, uint16_t *numbers)
{
    pack_space(dictionary->plain, MIN(count, dictionary->slot_count) * sizeof *words);
    int64_t *known = dictionary_words(dictionary), first_word = dictionary->first_word;
    uint16_t *slots = dictionary->slots;
    size_t entries = dictionary->count, done = 0;
    for (; done < count; done++) {
        uint16_t *slot = &slots[own_slot(first_word, words[done])];
        if (G_UNLIKELY(!*slot)) {
            if (entries >= limit)
                break;
            known[entries++] = words[done];
            *slot = (uint16_t)entries;
        }
        numbers[done] = *slot - 1;
    }
    dictionary->count = entries;
    g_string_truncate(dictionary->plain, entries * sizeof *words);
    return done == count;
}

bool dictionary_find_words(Dictionary *dictionary, const int64_t *words, size_t count, size_t limit,
                           uint16_t *numbers)
{
    if (!count)
        return true;
    if (!dictionary->plain)
        dictionary->plain = g_string_new(NULL);
    if (!dictionary->slot_bits) {
        if (make_own_slots(dictionary, words, count))
            return find_in_own_slots(dictionary, words, count, limit, numbers);
        make_hashed_slots(dictionary);
    }
    for (size_t done = 0;; done++) {
        size_t slot = 0;
        done += find_known_words(dictionary, words + done, count - done, numbers + done, &slot);
        if (done == count)
            return true;
        if (dictionary->count >= limit)
            return false;
        g_string_append_len(dictionary->plain, (const char *)&words[done], sizeof *words);
        numbers[done] = occupy(dictionary, slot);
    }
}

bool dictionary_find_text(Dictionary *dictionary, Text text, size_t limit, uint16_t *number)
{
    if (!dictionary->plain) {
        dictionary->plain = g_string_new(NULL);
        dictionary->offsets = g_array_new(false, false, sizeof(uint32_t));
        make_hashed_slots(dictionary);
    }
    size_t slot = first_slot(dictionary, hash_text(text));
    for (; dictionary->slots[slot]; slot = next_slot(dictionary, slot)) {
        *number = dictionary->slots[slot] - 1;
        Text known = dictionary_text(dictionary, *number);
        if (known.length == text.length && memcmp(known.bytes, text.bytes, text.length) == 0)
            return true;
    }
    if (dictionary->count >= limit || dictionary->plain->len + text.length > TEXT_BYTES_MAX)
        return false;

    uint32_t offset = (uint32_t)dictionary->plain->len;
    g_array_append_val(dictionary->offsets, offset);
    plain_append_text(dictionary->plain, text);
    *number = occupy(dictionary, slot);
    return true;
}

void dictionary_close(Dictionary *dictionary, size_t count)
{
    if (!count) {
        dictionary_clear(dictionary);
        return;
    }
    if (count < dictionary->count)
        g_string_truncate(dictionary->plain,
                          dictionary->offsets ? g_array_index(dictionary->offsets, uint32_t, count)
                                              : count * sizeof(int64_t));
    dictionary->count = count;
    g_clear_pointer(&dictionary->slots, g_free);
}
