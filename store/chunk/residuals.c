#include "store/chunk/residuals.h"

#include "store/base/extent.h"
#include "store/base/vectorize.h"

enum {
    SAMPLES = 128,
    OUTLIERS_ONE_IN = 6,      /* at most; with more, reading would be slow */
    OUTLIERS_LIST_BITS = 400, /* what a list must save to be worth its time */
    OUTLIER_PLACE_BITS = 8,
};

/* The 2^bits values from @low on. */
typedef struct {
    uint64_t low;
    unsigned bits;
} Band;

static Band band_over(Extent extent)
{
    return (Band){extent.least, bits_needed((uint64_t)extent.greatest - (uint64_t)extent.least)};
}

/*
 * A band of fewer @bits than the extent has, around @middle. One of several planes is set off a
 * little, so that small steps from the middle change only the lowest.
 */
static Band band_around(Extent extent, int64_t middle, unsigned bits)
{
    uint64_t half = bits > 8 ? 0x7333333333333333 : UINT64_C(1) << 63;
    uint64_t last = (UINT64_C(1) << bits) - 1, below = bits ? half >> (64 - bits) : 0;
    below = MAX(below, last - MIN(last, (uint64_t)extent.greatest - (uint64_t)middle));
    below = MIN(below, (uint64_t)middle - (uint64_t)extent.least);
    return (Band){(uint64_t)middle - below, bits};
}

static bool band_holds(Band band, uint64_t value)
{
    return !((value - band.low) >> band.bits);
}

/* The mean, with samples that are far from 0 pulled in. Sets @bits to what a typical one needs. */
VECTORIZED static int64_t samples_middle(const uint64_t *samples, size_t count, unsigned *bits)
{
    g_assert(count);
    size_t all_bits = 0;
    for (size_t i = 0; i < count; i++)
        all_bits += bits_needed(zigzag(samples[i]));
    *bits = all_bits / count;
    if (*bits < 2 || *bits > 48)
        return 0;
    int64_t reach = INT64_C(2) << *bits, sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += CLAMP((int64_t)samples[i], -reach, reach);
    return (2 * sum + (sum < 0 ? -1 : 1) * (int64_t)count) / (2 * (int64_t)count);
}

VECTORIZED static size_t samples_outside(const uint64_t *samples, size_t count, Band band)
{
    size_t outside = 0;
    for (size_t i = 0; i < count; i++)
        outside += !band_holds(band, samples[i]);
    return outside;
}

/* The band that would take the fewest bits, going by a sample. */
static Band band_choose(const uint64_t *values, size_t count, Extent extent)
{
    Band whole = band_over(extent), best = whole;
    size_t best_cost = whole.bits * count, taken = 0;
    if (!count || best_cost <= OUTLIERS_LIST_BITS)
        return whole;
    uint64_t samples[SAMPLES];
    for (size_t at = count - 1, step = (count / SAMPLES + 1) | 1; at < count; at -= step)
        samples[taken++] = values[at];

    unsigned bits;
    int64_t middle = samples_middle(samples, taken, &bits);
    middle = CLAMP(middle, extent.least, extent.greatest);
    for (; bits * count + OUTLIERS_LIST_BITS < best_cost; bits++) {
        Band band = band_around(extent, middle, bits);
        size_t outliers = samples_outside(samples, taken, band) * count / taken;
        size_t cost =
            bits * count + OUTLIERS_LIST_BITS + outliers * (OUTLIER_PLACE_BITS + whole.bits - bits);
        if (cost < best_cost && outliers * (OUTLIERS_ONE_IN + 2) <= count) {
            best = band;
            best_cost = cost;
        }
    }
    return best;
}

VECTORIZED static void outliers_mark(uint8_t *restrict marks, const uint64_t *restrict values,
                                     size_t count, Band band)
{
    for (size_t i = 0; i < count; i++)
        marks[i] = !band_holds(band, values[i]);
}

