#include "store/change/draft/gaps.h"

/* How many rows, from @first on, have one key. */
static size_t key_rows(const Schema *schema, const Block *block, size_t first)
{
    size_t end = first + 1;
    while (end < block->rows && row_compare_key(schema, block, end, block, first) == 0)
        end++;
    return end - first;
}

Block *block_follow_gaps(const Schema *schema, const Block *stored, const Block *sent)
{
    Block *fitted = NULL;
    for (size_t row = 0, old = 0, count; stored->ordinals && row < sent->rows; row += count) {
        count = key_rows(schema, sent, row);
        while (old < stored->rows && row_compare_key(schema, stored, old, sent, row) < 0)
            old++;
        size_t last = old + count - 1;
        if (last >= stored->rows ||
            stored->ordinals[last] == block_ordinal(sent, row + count - 1) ||
            row_compare_key(schema, stored, last, sent, row) != 0)
            continue;
        if (!fitted) {
            fitted = block_new(sent->count, sent->rows);
            block_append(fitted, sent, 0, sent->rows);
        }
        memcpy(block_with_ordinals(fitted) + row, stored->ordinals + old, count * sizeof(int64_t));
    }
    return fitted ? fitted : block_ref(sent);
}
