#include "store/output/values/distinct.h"

#include <xxhash.h>

#include "store/table/hash.h"

enum {
    RECENT_SLOTS = 1024
};

typedef struct {
    Distinct found;
    size_t mask;
    int32_t *slots; /* a code + 1, or 0 */
} Finder;

static int32_t code_find(Finder *finder, Cell cell)
{
    char buffer[CELL_PRINT_MAX];
    Text text = cell_text(cell, buffer);
    Distinct *found = &finder->found;
    size_t slot = XXH3_64bits(text.bytes, text.length) & finder->mask;
    for (; finder->slots[slot]; slot = (slot + 1) & finder->mask) {
        Text other = found->texts[finder->slots[slot] - 1];
        if (other.length == text.length && memcmp(other.bytes, text.bytes, text.length) == 0)
            return finder->slots[slot] - 1;
    }
    if (cell.form != FORM_TEXT) {
        found->printed = found->printed ?: g_string_chunk_new(4096);
        text.bytes = g_string_chunk_insert_len(found->printed, text.bytes, (gssize)text.length);
    }
    found->texts[found->count++] = text;
    return (finder->slots[slot] = (int32_t)found->count) - 1;
}

Distinct vector_find_distinct(const Vector *vector, size_t rows, int32_t *codes)
{
    size_t mask = ((size_t)2 << g_bit_storage(rows)) - 1;
    g_autofree int32_t *slots = g_new0(int32_t, mask + 1);
    Finder finder = {{.texts = g_new(Text, rows + 1)}, mask, slots};

    /* Cells that repeat mostly share their bytes, and are then known by their place. */
    struct {
        int64_t place;
        int32_t code;
    } recent[RECENT_SLOTS] = {0};
    const int64_t *values = vector->values;
    const uint8_t *forms = vector->forms;
    for (size_t row = 0; row < rows; row++) {
        size_t slot = word_hash(values[row]) % RECENT_SLOTS;
        if (G_UNLIKELY(forms[row] != FORM_TEXT)) {
            codes[row] =
                forms[row] == FORM_EMPTY ? -1 : code_find(&finder, vector_get(vector, row));
            continue;
        }
        if (recent[slot].place != values[row]) {
            recent[slot].place = values[row];
            recent[slot].code = code_find(&finder, vector_get(vector, row));
        }
        codes[row] = recent[slot].code;
    }
    return finder.found;
}

void distinct_clear(Distinct *distinct)
{
    g_clear_pointer(&distinct->texts, g_free);
    g_clear_pointer(&distinct->printed, g_string_chunk_free);
}
