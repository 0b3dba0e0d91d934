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

void integers_encode(GByteArray *out, const int64_t *values, size_t count,
                     const SeriesNumber *series)
{
    if (!count)
        return;
    g_autofree uint64_t *residuals = g_new(uint64_t, count);
    Model model = model_fit(residuals, (const uint64_t *)values, count, series);
    uint64_t bits = residuals_bits(residuals, count);
    if (bits && (model.step = residuals_reduce(residuals, count)) > 1)
        bits = residuals_bits(residuals, count);
    unsigned planes = bits ? (71 - __builtin_clzll(bits)) / 8 : 0;

    wire_put(out, planes * 4 + model.predictor);
    if (model.predictor != PREDICT_NOTHING)
        wire_put_signed(out, (int64_t)model.seed);
    wire_put_signed(out, (int64_t)model.center);
    if (planes)
        wire_put(out, model.step);
    g_autofree uint8_t *plane = g_malloc(count);
    for (unsigned i = 0; i < planes; i++) {
        plane_extract(plane, residuals, count, 8 * i);
        packed_encode(out, plane, count);
    }
}

/* @planes holds @width planes one after another, and is followed by zeros up to two. */
VECTORIZED static void planes_join(uint64_t *restrict values, const uint8_t *restrict planes,
                                   unsigned width, size_t count, Model model)
{
    if (width <= 2 && model.step == 1) {
        for (size_t i = 0; i < count; i++)
            values[i] = unzigzag(planes[i] | planes[count + i] << 8) + model.center;
        return;
    }
    for (size_t i = 0; i < count; i++)
        values[i] = planes[i] | planes[count + i] << 8;
    for (unsigned plane = 2; plane < width; plane++)
        for (size_t i = 0; i < count; i++)
            values[i] |= (uint64_t)planes[plane * count + i] << 8 * plane;
    for (size_t i = 0; i < count; i++)
        values[i] = unzigzag(values[i]) * model.step + model.center;
}

bool integers_decode(Wire *wire, int64_t *values, size_t count, const SeriesNumber *series)
{
    if (!count)
        return !wire->failed;
    uint64_t header = wire_get_at_most(wire, 8 * 4 + PREDICT_SERIES);
    unsigned width = header / 4;
    Model model = {.predictor = header % 4};
    if (model.predictor > PREDICT_SERIES || (model.predictor == PREDICT_SERIES && !series))
        return wire_fail(wire);
    model.seed = model.predictor != PREDICT_NOTHING ? wire_get_signed(wire) : 0;
    model.center = wire_get_signed(wire);
    model.step = width ? wire_get(wire) : 1;

    g_autofree uint8_t *planes = g_malloc(MAX(width, 2) * count);
    for (unsigned i = 0; i < width; i++)
        if (!packed_decode(wire, planes + i * count, count))
            return false;
    if (width < 2)
        memset(planes + width * count, 0, (2 - width) * count);

    uint64_t *out = (uint64_t *)values, sum = model.seed;
    planes_join(out, planes, width, count, model);
    if (model.predictor == PREDICT_SERIES)
        series_add(out, count, series, model.seed);
    else if (model.predictor == PREDICT_PREVIOUS)
        for (size_t i = 0; i < count; i++)
            out[i] = sum += out[i];
    return !wire->failed;
}
