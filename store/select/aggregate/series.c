/*
 * Numbers the series of some rows. A row is first looked up by a word of each key, which for short
 * keys says all, and its text is rarely hashed or compared.
 */
#include "store/select/aggregate/series.h"

#include "store/table/hash.h"
#include "store/table/key.h"

enum {
    RECENT_SLOTS = 2048
};

/* The row that a slot saw last. */
typedef struct {
    uint64_t word;
    uint32_t size; /* its first key's form and length; 0 while the slot is free */
    uint32_t series;
} RecentRow;

struct SeriesTable {
    const Schema *schema;
    GArray *rows;    /* of SeriesRow: the first of each series */
    uint32_t *slots; /* a series + 1, or 0 */
    size_t slot_mask, most;
    RecentRow recent[RECENT_SLOTS];
};

uint64_t series_hash(const Block *block, const Schema *schema, size_t row)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < schema->key_count; i++) {
        char buffer[CELL_PRINT_MAX];
        Text text = cell_text(vector_get(&block->columns[schema->keys[i]], row), buffer);
        hash = XXH3_64bits_withSeed(text.bytes, text.length, hash);
    }
    return hash;
}

SeriesTable *series_table_new(const Schema *schema, size_t most)
{
    SeriesTable *table = g_new0(SeriesTable, 1);
    table->schema = schema;
    table->rows = g_array_new(false, false, sizeof(SeriesRow));
    table->slot_mask = 255;
    table->slots = g_new0(uint32_t, table->slot_mask + 1);
    table->most = most;
    return table;
}

void series_table_free(SeriesTable *table)
{
    g_array_unref(table->rows);
    g_free(table->slots);
    g_free(table);
}

static bool row_is_of(const SeriesTable *table, const Block *block, size_t row, uint32_t series)
{
    SeriesRow first = g_array_index(table->rows, SeriesRow, series);
    for (size_t i = 0; i < table->schema->key_count; i++) {
        size_t key = table->schema->keys[i];
        const Vector *cells = &block->columns[key];
        bool shared = block == first.block && cells->values[row] == cells->values[first.row] &&
                      cells->forms[row] == cells->forms[first.row];
        if (!shared && !vector_cells_equal(cells, row, &first.block->columns[key], first.row))
            return false;
    }
    return true;
}

static uint32_t *slot_find(const SeriesTable *table, const Block *block, size_t row)
{
    for (size_t at = series_hash(block, table->schema, row);; at++) {
        uint32_t *slot = &table->slots[at & table->slot_mask];
        if (!*slot || row_is_of(table, block, row, *slot - 1))
            return slot;
    }
}

static void slots_grow(SeriesTable *table)
{
    g_free(table->slots);
    table->slot_mask = table->slot_mask << 2 | 3;
    table->slots = g_new0(uint32_t, table->slot_mask + 1);
    for (uint32_t series = 0; series < table->rows->len; series++) {
        SeriesRow first = g_array_index(table->rows, SeriesRow, series);
        *slot_find(table, first.block, first.row) = series + 1;
    }
}

static uint32_t find_or_add(SeriesTable *table, const Block *block, size_t row)
{
    if (2 * (size_t)table->rows->len > table->slot_mask)
        slots_grow(table);
    uint32_t *slot = slot_find(table, block, row);
    if (!*slot) {
        g_array_append_vals(table->rows, &(SeriesRow){block, row, table->rows->len}, 1);
        *slot = table->rows->len;
    }
    return *slot - 1;
}

bool series_table_add(SeriesTable *table, const Block *block, size_t first, size_t end,
                      uint32_t *numbers)
{
    const Schema *schema = table->schema;
    if (!schema->key_count) {
        for (size_t row = first; row < end; row++)
            *numbers++ = find_or_add(table, block, row);
        return table->rows->len <= table->most;
    }
    const Vector key = block->columns[schema->keys[0]];
    const size_t more_keys = schema->key_count - 1;
    for (size_t row = first; row < end; row++) {
        uint64_t word = vector_word(&key, row);
        uint32_t length = key.forms[row] == FORM_TEXT ? (uint32_t)key.values[row] : 0;
        uint32_t size = length << 8 | 0x80 | key.forms[row];
        if (more_keys)
            word ^= row_hash(block, row, schema->keys + 1, more_keys);
        RecentRow *recent = &table->recent[word_hash(word) % RECENT_SLOTS];
        if (recent->word != word || recent->size != size ||
            ((more_keys || length > sizeof word) &&
             !row_is_of(table, block, row, recent->series))) {
            *recent = (RecentRow){word, size, find_or_add(table, block, row)};
            if (table->rows->len > table->most)
                return false;
        }
        *numbers++ = recent->series;
    }
    return true;
}

static int series_compare(const void *a_data, const void *b_data, void *schema)
{
    const SeriesRow *a = a_data, *b = b_data;
    return row_compare_series(schema, a->block, a->row, b->block, b->row);
}

const SeriesRow *series_table_sort(SeriesTable *table, size_t *count)
{
    *count = table->rows->len;
    qsort_r(table->rows->data, *count, sizeof(SeriesRow), series_compare, (void *)table->schema);
    return (const SeriesRow *)table->rows->data;
}

SeriesIndex series_index(const Block *block, const Schema *schema, size_t first, size_t end)
{
    g_autoptr(SeriesTable) table = series_table_new(schema, SIZE_MAX);
    SeriesIndex index = {.of_row = g_new(uint32_t, end)};
    series_table_add(table, block, first, end, index.of_row + first);
    const SeriesRow *sorted = series_table_sort(table, &index.count);

    index.first_row = g_new(uint32_t, index.count);
    g_autofree uint32_t *ranks = g_new(uint32_t, index.count);
    for (uint32_t rank = 0; rank < index.count; rank++) {
        ranks[sorted[rank].number] = rank;
        index.first_row[rank] = sorted[rank].row;
    }
    for (size_t row = first; row < end; row++)
        index.of_row[row] = ranks[index.of_row[row]];
    return index;
}

SeriesIndex series_index_unsorted(const Block *block, const Schema *schema)
{
    if (!schema->key_count)
        return (SeriesIndex){1, g_new0(uint32_t, block->rows), g_new0(uint32_t, 1)};
    g_autoptr(SeriesTable) table = series_table_new(schema, SIZE_MAX);
    SeriesIndex index = {.of_row = g_new(uint32_t, block->rows)};
    series_table_add(table, block, 0, block->rows, index.of_row);
    index.count = table->rows->len;
    index.first_row = g_new(uint32_t, index.count);
    for (size_t i = 0; i < index.count; i++)
        index.first_row[i] = g_array_index(table->rows, SeriesRow, i).row;
    return index;
}

void series_index_clear(SeriesIndex *index)
{
    g_free(index->of_row);
    g_free(index->first_row);
}
