/*
 * Unsigned numbers of one width in bits, as a plane for each of their bytes. Noise is only packed,
 * which is many times quicker to read than zstd's entropy coding and nearly as small.
 */
#pragma once

#include "store/base/wire.h"

typedef struct {
    unsigned bits;
    size_t count;
    uint8_t *bytes; /* each plane's @count bytes, lowest plane first */
} Planes;

/* Stores the lowest @bits of each value less @low. */
void planes_encode(GByteArray *out, const uint64_t *values, size_t count, uint64_t low,
                   unsigned bits, bool may_compress);

bool planes_decode(Wire *wire, Planes *planes, size_t count);
void planes_clear(Planes *planes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Planes, planes_clear)

/* Sets each value to @low plus its number. */
void planes_join(const Planes *planes, uint64_t *values, uint64_t low);

/* Of the numbers from @first to before @end. */
uint64_t planes_sum(const Planes *planes, size_t first, size_t end);
