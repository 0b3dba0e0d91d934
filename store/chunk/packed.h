/* The lowest codec: a run of bytes whose length the reader knows. */
#pragma once

#include "store/base/wire.h"

typedef enum {
    PACKING_NOISE, /* is not compressed */
    PACKING_NUMBERS,
    PACKING_TEXT, /* is searched harder for repeats */
} Packing;

void packed_encode(GByteArray *out, const void *bytes, size_t size, Packing packing);
bool packed_decode(Wire *wire, void *bytes, size_t size);

/* Whether all of them equal the first. */
static inline bool bytes_are_constant(const uint8_t *bytes, size_t size)
{
    return size < 2 || memcmp(bytes, bytes + 1, size - 1) == 0;
}

/* NULL stands for zeros. */
static inline bool bytes_are_zero(const void *bytes, size_t size)
{
    return !bytes || !size || (*(const uint8_t *)bytes == 0 && bytes_are_constant(bytes, size));
}
