/* Writes and reads the numbers that stored records are made of. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* A read past the end gives zeros and sets `failed`, so callers check once, at the end. */
typedef struct {
    const uint8_t *at, *end;
    bool failed;
} Wire;

static inline uint64_t zigzag(uint64_t value)
{
    return value << 1 ^ -(value >> 63);
}

static inline uint64_t unzigzag(uint64_t value)
{
    return value >> 1 ^ -(value & 1);
}

static inline unsigned bits_needed(uint64_t number)
{
    return number ? 64 - __builtin_clzll(number) : 0;
}

static inline void wire_put(GByteArray *out, uint64_t value)
{
    uint8_t bytes[10];
    unsigned count = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[count++] = (uint8_t)(value | 0x80);
    bytes[count++] = (uint8_t)value;
    g_byte_array_append(out, bytes, count);
}

static inline void wire_put_signed(GByteArray *out, int64_t value)
{
    wire_put(out, zigzag(value));
}

static inline Wire wire_of(const void *bytes, size_t size)
{
    return (Wire){bytes, size ? (const uint8_t *)bytes + size : bytes, false};
}

/* Returns false, for `return wire_fail(wire)`. */
static inline bool wire_fail(Wire *wire)
{
    wire->at = wire->end;
    wire->failed = true;
    return false;
}

/* The next @size bytes, or NULL if there are fewer. */
static inline const uint8_t *wire_take(Wire *wire, uint64_t size)
{
    if (wire->failed || size > (uint64_t)(wire->end - wire->at)) {
        wire_fail(wire);
        return NULL;
    }
    wire->at += size;
    return wire->at - size;
}

static inline uint64_t wire_get(Wire *wire)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && wire->at < wire->end; shift += 7) {
        uint8_t byte = *wire->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    return wire_fail(wire);
}

static inline int64_t wire_get_signed(Wire *wire)
{
    return (int64_t)unzigzag(wire_get(wire));
}

/* Fails, giving 0, on a number above @most. */
static inline uint64_t wire_get_at_most(Wire *wire, uint64_t most)
{
    uint64_t value = wire_get(wire);
    return value <= most ? value : wire_fail(wire);
}

/* A size, and then that many bytes. */
static inline void wire_put_bytes(GByteArray *out, GBytes *bytes)
{
    wire_put(out, g_bytes_get_size(bytes));
    g_byte_array_append(out, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static inline GBytes *wire_get_bytes(Wire *wire)
{
    uint64_t size = wire_get(wire);
    const uint8_t *bytes = wire_take(wire, size);
    return g_bytes_new(bytes, bytes ? size : 0);
}
