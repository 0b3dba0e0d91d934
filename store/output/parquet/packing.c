/* Parquet's encodings of integers, as its Encodings.md defines them. */
#include "store/output/parquet/packing.h"

#include <string.h>

#include "store/base/vectorize.h"

enum {
    DELTA_MINIBLOCKS = 4,
    DELTA_MINIBLOCK_VALUES = 64,
    DELTA_BLOCK_VALUES = DELTA_MINIBLOCKS * DELTA_MINIBLOCK_VALUES,
};

void pack_varint(GString *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        g_string_append_c(out, (char)(value | 0x80));
    g_string_append_c(out, (char)value);
}

void pack_zigzag(GString *out, int64_t value)
{
    pack_varint(out, zigzag(value));
}

static inline uint64_t join_four(const uint16_t *values, unsigned width)
{
    uint64_t low = values[0] | (uint64_t)values[1] << width;
    uint64_t high = values[2] | (uint64_t)values[3] << width;
    return low | high << 2 * width;
}

void pack_repeated(GString *out, uint16_t value, size_t count, unsigned width)
{
    pack_varint(out, count << 1);
    g_string_append_len(out, (const char *)&value, (width + 7) / 8);
}

VECTORIZED void pack_hybrid(GString *out, uint16_t *values, size_t count, unsigned width)
{
    if (!count)
        return;
    if (memcmp(values, values + 1, (count - 1) * sizeof *values) == 0) {
        pack_repeated(out, *values, count, width);
        return;
    }

    size_t groups = (count + PACK_GROUP - 1) / PACK_GROUP;
    memset(values + count, 0, PACK_GROUP * sizeof *values);
    pack_varint(out, groups << 1 | 1);

    /* A group takes @width bytes, but is stored as 16: the next one overwrites the excess. */
    char *next = pack_space(out, groups * width + sizeof(__uint128_t));
    for (size_t group = 0; group < groups; group++, values += PACK_GROUP, next += width) {
        uint64_t high = join_four(values + 4, width);
        uint64_t words[] = {join_four(values, width) | high << 2 * width << 2 * width,
                            high >> (64 - 4 * width)};
        memcpy(next, words, sizeof words);
    }
    g_string_truncate(out, out->len - sizeof(__uint128_t));
}

/* Returns the width that it chose. */
static inline unsigned pack_miniblock(GString *out, const uint64_t *values)
{
    uint64_t any = 0;
    for (size_t i = 0; i < DELTA_MINIBLOCK_VALUES; i++)
        any |= values[i];
    unsigned width = bits_needed(any);
    if (!width)
        return 0;

    char *next = pack_space(out, (size_t)DELTA_MINIBLOCK_VALUES * width / 8);
    __uint128_t pending = 0;
    unsigned bits = 0;
    for (size_t i = 0; i < DELTA_MINIBLOCK_VALUES; i++) {
        pending |= (__uint128_t)values[i] << bits;
        bits += width;
        if (bits >= 64) {
            uint64_t word = (uint64_t)pending;
            next = mempcpy(next, &word, sizeof word);
            pending >>= 64;
            bits -= 64;
        }
    }
    return width;
}

/* Packs the @count steps between @count + 1 values. They wrap around, as they do in readers. */
VECTORIZED static void pack_delta_block(GString *out, const int64_t *values, size_t count)
{
    uint64_t steps[DELTA_BLOCK_VALUES] = {0};
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < count; i++) {
        steps[i] = (uint64_t)values[i + 1] - (uint64_t)values[i];
        least = MIN(least, (int64_t)steps[i]);
    }
    for (size_t i = 0; i < count; i++)
        steps[i] -= (uint64_t)least;

    pack_zigzag(out, least);
    size_t widths = out->len;
    pack_space(out, DELTA_MINIBLOCKS);
    for (size_t i = 0; i < DELTA_MINIBLOCKS; i++) {
        unsigned width = pack_miniblock(out, steps + i * DELTA_MINIBLOCK_VALUES);
        out->str[widths + i] = (char)width;
    }
}

void pack_deltas(GString *out, const int64_t *values, size_t count)
{
    pack_varint(out, DELTA_BLOCK_VALUES);
    pack_varint(out, DELTA_MINIBLOCKS);
    pack_varint(out, count);
    pack_zigzag(out, values[0]);
    for (size_t done = 0; done < count - 1; done += DELTA_BLOCK_VALUES)
        pack_delta_block(out, values + done, MIN(count - 1 - done, (size_t)DELTA_BLOCK_VALUES));
}
