#include "store/input/parquet/runs.h"

#include "store/base/vectorize.h"

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

enum {
    GROUP_VALUES = 8,
    WORD_WIDTH_MAX = 57, /* that one word holds, wherever in a byte it starts */
};

static inline uint64_t bits_at(const uint8_t *packed, uint64_t bit, unsigned width)
{
    uint64_t word;
    __uint128_t wide;
    if (width <= WORD_WIDTH_MAX) {
        memcpy(&word, packed + bit / 8, sizeof word);
        return word >> bit % 8 & ((UINT64_C(1) << width) - 1);
    }
    memcpy(&wide, packed + bit / 8, sizeof wide);
    return (uint64_t)(wide >> bit % 8) & (UINT64_MAX >> (64 - width));
}

static bool hybrid_next_run(Hybrid *hybrid)
{
    Wire *data = &hybrid->data;
    uint64_t header = wire_get_at_most(data, UINT32_MAX);
    hybrid->left = header >> 1;
    if (header & 1) {
        /* Some writers leave out the padding of the last group. */
        uint64_t size = MIN(hybrid->left * hybrid->width, (uint64_t)(data->end - data->at));
        hybrid->left = hybrid->width ? size * 8 / hybrid->width : hybrid->left * GROUP_VALUES;
        hybrid->packed = wire_take(data, size);
        hybrid->bit = 0;
    } else {
        const uint8_t *value = wire_take(data, (hybrid->width + 7) / 8);
        hybrid->repeated = value ? (uint32_t)bits_at(value, 0, (hybrid->width + 7) / 8 * 8) : 0;
        hybrid->packed = NULL;
    }
    return !data->failed;
}

VECTORIZED static void hybrid_take(const Hybrid *hybrid, uint32_t *restrict out, size_t count)
{
    const uint8_t *packed = hybrid->packed;
    uint64_t bit = hybrid->bit;
    unsigned width = MIN(hybrid->width, 32);
    uint32_t repeated = hybrid->repeated;
    size_t i = 0;
    for (; !packed && i < count; i++)
        out[i] = repeated;
    /* Most widths are so small that one word has four values. */
    for (; packed && 4 * width <= WORD_WIDTH_MAX && i + 4 <= count;
         i += 4, bit += 4 * (uint64_t)width) {
        uint64_t word = bits_at(packed, bit, WORD_WIDTH_MAX);
        for (unsigned j = 0; j < 4; j++)
            out[i + j] = (uint32_t)(word >> j * width) & ((1U << width) - 1);
    }
    for (; packed && i < count; i++, bit += width)
        out[i] = (uint32_t)bits_at(packed, bit, width);
}

bool hybrid_read(Hybrid *hybrid, uint32_t *out, size_t count)
{
    while (count) {
        if (!hybrid->left && !hybrid_next_run(hybrid))
            return false;
        size_t taken = MIN(count, hybrid->left);
        hybrid_take(hybrid, out, taken);
        hybrid->bit += taken * hybrid->width;
        hybrid->left -= taken;
        out += taken;
        count -= taken;
    }
    return true;
}

bool deltas_start(Deltas *deltas, Wire data)
{
    *deltas = (Deltas){0};
    uint64_t block_values = wire_get_at_most(&data, INT32_MAX);
    deltas->parts = wire_get_at_most(&data, block_values);
    deltas->left = wire_get_at_most(&data, INT32_MAX);
    deltas->value = (uint64_t)wire_get_signed(&data);
    deltas->data = data;
    deltas->part_values = deltas->parts ? block_values / deltas->parts : 0;
    return !data.failed && deltas->part_values && deltas->part_values % GROUP_VALUES == 0;
}

static bool deltas_next_part(Deltas *deltas)
{
    Wire *data = &deltas->data;
    if (deltas->widths == deltas->widths_end) {
        deltas->least_step = (uint64_t)wire_get_signed(data);
        if (!(deltas->widths = wire_take(data, deltas->parts)))
            return false;
        deltas->widths_end = deltas->widths + deltas->parts;
    }
    deltas->width = *deltas->widths++;
    deltas->part_left = MIN(deltas->part_values, deltas->left);
    deltas->bit = 0;
    uint64_t size = MIN(deltas->part_values / 8 * deltas->width, (uint64_t)(data->end - data->at));
    deltas->packed = wire_take(data, size);
    return deltas->packed && deltas->width <= 64 && deltas->part_left * deltas->width <= size * 8;
}

bool deltas_read(Deltas *deltas, int64_t *out, size_t count)
{
    if (count > deltas->left)
        return false;
    if (count && !deltas->started) {
        *out++ = (int64_t)deltas->value;
        deltas->started = true;
        deltas->left--;
        count--;
    }
    while (count) {
        if (!(deltas->packed && deltas->part_left) && !deltas_next_part(deltas))
            return false;
        const Deltas part = *deltas;
        size_t taken = MIN(count, part.part_left);
        uint64_t value = part.value;
        for (size_t i = 0; i < taken; i++) {
            value += part.least_step + bits_at(part.packed, part.bit + i * part.width, part.width);
            out[i] = (int64_t)value;
        }
        deltas->value = value;
        deltas->bit += taken * part.width;
        deltas->part_left -= taken;
        deltas->left -= taken;
        out += taken;
        count -= taken;
    }
    return true;
}
