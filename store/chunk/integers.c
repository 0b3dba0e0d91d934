#include "store/chunk/integers.h"

#include "store/base/divisor.h"
#include "store/base/vectorize.h"
#include "store/chunk/packed.h"
#include "store/chunk/residuals.h"
#include "store/value/decimal.h"

typedef enum {
    PREDICT_NOTHING,
    PREDICT_PREVIOUS,
    PREDICT_SERIES,
    PREDICT_TABLE, /* each series has one value throughout, as its key has */
} Predictor;

/* value = prediction + center + step x residual. The first prediction is `seed`. */
typedef struct {
    Predictor predictor;
    uint64_t seed, center, step;
} Model;

enum {
    CENTER_SAMPLES = 7,
    COST_SAMPLES = 64,
    EVEN_RUN = 64,
    SPARSE_ONE_IN = 64,   /* fewer picks than this are quicker to find one by one */
    SERIES_PICKS_MAX = 8, /* the same, if each needs a pass over its series */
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
    for (size_t at = 1; at < count; at += count / COST_SAMPLES | 1)
        bits += bits_needed(zigzag(sample_at(values, at, differences) - *center));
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
    Model model = {PREDICT_NOTHING, .step = 1};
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
    residuals_find(residuals, values, count, model);
    return model;
}

/* The index of the first that is no multiple of @divisor, or else @count. */
VECTORIZED static size_t residuals_find_uneven(const uint64_t *residuals, size_t count,
                                               Divisor divisor)
{
    size_t at = 0;
    for (; at + EVEN_RUN <= count; at += EVEN_RUN) {
        uint64_t uneven = 0;
        for (size_t i = 0; i < EVEN_RUN; i++)
            uneven |= !divisor_divides(divisor, (int64_t)residuals[at + i]);
        if (uneven)
            break;
    }
    while (at < count && divisor_divides(divisor, (int64_t)residuals[at]))
        at++;
    return at;
}

VECTORIZED static void residuals_divide(uint64_t *residuals, size_t count, Divisor divisor)
{
    for (size_t i = 0; i < count; i++)
        residuals[i] = divisor_quotient(divisor, (int64_t)residuals[i]);
}

/*
 * Times are mostly whole seconds or minutes apart, and whole floats end in ".0". Returns the
 * divisor that it took out, or 0 if all are 0.
 */
static uint64_t residuals_reduce(uint64_t *residuals, size_t count)
{
    if (bytes_are_zero(residuals, count * sizeof *residuals))
        return 0;
    uint64_t step = 0;
    for (size_t i = 0; i < count && step != 1; i++) {
        for (uint64_t other = magnitude((int64_t)residuals[i]); other;) {
            uint64_t rest = step % other;
            step = other;
            other = rest;
        }
        if (step > 1 && step <= INT64_MAX)
            i += residuals_find_uneven(residuals + i + 1, count - i - 1, divisor_of((int64_t)step));
    }
    if (step <= 1 || step > INT64_MAX)
        return 1;
    residuals_divide(residuals, count, divisor_of((int64_t)step));
    return step;
}

static void predicted_encode(GByteArray *out, const int64_t *values, size_t count,
                             const SeriesNumber *series)
{
    if (count == 1)
        wire_put_signed(out, values[0]);
    if (count <= 1)
        return;
    g_autofree uint64_t *residuals = g_new(uint64_t, count);
    Model model = model_fit(residuals, (const uint64_t *)values, count, series);
    model.step = residuals_reduce(residuals, count);

    wire_put(out, model.predictor);
    if (model.predictor != PREDICT_NOTHING)
        wire_put_signed(out, (int64_t)model.seed);
    wire_put_signed(out, (int64_t)model.center);
    wire_put(out, model.step);
    if (model.step)
        residuals_encode(out, residuals, count);
}

/* How many series @table then has values for, or 0 if one of them has two. */
static size_t table_fill(int64_t table[SERIES_MAX], const int64_t *values, size_t count,
                         const SeriesNumber *series)
{
    size_t filled = 0;
    for (size_t i = 0; i < count; i++) {
        while (filled <= series[i])
            table[filled++] = values[i];
        if (table[series[i]] != values[i])
            return 0;
    }
    return filled;
}

void integers_encode(GByteArray *out, const int64_t *values, size_t count,
                     const SeriesNumber *series)
{
    int64_t table[SERIES_MAX];
    size_t entries = series ? table_fill(table, values, count, series) : 0;
    if (entries && entries < count) {
        wire_put(out, PREDICT_TABLE);
        wire_put(out, entries);
        predicted_encode(out, table, entries, NULL);
    } else {
        predicted_encode(out, values, count, series);
    }
}

VECTORIZED static void values_count_up(uint64_t *values, size_t count, uint64_t first,
                                       uint64_t step)
{
    for (size_t i = 0; i < count; i++, first += step)
        values[i] = first;
}

