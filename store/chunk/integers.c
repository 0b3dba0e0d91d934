#include "store/chunk/integers.h"

#include "store/base/vectorize.h"
#include "store/chunk/packed.h"
#include "store/value/decimal.h"

typedef enum {
    PREDICT_NOTHING,
    PREDICT_PREVIOUS,
    PREDICT_SERIES
} Predictor;

/* value = prediction + center + step x residual. The first prediction is `seed`. */
typedef struct {
    Predictor predictor;
    uint64_t seed, center, step;
} Model;

enum {
    CENTER_SAMPLES = 7,
    COST_SAMPLES = 64
};

static uint64_t sample_at(const uint64_t *values, size_t at, bool differences)
{
    return differences ? values[at] - values[at - 1] : values[at];
}

/* Finds a typical value among those after the first, and returns about what the rest then cost. */
static unsigned samples_cost(const uint64_t *values, size_t count, bool differences,
                             uint64_t *center)
{
    int64_t sorted[CENTER_SAMPLES];
    for (size_t i = 0; i < CENTER_SAMPLES; i++) {
        size_t at = 1 + (count - 1) * (2 * i + 1) / (2 * CENTER_SAMPLES), place = i;
        int64_t sample = (int64_t)sample_at(values, at, differences);
        for (; place && sorted[place - 1] > sample; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = sample;
    }
    *center = sorted[CENTER_SAMPLES / 2];

    unsigned bits = 0;
    for (size_t at = 1; at < count; at += count / COST_SAMPLES | 1) {
        uint64_t residual = zigzag(sample_at(values, at, differences) - *center);
        bits += residual ? 64 - __builtin_clzll(residual) : 0;
    }
    return bits;
}

static void series_subtract(uint64_t *restrict out, const uint64_t *values, size_t count,
                            const SeriesNumber *series)
{
    uint64_t last[SERIES_MAX];
    for (size_t i = 0; i < SERIES_MAX; i++)
        last[i] = values[0];
    for (size_t i = 0; i < count; i++) {
        out[i] = values[i] - last[series[i]];
        last[series[i]] = values[i];
    }
}

static void series_add(uint64_t *values, size_t count, const SeriesNumber *series, uint64_t seed)
{
    uint64_t last[SERIES_MAX];
    for (size_t i = 0; i < SERIES_MAX; i++)
        last[i] = seed;
    for (size_t i = 0; i < count; i++)
        values[i] = last[series[i]] += values[i];
}

VECTORIZED static void residuals_find(uint64_t *restrict out, const uint64_t *restrict values,
                                      size_t count, Model model)
{
    uint64_t weight = -(uint64_t)(model.predictor == PREDICT_PREVIOUS);
    out[0] = values[0] - model.seed - model.center;
    for (size_t i = 1; i < count; i++)
        out[i] = values[i] - (values[i - 1] & weight) - model.center;
}

/* Chooses the prediction, and leaves what it misses in @residuals. */
static Model model_fit(uint64_t *residuals, const uint64_t *values, size_t count,
                       const SeriesNumber *series)
{
    Model model = {PREDICT_NOTHING, .center = values[0], .step = 1};
    if (count > 1) {
        uint64_t center;
        unsigned cost = samples_cost(values, count, false, &model.center);
        unsigned previous_cost = samples_cost(values, count, true, &center);
        if (previous_cost < cost)
            model = (Model){PREDICT_PREVIOUS, values[0] - center, center, 1};

        if (series) {
            series_subtract(residuals, values, count, series);
            if (samples_cost(residuals, count, false, &center) < MIN(cost, previous_cost)) {
                for (size_t i = 0; i < count; i++)
                    residuals[i] -= center;
                return (Model){PREDICT_SERIES, values[0], center, 1};
            }
        }
    }
    residuals_find(residuals, values, count, model);
    return model;
}

/* Times are mostly whole seconds or minutes apart. Returns the divisor that it took out. */
static uint64_t residuals_reduce(uint64_t *residuals, size_t count)
{
    uint64_t step = 0;
    for (size_t i = 0; i < count && step != 1; i++) {
        for (uint64_t other = magnitude((int64_t)residuals[i]); other && other != step;) {
            uint64_t rest = step % other;
            step = other;
            other = rest;
        }
    }
    if (step <= 1 || step > INT64_MAX)
        return 1;
    for (size_t i = 0; i < count; i++)
        if (residuals[i])
            residuals[i] = (int64_t)residuals[i] / (int64_t)step;
    return step;
}

/* The bits that any of the residuals has, once its sign is folded in. */
VECTORIZED static uint64_t residuals_bits(const uint64_t *residuals, size_t count)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++)
        bits |= zigzag(residuals[i]);
    return bits;
}

VECTORIZED static void plane_extract(uint8_t *restrict plane, const uint64_t *restrict residuals,
                                     size_t count, unsigned shift)
{
    for (size_t i = 0; i < count; i++)
        plane[i] = (uint8_t)(zigzag(residuals[i]) >> shift);
}

/*
 * The top plane often needs only 1, 2 or 4 bits a value. Several values then share a byte, so that
 * zstd has fewer symbols to code, and is not held to a whole bit for each value.
 */
static unsigned top_bits(unsigned bits)
{
    unsigned top = (bits - 1) % 8 + 1;
    return top > 4 ? 8 : top > 2 ? 4 : top;
}

static size_t folded_size(size_t count, unsigned bits)
{
    return (count * bits + 7) / 8;
}

