/* Parquet's encodings of integers. Each function appends to @out. */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "store/base/wire.h"

/* Plain values and packed bits are copied straight from memory. */
G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

enum {
    PACK_GROUP = 8
};

/* Lengthens @out, and returns where the new bytes go. */
static inline char *pack_space(GString *out, size_t bytes)
{
    g_string_set_size(out, out->len + bytes);
    return out->str + out->len - bytes;
}

void pack_varint(GString *out, uint64_t value);
void pack_zigzag(GString *out, int64_t value);

/* One run of the RLE and bit-packing hybrid. @values has room for PACK_GROUP more. */
void pack_hybrid(GString *out, uint16_t *values, size_t count, unsigned width);
void pack_repeated(GString *out, uint16_t value, size_t count, unsigned width);

/* DELTA_BINARY_PACKED, in which evenly spaced times take almost no room. @count is not 0. */
void pack_deltas(GString *out, const int64_t *values, size_t count);
