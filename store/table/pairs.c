#include "store/table/pairs.h"

Pair *blocks_pair(const Schema *schema, const Block *old, const Block *new, size_t *count)
{
    Pair *pairs = g_new(Pair, old->rows + new->rows + 1), *out = pairs;
    int32_t old_rows = (int32_t)old->rows, new_rows = (int32_t) new->rows, i = 0, j = 0;
    while (i < old_rows && j < new_rows) {
        int order = row_compare(schema, old, i, new, j);
        *out++ = (Pair){order <= 0 ? i++ : NO_ROW, order >= 0 ? j++ : NO_ROW};
    }
    while (i < old_rows)
        *out++ = (Pair){i++, NO_ROW};
    while (j < new_rows)
        *out++ = (Pair){NO_ROW, j++};
    *count = out - pairs;
    return pairs;
}

Block *block_overlay(const Schema *schema, const Block *old, const Block *patch,
                     bool keep_tombstones)
{
    size_t count, rows = 0;
    g_autofree Pair *pairs = blocks_pair(schema, old, patch, &count);
    g_autofree Pick *picks = g_new(Pick, count + 1);
    for (size_t i = 0; i < count; i++) {
        if (pairs[i].new == NO_ROW)
            picks[rows++] = (Pick){0, pairs[i].old};
        else if (keep_tombstones || block_mark(patch, pairs[i].new) != MARK_REMOVED)
            picks[rows++] = (Pick){1, pairs[i].new};
    }
    Block *block = block_gather((const Block *[]){old, patch}, 2, picks, rows);
    if (!keep_tombstones)
        g_clear_pointer(&block->marks, g_free);
    return block;
}

bool block_overwrite(const Schema *schema, Block *old, const Block *patch)
{
    g_autofree size_t *rows = g_new(size_t, patch->rows);
    for (size_t i = 0, row = 0; i < patch->rows; i++) {
        row = block_find_row(schema, old, row, patch, i);
        while (row < old->rows && row_compare(schema, old, row, patch, i) < 0)
            row++;
        if (row == old->rows || row_compare(schema, old, row, patch, i) ||
            block_mark(patch, i) == MARK_REMOVED)
            return false;
        rows[i] = row;
    }
    for (size_t column = 0; column < old->count; column++) {
        if (schema_is_key(schema, column))
            continue;
        for (size_t i = 0; i < patch->rows; i++)
            vector_set(&old->columns[column], rows[i], vector_get(&patch->columns[column], i));
    }
    return true;
}
