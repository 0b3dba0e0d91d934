#include "store/chunk/dictionary.h"

#include "store/table/hash.h"

enum {
    MIN_ROWS = 4,
    SAMPLES = 16,
    LONG_DIGITS = 1 << 24, /* steps below this are stored as well without a dictionary */
    TRIAL_ROWS = 1024,     /* after these, nearly all cells being distinct ends the attempt */
};

typedef struct {
    union {
        uint64_t word; /* while the entries are found, */
        double number; /* and while they are sorted */
    };
    uint32_t row, index;
} DictionaryEntry;

/* Text, and long spellings such as those of floats, are what a dictionary shortens. */
static bool vector_is_wordy(const Vector *vector, size_t rows)
{
    if (vector->text_bytes >= rows / 4 + 1)
        return true;
    unsigned wordy = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        size_t row = 1 + (rows - 1) * i / SAMPLES;
        uint64_t step = (uint64_t)vector->values[row] - (uint64_t)vector->values[row - 1];
        wordy += vector->forms[row] == FORM_TEXT ||
                 (vector->forms[row - 1] != FORM_TEXT && magnitude((int64_t)step) >= LONG_DIGITS);
    }
    return wordy >= SAMPLES / 4;
}

/* The cell at @row has @word. */
static inline bool entry_holds(const DictionaryEntry *entry, const Vector *vector, size_t row,
                               uint64_t word)
{
    if (entry->word != word || vector->forms[entry->row] != vector->forms[row])
        return false;
    Cell own = vector_get(vector, entry->row), cell = vector_get(vector, row);
    return own.length == cell.length &&
           (own.length <= sizeof word || memcmp(own.text, cell.text, own.length) == 0);
}

/* Lists each distinct cell's first row, and each row's place in that list. 0 if there are many. */
static size_t entries_find(const Vector *vector, size_t rows, DictionaryEntry *entries,
                           int64_t *indexes)
{
    const Vector cells = *vector; /* lets the compiler keep it in registers */
    size_t mask = ((size_t)1 << g_bit_storage(rows)) - 1, count = 0;
    g_autofree uint32_t *slots = g_new0(uint32_t, mask + 1);
    for (size_t row = 0; row < rows; row++) {
        if (row && cells.values[row] == cells.values[row - 1] &&
            cells.forms[row] == cells.forms[row - 1]) {
            indexes[row] = indexes[row - 1];
            continue;
        }
        uint64_t word = vector_word(&cells, row);
        size_t slot = word_hash(word) & mask;
        while (slots[slot] && !entry_holds(&entries[slots[slot] - 1], &cells, row, word))
            slot = (slot + 1) & mask;
        if (!slots[slot]) {
            bool all_new = vector->forms[row] != FORM_TEXT || vector->text_bytes > 24 * rows;
            if (count == rows / 2 || (all_new && count == TRIAL_ROWS && row < count + count / 64))
                return 0;
            entries[count] =
                (DictionaryEntry){.word = word, .row = (uint32_t)row, .index = (uint32_t)count};
            slots[slot] = (uint32_t)++count;
        }
        indexes[row] = slots[slot] - 1;
    }
    return count;
}

static int entry_compare(const void *a_data, const void *b_data, G_GNUC_UNUSED void *unused)
{
    const DictionaryEntry *a = a_data, *b = b_data;
    return (a->number > b->number) - (a->number < b->number);
}

/* In order of value, a smooth series has indexes that are smooth too. */
static void entries_sort(const Vector *vector, size_t rows, DictionaryEntry *entries, size_t count,
                         int64_t *indexes)
{
    for (size_t i = 0; i < count; i++) {
        Cell cell = vector_get(vector, entries[i].row);
        entries[i].number =
            form_is_decimal(cell.form)
                ? (double)cell.digits /
                      (double)POWERS_OF_TEN[MIN(cell.form - FORM_INTEGER, DIGITS_MAX)]
                : 0;
    }
    g_qsort_with_data(entries, (int)count, sizeof *entries, entry_compare, NULL);

    g_autofree uint32_t *places = g_new(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        places[entries[i].index] = (uint32_t)i;
    for (size_t row = 0; row < rows; row++)
        indexes[row] = places[indexes[row]];
}

bool dictionary_encode(GByteArray *out, const Vector *vector, size_t rows,
                       const SeriesNumber *series)
{
    if (rows < MIN_ROWS || !vector_is_wordy(vector, rows))
        return false;
    g_autofree DictionaryEntry *entries = g_new(DictionaryEntry, rows / 2);
    g_autofree int64_t *indexes = g_new(int64_t, rows);
    size_t count = entries_find(vector, rows, entries, indexes);
    if (!count)
        return false;
    if (vector->text_bytes < rows)
        entries_sort(vector, rows, entries, count, indexes);

    g_autofree int64_t *values = g_new(int64_t, count);
    g_autofree uint8_t *forms = g_new(uint8_t, count);
    for (size_t i = 0; i < count; i++) {
        values[i] = vector->values[entries[i].row];
        forms[i] = vector->forms[entries[i].row];
    }
    wire_put(out, count);
    cells_encode(out, &(Vector){values, forms, vector->text, vector->text_bytes, 0}, count, NULL);
    integers_encode(out, indexes, rows, series);
    return true;
}

bool dictionary_decode(Wire *wire, Vector *vector, Wanted wanted)
{
    size_t count = wire_get_at_most(wire, wanted.stored);
    g_autofree int64_t *entry_values = g_new(int64_t, count);
    g_autofree uint8_t *entry_forms = g_malloc(count);
    int64_t *restrict values = vector->values;
    uint8_t *restrict forms = vector->forms;

    /* The entries' text becomes the vector's. */
    Vector entries = {entry_values, entry_forms, vector->text, 0, vector->text_capacity};
    bool decoded = count && cells_decode(wire, &entries, wanted_all(count, NULL));
    *vector = (Vector){values, forms, entries.text, entries.text_bytes, entries.text_capacity};
    if (!decoded || !integers_decode(wire, values, wanted))
        return wire_fail(wire);
    for (size_t row = 0; row < wanted.count; row++) {
        uint64_t index = values[row];
        if (index >= count)
            return wire_fail(wire);
        values[row] = entry_values[index];
        forms[row] = entry_forms[index];
    }
    return true;
}

Block *dictionary_decode_entries(Wire *wire, size_t rows)
{
    size_t count = wire_get_at_most(wire, rows);
    g_autoptr(Block) entries = block_new(1, count);
    memset(entries->times, 0, count * sizeof *entries->times);
    entries->rows = count;
    return count && cells_decode(wire, entries->columns, wanted_all(count, NULL))
               ? g_steal_pointer(&entries)
               : NULL;
}
