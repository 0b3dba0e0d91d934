/*
 * The codec for 64-bit integers. Each is stored as what a prediction leaves over, split into byte
 * planes. All arithmetic wraps, so any values survive.
 */
#pragma once

#include "store/base/wire.h"

/* Panel data mixes series. With a number for each value's series, it is predicted from its own. */
enum {
    SERIES_MAX = 2048
};
typedef uint16_t SeriesNumber;

/* @series may be NULL; decoding must be given the same. */
void integers_encode(GByteArray *out, const int64_t *values, size_t count,
                     const SeriesNumber *series);
bool integers_decode(Wire *wire, int64_t *values, size_t count, const SeriesNumber *series);
