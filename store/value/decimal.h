/* Prints digits eight at a time, by arithmetic on the bytes of a word. */
#pragma once

#include <endian.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    DIGITS_MAX = 18, /* significant digits of a plain decimal */
    PADDED_DIGITS = 32,
    TEN_TO_THE_8 = 100000000,
    CELL_PRINT_MAX = 80, /* room that printing a plain decimal may touch */
};

extern const int64_t POWERS_OF_TEN[DIGITS_MAX + 1];

static const uint64_t ASCII_ZEROS = 0x3030303030303030;

static inline uint64_t magnitude(int64_t value)
{
    uint64_t sign = -(uint64_t)(value < 0); /* a branch on it would be badly predicted */
    return ((uint64_t)value ^ sign) - sign;
}

/* The digits of @value, which is below 10^4, a byte each with the first in the lowest. */
static inline uint32_t four_digits_spread(uint32_t value)
{
    uint32_t high = value * 5243 >> 19, pairs = high | (value - 100 * high) << 16;
    uint32_t tens = (pairs * 103 >> 10) & 0x000f000f;
    return tens | (pairs - 10 * tens) << 8;
}

/* The same for a @value below 10^8. */
static inline uint64_t digits_spread(uint32_t value)
{
    return four_digits_spread(value / 10000) | (uint64_t)four_digits_spread(value % 10000) << 32;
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

/* Returns the end of what it printed. @out has room for CELL_PRINT_MAX bytes. */
char *decimal_print(char *out, int64_t digits, unsigned decimals);

/* The same from @padded: PADDED_DIGITS digits of its magnitude, and as many more readable bytes. */
static inline char *decimal_print_padded(char *out, const char *padded, int64_t digits,
                                         unsigned decimals)
{
    /* Copies of a fixed size overshoot, and are several times quicker than exact ones. */
    size_t whole = decimal_length(digits, decimals) - (digits < 0) - (decimals > 0) - decimals;
    *out = '-';
    out += digits < 0;
    memcpy(out, padded + PADDED_DIGITS - decimals - whole, PADDED_DIGITS);
    out += whole;
    *out = '.';
    memcpy(out + 1, padded + PADDED_DIGITS - decimals, PADDED_DIGITS);
    return out + decimals + (decimals > 0);
}
