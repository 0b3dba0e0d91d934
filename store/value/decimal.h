/* Prints plain decimals. Inline, because reading a version spends most of its time here. */
#pragma once

#include <endian.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    DIGITS_MAX = 18,     /* significant digits of a plain decimal */
    CELL_PRINT_MAX = 80, /* room that printing a plain decimal may touch */
};

extern const int64_t POWERS_OF_TEN[DIGITS_MAX + 1];

static const uint64_t ASCII_ZEROS = 0x3030303030303030;

static inline uint64_t magnitude(int64_t value)
{
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

/* The digits of @value, which is below 10^8, a byte each with the first in the lowest. */
static inline uint64_t digits_spread(uint32_t value)
{
    uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t high = (fours * 10486 >> 20) & 0x0000007f0000007f;
    uint64_t pairs = high | (fours - 100 * high) << 16;
    uint64_t tens = (pairs * 103 >> 10) & 0x000f000f000f000f;
    return tens | (pairs - 10 * tens) << 8;
}

static inline void digits_store(char *out, uint64_t spread)
{
    uint64_t ascii = htole64(spread | ASCII_ZEROS);
    memcpy(out, &ascii, sizeof ascii);
}

static inline size_t decimal_length(int64_t digits, unsigned decimals)
{
    uint64_t value = magnitude(digits);
    unsigned count = (64 - __builtin_clzll(value | 1)) * 1233 >> 12;
    count += count <= DIGITS_MAX && value >= (uint64_t)POWERS_OF_TEN[count];
    return (count > decimals ? count : decimals + 1) + (decimals > 0) + (digits < 0);
}

char *decimal_print_long(char *out, int64_t digits, unsigned decimals);

/* Returns the end of what it printed. @out has room for CELL_PRINT_MAX bytes. */
static inline char *decimal_print(char *out, int64_t digits, unsigned decimals)
{
    uint64_t value = magnitude(digits);
    if (value >= 100000000 || decimals > 7)
        return decimal_print_long(out, digits, decimals);

    uint64_t spread = digits_spread((uint32_t)value);
    unsigned units_bit = 56 - 8 * decimals;
    unsigned zeros = __builtin_ctzll(spread | 1ULL << units_bit) / 8;
    *out = '-';
    out += digits < 0;
    digits_store(out, spread >> 8 * zeros);
    out += 8 - zeros - decimals;
    *out = '.';
    digits_store(out + 1, spread >> units_bit >> 8);
    return out + decimals + (decimals > 0);
}
