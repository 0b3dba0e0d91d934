#include "store/table/key.h"

#include "store/base/problems.h"

int row_compare_series(const Schema *schema, const Block *a, size_t a_row, const Block *b,
                       size_t b_row)
{
    for (size_t key = 0; key < schema->key_count; key++) {
        size_t column = schema->keys[key];
        int order =
            type_compare(schema->columns[column].type, vector_get(&a->columns[column], a_row),
                         vector_get(&b->columns[column], b_row));
        if (order)
            return order;
    }
    return 0;
}

static void key_put_word(GByteArray *key, uint64_t word)
{
    uint64_t big_endian = GUINT64_TO_BE(word);
    g_byte_array_append(key, (const uint8_t *)&big_endian, sizeof big_endian);
}

static GByteArray *key_begin(int64_t time)
{
    GByteArray *key = g_byte_array_new();
    key_put_word(key, (uint64_t)time ^ 1ULL << 63);
    return key;
}

/* 00 01 ends the text, and 00 FF stands for a zero byte in it. */
static void key_put_cell(GByteArray *key, ColumnType type, Cell cell)
{
    char buffer[CELL_PRINT_MAX];
    Text text = type_sort_bytes(type, cell, buffer);
    const char *at = text.bytes, *end = at + text.length;
    for (const char *zero; (zero = memchr(at, 0, end - at)); at = zero + 1) {
        g_byte_array_append(key, (const uint8_t *)at, zero - at);
        g_byte_array_append(key, (const uint8_t[]){0, 0xff}, 2);
    }
    g_byte_array_append(key, (const uint8_t *)at, end - at);
    g_byte_array_append(key, (const uint8_t[]){0, 1}, 2);
}

static GByteArray *key_put_series(GByteArray *key, const Schema *schema, const Block *block,
                                  size_t row)
{
    for (size_t i = 0; i < schema->key_count; i++)
        key_put_cell(key, schema->columns[schema->keys[i]].type,
                     vector_get(&block->columns[schema->keys[i]], row));
    return key;
}

GBytes *series_key(const Schema *schema, const Block *block, size_t row)
{
    return g_byte_array_free_to_bytes(key_put_series(g_byte_array_new(), schema, block, row));
}

GBytes *series_key_of_cell(ColumnType type, Cell cell)
{
    GByteArray *key = g_byte_array_new();
    key_put_cell(key, type, cell);
    return g_byte_array_free_to_bytes(key);
}

GBytes *key_encode(const Schema *schema, const Block *block, size_t row, KeyForm form)
{
    GByteArray *key = key_put_series(key_begin(block->times[row]), schema, block, row);
    if (form == KEY_EXACT && block_ordinal(block, row))
        key_put_word(key, block_ordinal(block, row));
    return g_byte_array_free_to_bytes(key);
}

GBytes *key_group_end(GBytes *group_start)
{
    GByteArray *key = g_bytes_unref_to_array(g_bytes_ref(group_start));
    key_put_word(key, UINT64_MAX);
    return g_byte_array_free_to_bytes(key);
}

GBytes *key_of_time(int64_t time)
{
    return g_byte_array_free_to_bytes(key_begin(time));
}

size_t block_find_key(const Schema *schema, const Block *block, GBytes *key)
{
    size_t low = 0, high = block->rows;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        g_autoptr(GBytes) probe = key_encode(schema, block, middle, KEY_EXACT);
        if (g_bytes_compare(probe, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Gallops, so that a walk through many rows costs little more than a merge. */
size_t block_find_row(const Schema *schema, const Block *block, size_t first, const Block *other,
                      size_t other_row)
{
    size_t low = first, high = first;
    for (; high < block->rows && row_compare_key(schema, block, high, other, other_row) < 0;
         high += high - first + 1)
        low = high + 1;
    for (high = MIN(high, block->rows); low < high;) {
        size_t middle = low + (high - low) / 2;
        if (row_compare_key(schema, block, middle, other, other_row) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

char *key_describe(const Schema *schema, const Block *block, size_t row)
{
    /* While an input is being read, its schema may not have its full precision yet. */
    TimeFormat format = schema->time;
    format.precision = MAX(format.precision, time_precision_of(&format, block->times[row]));
    g_autofree char *time = schema->time_name ? time_dup(&format, block->times[row]) : NULL;
    GString *out = g_string_new(time);
    for (size_t key = 0; key < schema->key_count; key++) {
        char buffer[CELL_PRINT_MAX];
        Text text = cell_text(vector_get(&block->columns[schema->keys[key]], row), buffer);
        g_autofree char *value = text_excerpt(text.bytes, text.length);
        g_string_append_printf(out, "%s%s \"%s\"", out->len ? ", " : "",
                               schema->columns[schema->keys[key]].name, value);
    }
    return g_string_free(out, false);
}
