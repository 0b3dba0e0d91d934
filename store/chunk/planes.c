#include "store/chunk/planes.h"

#include "store/base/vectorize.h"
#include "store/chunk/packed.h"

enum {
    BITPACK_GROUP = 64,
    SKEW_SAMPLES = 256,
    REPEAT_BYTES = 32,
    REPEAT_REACH = 2048,
};

static const uint64_t EACH_BYTE = 0x0101010101010101;

/* The bytes of a plane may stand at any address. */
typedef uint64_t __attribute__((aligned(1), may_alias)) Word;

static size_t bitpacked_size(size_t count, unsigned bits)
{
    return count / BITPACK_GROUP * 8 * bits + count % BITPACK_GROUP;
}

/*
 * Cuts the plane into eight stretches, and lays their @bits one above the other through @bits rows
 * of that length. Whole words can then be shifted, with no shuffling of bytes.
 */
VECTORIZED static void plane_bitpack(uint8_t *restrict bitpacked, const uint8_t *restrict plane,
                                     size_t count, unsigned bits)
{
    size_t words = count / BITPACK_GROUP;
    memset(bitpacked, 0, 8 * words * bits);
    for (unsigned stretch = 0; stretch < 8; stretch++) {
        unsigned shift = stretch * bits % 8;
        const Word *from = (const Word *)plane + stretch * words;
        Word *row = (Word *)bitpacked + stretch * bits / 8 * words;
        uint64_t fitting = EACH_BYTE * (0xff >> shift);
        for (size_t i = 0; i < words; i++)
            row[i] |= (from[i] & fitting) << shift;
        if (shift + bits > 8)
            for (size_t i = 0; i < words; i++)
                row[words + i] |= (from[i] & ~fitting) >> (8 - shift);
    }
    memcpy(bitpacked + 8 * words * bits, plane + BITPACK_GROUP * words, count % BITPACK_GROUP);
}

VECTORIZED static void plane_bitunpack(uint8_t *restrict plane, const uint8_t *restrict bitpacked,
                                       size_t count, unsigned bits)
{
    size_t words = count / BITPACK_GROUP;
    for (unsigned stretch = 0; stretch < 8; stretch++) {
        unsigned shift = stretch * bits % 8;
        const Word *row = (const Word *)bitpacked + stretch * bits / 8 * words;
        const Word *next = shift + bits > 8 ? row + words : row;
        Word *to = (Word *)plane + stretch * words;
        uint64_t all = EACH_BYTE * (0xff >> (8 - bits)), fitting = EACH_BYTE * (0xff >> shift);
        for (size_t i = 0; i < words; i++)
            to[i] = ((row[i] >> shift & fitting) | (next[i] << (8 - shift) & ~fitting)) & all;
    }
    memcpy(plane + BITPACK_GROUP * words, bitpacked + 8 * words * bits, count % BITPACK_GROUP);
}

/* Whether two bytes are equal far more often than in a bell curve that fills these @bits. */
static bool plane_is_skewed(const uint8_t *plane, size_t count, unsigned bits)
{
    uint16_t seen[256] = {0};
    uint64_t samples = 0, equal_pairs = 0;
    for (size_t at = 0; at < count; at += count / SKEW_SAMPLES | 1, samples++)
        equal_pairs += seen[plane[at]]++;
    return (8 * equal_pairs << bits) > 11 * samples * (samples - 1);
}

static bool plane_repeats(const uint8_t *plane, size_t count)
{
    if (count < 4 * (size_t)REPEAT_BYTES)
        return false;
    size_t at = count / 4 * 3, reach = MIN(at, REPEAT_REACH);
    return memmem(plane + at - reach, reach + REPEAT_BYTES - 1, plane + at, REPEAT_BYTES);
}

static unsigned planes_width(unsigned bits)
{
    return (bits + 7) / 8;
}

/* The bits of the plane at @index, when they are counted from 0. */
static unsigned plane_bits(unsigned bits, unsigned index)
{
    return MIN(bits - 8 * index, 8);
}