VECTORIZED static void values_scale(uint64_t *values, size_t count, Model model)
{
    for (size_t i = 0; i < count; i++)
        values[i] = values[i] * model.step + model.center;
}

static void values_add_up(uint64_t *values, size_t count, uint64_t sum)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        values[i] = sum += values[i];
}

static void values_restore(uint64_t *values, size_t count, const SeriesNumber *series, Model model,
                           const Residuals *residuals)
{
    if (!model.step && model.predictor == PREDICT_PREVIOUS) {
        values_count_up(values, count, model.seed + model.center, model.center);
        return;
    }
    residuals_join(residuals, values, model.step > 1 ? 0 : model.center);
    if (model.step > 1)
        values_scale(values, count, model);
    if (model.predictor == PREDICT_PREVIOUS)
        values_add_up(values, count, model.seed);
    else if (model.predictor == PREDICT_SERIES)
        series_add(values, count, series, model.seed);
}

/* Sums up the residuals between the picks, and never makes the other values. */
static void values_seek(uint64_t *values, Wanted wanted, Model model, const Residuals *residuals)
{
    bool running = model.predictor == PREDICT_PREVIOUS;
    for (size_t i = 0, end = 0, outlier = 0; i < wanted.count; i++) {
        size_t first = running ? end : wanted.picks[i].row;
        end = wanted.picks[i].row + 1;
        values[i] = (running && i ? values[i - 1] : model.seed) + (end - first) * model.center +
                    model.step * residuals_sum(residuals, first, end, &outlier);
    }
}

/* Of the steps of @row's series, up to that row. */
VECTORIZED static uint64_t series_sum(const uint64_t *steps, const SeriesNumber *series, size_t row)
{
    uint64_t sum = 0;
    for (size_t i = 0; i <= row; i++)
        sum += steps[i] & -(uint64_t)(series[i] == series[row]);
    return sum;
}

static void values_pick(uint64_t *values, Wanted wanted, Model model, const Residuals *residuals)
{
    if (model.predictor != PREDICT_SERIES && wanted.count * SPARSE_ONE_IN < wanted.stored) {
        values_seek(values, wanted, model, residuals);
        return;
    }
    g_autofree uint64_t *all = g_new(uint64_t, wanted.stored);
    bool sums = model.predictor == PREDICT_SERIES && wanted.count <= SERIES_PICKS_MAX;
    model.predictor = sums ? PREDICT_NOTHING : model.predictor;
    values_restore(all, wanted.stored, wanted.series, model, residuals);
    for (size_t i = 0; i < wanted.count; i++) {
        size_t row = wanted.picks[i].row;
        values[i] = sums ? model.seed + series_sum(all, wanted.series, row) : all[row];
    }
}

static bool model_decode(Wire *wire, Model *model, Wanted wanted)
{
    model->predictor = wire_get_at_most(wire, wanted.series ? PREDICT_SERIES : PREDICT_PREVIOUS);
    model->seed = model->predictor != PREDICT_NOTHING ? wire_get_signed(wire) : 0;
    model->center = wire_get_signed(wire);
    model->step = wire_get(wire);
    return !wire->failed;
}

static bool predicted_decode(Wire *wire, int64_t *values, Wanted wanted)
{
    if (wanted.stored <= 1) {
        int64_t only = wanted.stored ? wire_get_signed(wire) : 0;
        if (wanted.count)
            values[0] = only;
        return !wire->failed;
    }
    Model model;
    g_auto(Residuals) residuals = {.planes.count = wanted.stored};
    if (!model_decode(wire, &model, wanted) ||
        (model.step && !residuals_decode(wire, &residuals, wanted.stored)))
        return false;
    if (wanted.picks)
        values_pick((uint64_t *)values, wanted, model, &residuals);
    else
        values_restore((uint64_t *)values, wanted.stored, wanted.series, model, &residuals);
    return true;
}

static bool table_decode(Wire *wire, int64_t *values, Wanted wanted)
{
    int64_t table[SERIES_MAX];
    size_t entries = wire_get_at_most(wire, SERIES_MAX);
    if (!wanted.series || !predicted_decode(wire, table, wanted_all(entries, NULL)))
        return wire_fail(wire);
    for (size_t i = 0; i < wanted.count; i++) {
        SeriesNumber series = wanted.series[wanted.picks ? wanted.picks[i].row : i];
        if (series >= entries)
            return wire_fail(wire);
        values[i] = table[series];
    }
    return true;
}

bool integers_need_series(Wire wire)
{
    return wire_get(&wire) >= PREDICT_SERIES;
}

bool integers_decode(Wire *wire, int64_t *values, Wanted wanted)
{
    if (!wanted.stored)
        return true; /* none take no bytes, as in a chunk whose rows were all erased */
    Wire ahead = *wire;
    if (wanted.stored <= 1 || wire_get(&ahead) != PREDICT_TABLE)
        return predicted_decode(wire, values, wanted);
    *wire = ahead;
    return table_decode(wire, values, wanted);
}
