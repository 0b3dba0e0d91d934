/*
 * Divides multiples of a number by multiplying, which unlike a division runs on several values at
 * once. Modulo 2^64, the inverse of an odd number takes each of its multiples to the quotient, and
 * any other number out of the quotients' range.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    unsigned twos;    /* how often 2 goes into it */
    uint64_t inverse; /* of the odd rest */
    uint64_t most;    /* the greatest quotient by that rest */
} Divisor;

/* @number is at least 2. */
static inline Divisor divisor_of(int64_t number)
{
    unsigned twos = __builtin_ctzll(number);
    uint64_t odd = (uint64_t)number >> twos, inverse = odd;
    for (int bits = 3; bits < 64; bits *= 2) /* Newton's method doubles the right bits */
        inverse *= 2 - odd * inverse;
    return (Divisor){twos, inverse, INT64_MAX / odd};
}

/* Has a meaning only if divisor_divides(). */
static inline int64_t divisor_quotient(Divisor divisor, int64_t value)
{
    return (int64_t)((uint64_t)(value >> divisor.twos) * divisor.inverse);
}

static inline bool divisor_divides(Divisor divisor, int64_t value)
{
    int64_t low_bits = value & ((INT64_C(1) << divisor.twos) - 1);
    uint64_t place = (uint64_t)divisor_quotient(divisor, value) + divisor.most;
    return (place | (uint64_t)(-low_bits >> 63)) <= 2 * divisor.most;
}