VECTORIZED static void plane_extract(uint8_t *restrict plane, const uint64_t *restrict values,
                                     size_t count, uint64_t low, unsigned shift, uint8_t mask)
{
    for (size_t i = 0; i < count; i++)
        plane[i] = (uint8_t)((values[i] - low) >> shift) & mask;
}

/* zstd needs whole numbers in each byte. */
static unsigned bits_aligned(unsigned bits)
{
    return bits > 4 ? 8 : bits > 2 ? 4 : bits;
}

/* The top plane comes first, as it decides whether the header says that it is aligned. */
void planes_encode(GByteArray *out, const uint64_t *values, size_t count, uint64_t low,
                   unsigned bits, bool may_compress)
{
    if (!bits) {
        wire_put(out, 0);
        return;
    }
    g_autofree uint8_t *plane = g_malloc(2 * count);
    for (unsigned width = planes_width(bits), index = width; index--;) {
        unsigned own = plane_bits(bits, index);
        plane_extract(plane, values, count, low, 8 * index, 0xff >> (8 - own));
        bool compresses =
            may_compress && (plane_is_skewed(plane, count, own) || plane_repeats(plane, count));
        if (index + 1 == width)
            wire_put(out, 2 * bits + compresses);
        own = compresses ? bits_aligned(own) : own;
        if (own < 8)
            plane_bitpack(plane + count, plane, count, own);
        packed_encode(out, own < 8 ? plane + count : plane, bitpacked_size(count, own),
                      compresses ? PACKING_NUMBERS : PACKING_NOISE);
    }
}

bool planes_decode(Wire *wire, Planes *planes, size_t count)
{
    unsigned header = wire_get_at_most(wire, 2 * 64 + 1), width = planes_width(header / 2);
    *planes = (Planes){header / 2, count, width ? g_malloc((width + 1) * count) : NULL};
    for (unsigned index = width; index--;) {
        uint8_t *plane = planes->bytes + index * count, *bitpacked = planes->bytes + width * count;
        unsigned own = plane_bits(planes->bits, index);
        own = header % 2 ? bits_aligned(own) : own;
        if (!packed_decode(wire, own < 8 ? bitpacked : plane, bitpacked_size(count, own)))
            return false;
        if (own < 8)
            plane_bitunpack(plane, bitpacked, count, own);
    }
    return !wire->failed;
}

void planes_clear(Planes *planes)
{
    g_clear_pointer(&planes->bytes, g_free);
}

/* Two planes at a time, since widening costs more than joining. */
VECTORIZED void planes_join(const Planes *planes, uint64_t *restrict values, uint64_t low)
{
    size_t count = planes->count;
    unsigned width = planes_width(planes->bits), index = 2 - width % 2;
    const uint8_t *restrict bytes = planes->bytes;
    if (!width)
        for (size_t i = 0; i < count; i++)
            values[i] = low;
    else if (width % 2)
        for (size_t i = 0; i < count; i++)
            values[i] = low + bytes[i];
    else
        for (size_t i = 0; i < count; i++)
            values[i] = low + (uint16_t)(bytes[i] | bytes[count + i] << 8);

    for (; index < width; index += 2) {
        const uint8_t *restrict pair = bytes + index * count;
        for (size_t i = 0; i < count; i++)
            values[i] += (uint64_t)(uint16_t)(pair[i] | pair[count + i] << 8) << 8 * index;
    }
}

VECTORIZED uint64_t planes_sum(const Planes *planes, size_t first, size_t end)
{
    uint64_t total = 0;
    for (unsigned index = 0; index < planes_width(planes->bits); index++) {
        const uint8_t *plane = planes->bytes + index * planes->count;
        uint32_t sum = 0; /* a chunk has far fewer than 2^24 rows */
        for (size_t i = first; i < end; i++)
            sum += plane[i];
        total += (uint64_t)sum << 8 * index;
    }
    return total;
}
