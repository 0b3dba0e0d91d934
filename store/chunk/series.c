#include "store/chunk/series.h"

#include "store/table/hash.h"

/* Goes by hashes alone: two series taken for one only predict less well. */
SeriesNumber *series_number(const Block *block, const size_t *keys, size_t key_count)
{
    enum {
        MASK = 4 * SERIES_MAX - 1
    };
    struct Slot {
        uint16_t tag, number; /* the number plus one, or 0 if the slot is free */
    };
    if (!key_count || block->rows < 64)
        return NULL;

    g_autofree struct Slot *slots = g_new0(struct Slot, MASK + 1);
    g_autofree SeriesNumber *series = g_new(SeriesNumber, block->rows);
    size_t count = 0;
    for (size_t row = 0; row < block->rows; row++) {
        uint64_t hash = row_hash(block, row, keys, key_count);
        size_t slot = hash & MASK;
        while (slots[slot].number && slots[slot].tag != hash >> 48)
            slot = (slot + 1) & MASK;
        if (!slots[slot].number) {
            if (count == MIN(SERIES_MAX, block->rows / 2))
                return NULL;
            slots[slot] = (struct Slot){hash >> 48, ++count};
        }
        series[row] = slots[slot].number - 1;
    }
    return count > 1 ? g_steal_pointer(&series) : NULL;
}

void series_encode(GByteArray *out, const SeriesNumber *series, size_t rows)
{
    g_autofree int64_t *numbers = g_new(int64_t, rows);
    for (size_t row = 0; row < rows; row++)
        numbers[row] = series[row];
    integers_encode(out, numbers, rows, NULL);
}

SeriesNumber *series_decode(Wire *wire, size_t rows)
{
    g_autofree int64_t *numbers = g_new(int64_t, rows + 1);
    if (!integers_decode(wire, numbers, wanted_all(rows, NULL)))
        return NULL;
    SeriesNumber *series = g_new(SeriesNumber, rows + 1);
    for (size_t row = 0; row < rows; row++)
        series[row] = (uint64_t)numbers[row] % SERIES_MAX;
    return series;
}