/* Lays the plane's later stretches into the higher bits of its first. */
VECTORIZED static void plane_fold(uint8_t *plane, size_t count, unsigned bits)
{
    size_t size = folded_size(count, bits);
    for (size_t first = size, shift = bits; first < count; first += size, shift += bits) {
        const uint8_t *restrict from = plane + first;
        for (size_t i = 0, end = MIN(size, count - first); i < end; i++)
            plane[i] |= (uint8_t)(from[i] * (uint8_t)(1 << shift));
    }
}

VECTORIZED static void plane_unfold(uint8_t *plane, size_t count, unsigned bits)
{
    size_t size = folded_size(count, bits);
    uint8_t mask = (1 << bits) - 1;
    for (size_t first = size, shift = bits; first < count; first += size, shift += bits) {
        uint8_t *restrict to = plane + first;
        for (size_t i = 0, end = MIN(size, count - first); i < end; i++)
            to[i] = (uint16_t)(plane[i] * (uint16_t)(256 >> shift)) >> 8 & mask;
    }
    for (size_t i = 0; i < size; i++)
        plane[i] &= mask;
}

void integers_encode(GByteArray *out, const int64_t *values, size_t count,
                     const SeriesNumber *series)
{
    if (!count)
        return;
    g_autofree uint64_t *residuals = g_new(uint64_t, count);
    Model model = model_fit(residuals, (const uint64_t *)values, count, series);
    uint64_t any = residuals_bits(residuals, count);
    if (any && (model.step = residuals_reduce(residuals, count)) > 1)
        any = residuals_bits(residuals, count);
    unsigned bits = any ? 64 - __builtin_clzll(any) : 0;

    wire_put(out, bits * 4 + model.predictor);
    if (model.predictor != PREDICT_NOTHING)
        wire_put_signed(out, (int64_t)model.seed);
    wire_put_signed(out, (int64_t)model.center);
    if (bits)
        wire_put(out, model.step);
    g_autofree uint8_t *plane = g_malloc0(count);
    for (unsigned shift = 0; shift < bits; shift += 8) {
        unsigned plane_bits = bits - shift > 8 ? 8 : top_bits(bits);
        plane_extract(plane, residuals, count, shift);
        plane_fold(plane, count, plane_bits);
        packed_encode(out, plane, folded_size(count, plane_bits), false);
    }
}

/* The residuals of up to two planes. */
VECTORIZED static void planes_join_narrow(int16_t *restrict residuals,
                                          const uint8_t *restrict planes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint16_t folded = planes[i] | planes[count + i] << 8;
        residuals[i] = (int16_t)(folded >> 1 ^ -(folded & 1));
    }
}

VECTORIZED static void residuals_widen(uint64_t *restrict values, const int16_t *restrict residuals,
                                       size_t count, uint64_t center)
{
    for (size_t i = 0; i < count; i++)
        values[i] = residuals[i] + center;
}

VECTORIZED static void planes_join(uint64_t *restrict values, const uint8_t *restrict planes,
                                   unsigned width, size_t count, Model model)
{
    for (size_t i = 0; i < count; i++)
        values[i] = planes[i] | planes[count + i] << 8;
    for (unsigned plane = 2; plane < width; plane++)
        for (size_t i = 0; i < count; i++)
            values[i] |= (uint64_t)planes[plane * count + i] << 8 * plane;
    for (size_t i = 0; i < count; i++)
        values[i] = unzigzag(values[i]) * model.step + model.center;
}

VECTORIZED static void values_count_up(uint64_t *values, size_t count, uint64_t first,
                                       uint64_t step)
{
    for (size_t i = 0; i < count; i++, first += step)
        values[i] = first;
}

/* @planes holds @width planes one after another, and room for four. */
static void values_restore(uint64_t *restrict values, uint8_t *planes, unsigned width, size_t count,
                           Model model)
{
    uint64_t sum = model.seed;
    bool running = model.predictor == PREDICT_PREVIOUS;
    if (!width) {
        values_count_up(values, count, (running ? sum : 0) + model.center,
                        running ? model.center : 0);
        return;
    }
    if (width == 1)
        memset(planes + count, 0, count);
    if (width > 2 || model.step != 1) {
        planes_join(values, planes, width, count, model);
        for (size_t i = 0; running && i < count; i++)
            values[i] = sum += values[i];
        return;
    }

    int16_t *residuals = (int16_t *)(planes + 2 * count);
    planes_join_narrow(residuals, planes, count);
    if (!running) {
        residuals_widen(values, residuals, count, model.center);
        return;
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        values[i] = sum += residuals[i] + model.center;
}

bool integers_decode(Wire *wire, int64_t *values, size_t count, const SeriesNumber *series)
{
    if (!count)
        return !wire->failed;
    uint64_t header = wire_get_at_most(wire, 64 * 4 + PREDICT_SERIES);
    unsigned bits = header / 4, width = (bits + 7) / 8;
    Model model = {.predictor = header % 4};
    if (model.predictor > PREDICT_SERIES || (model.predictor == PREDICT_SERIES && !series))
        return wire_fail(wire);
    model.seed = model.predictor != PREDICT_NOTHING ? wire_get_signed(wire) : 0;
    model.center = wire_get_signed(wire);
    model.step = bits ? wire_get(wire) : 1;

    g_autofree uint8_t *planes = g_malloc(MAX(width, 4) * count);
    for (unsigned i = 0; i < width; i++) {
        unsigned plane_bits = i + 1 < width ? 8 : top_bits(bits);
        if (!packed_decode(wire, planes + i * count, folded_size(count, plane_bits)))
            return false;
        if (plane_bits < 8)
            plane_unfold(planes + i * count, count, plane_bits);
    }
    values_restore((uint64_t *)values, planes, width, count, model);
    if (model.predictor == PREDICT_SERIES)
        series_add((uint64_t *)values, count, series, model.seed);
    return !wire->failed;
}
