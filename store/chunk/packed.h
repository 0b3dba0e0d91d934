/* The lowest codec: a run of bytes whose length the reader knows. */
#pragma once

#include "store/base/wire.h"

/* Repeats are looked for harder in @text. */
void packed_encode(GByteArray *out, const void *bytes, size_t size, bool text);
bool packed_decode(Wire *wire, void *bytes, size_t size);

/* Whether all of them equal the first. */
static inline bool bytes_are_constant(const uint8_t *bytes, size_t size)
{
    return size < 2 || memcmp(bytes, bytes + 1, size - 1) == 0;
}