/* Lists the gaps before the outliers, and their higher bits. 0 if there are over @most. */
static size_t outliers_find(const uint64_t *values, size_t count, Band band, uint64_t *gaps,
                            uint64_t *highs, size_t most)
{
    g_autofree uint8_t *marks = g_malloc(count);
    outliers_mark(marks, values, count, band);
    size_t found = 0, next = 0;
    for (const uint8_t *mark; (mark = memchr(marks + next, 1, count - next)); found++) {
        if (found == most)
            return 0;
        gaps[found] = mark - marks - next;
        highs[found] = (int64_t)(values[mark - marks] - band.low) >> band.bits;
        next = mark - marks + 1;
    }
    return found;
}

static void band_encode(GByteArray *out, const uint64_t *values, size_t count, Band band,
                        bool may_compress)
{
    wire_put_signed(out, (int64_t)band.low);
    planes_encode(out, values, count, band.low, band.bits, may_compress);
}

void residuals_encode(GByteArray *out, const uint64_t *values, size_t count)
{
    Extent extent = words_extent((const int64_t *)values, count, false);
    Band whole = band_over(extent), band = band_choose(values, count, extent);
    size_t most = band.bits < whole.bits ? count / OUTLIERS_ONE_IN : 0;
    g_autofree uint64_t *gaps = g_new(uint64_t, 2 * most);
    size_t outliers = most ? outliers_find(values, count, band, gaps, gaps + most, most) : 0;

    band_encode(out, values, count, outliers ? band : whole, true);
    wire_put(out, outliers);
    for (size_t list = 0; outliers && list < 2; list++) {
        const uint64_t *numbers = gaps + list * most;
        band_encode(out, numbers, outliers,
                    band_over(words_extent((const int64_t *)numbers, outliers, false)), false);
    }
}

static bool list_decode(Wire *wire, uint64_t *numbers, size_t count)
{
    uint64_t low = wire_get_signed(wire);
    g_auto(Planes) planes = {0};
    if (!planes_decode(wire, &planes, count))
        return false;
    planes_join(&planes, numbers, low);
    return true;
}

bool residuals_decode(Wire *wire, Residuals *residuals, size_t count)
{
    *residuals = (Residuals){.low = wire_get_signed(wire)};
    if (!planes_decode(wire, &residuals->planes, count))
        return false;
    unsigned bits = residuals->planes.bits;
    size_t outliers = residuals->outliers = wire_get_at_most(wire, bits < 64 ? count : 0);
    if (!outliers)
        return !wire->failed;

    uint64_t *places = residuals->places = g_new(uint64_t, 2 * outliers);
    uint64_t *extras = residuals->extras = places + outliers;
    if (!list_decode(wire, places, outliers) || !list_decode(wire, extras, outliers))
        return false;
    for (size_t i = 0, next = 0; i < outliers; i++) {
        if (places[i] >= count - next)
            return wire_fail(wire);
        next += places[i] + 1;
        places[i] = next - 1;
        extras[i] <<= bits;
    }
    return true;
}

void residuals_clear(Residuals *residuals)
{
    planes_clear(&residuals->planes);
    g_clear_pointer(&residuals->places, g_free);
}

void residuals_join(const Residuals *residuals, uint64_t *values, uint64_t center)
{
    planes_join(&residuals->planes, values, center + residuals->low);
    const uint64_t *places = residuals->places, *extras = residuals->extras;
    for (size_t i = 0, outliers = residuals->outliers; i < outliers; i++)
        values[places[i]] += extras[i];
}

uint64_t residuals_sum(const Residuals *residuals, size_t first, size_t end, size_t *outlier)
{
    uint64_t sum = (end - first) * residuals->low + planes_sum(&residuals->planes, first, end);
    size_t at = *outlier;
    for (; at < residuals->outliers && residuals->places[at] < end; at++)
        sum += residuals->places[at] >= first ? residuals->extras[at] : 0;
    *outlier = at;
    return sum;
}
