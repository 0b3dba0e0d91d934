/*
 * The codec for 64-bit integers. Each is stored as what a prediction leaves over. All arithmetic
 * wraps, so any values survive.
 */
#pragma once

#include "store/base/wire.h"
#include "store/table/block.h"

/* Panel data mixes series. With a number for each value's series, it is predicted from its own. */
enum {
    SERIES_MAX = 2048
};
typedef uint16_t SeriesNumber;

/* What a decoder must know of a stream's values, and which of them to give. */
typedef struct {
    size_t stored;
    const SeriesNumber *series; /* as it was given for encoding */
    const Pick *picks;          /* rising; NULL for all */
    size_t count;               /* of those to give */
    bool allows_placeholders;   /* see texts_decode() */
} Wanted;

static inline Wanted wanted_all(size_t count, const SeriesNumber *series)
{
    return (Wanted){count, series, NULL, count, false};
}

/* @series may be NULL. */
void integers_encode(GByteArray *out, const int64_t *values, size_t count,
                     const SeriesNumber *series);
bool integers_decode(Wire *wire, int64_t *values, Wanted wanted);

/* Whether the two or more values that come next were predicted by their series. */
bool integers_need_series(Wire wire);
