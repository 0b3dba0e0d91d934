#include "store/value/decimal.h"

#include <glib.h>

const int64_t POWERS_OF_TEN[DIGITS_MAX + 1] = {
    1,
    10,
    100,
    1000,
    10000,
    100000,
    1000000,
    10000000,
    100000000,
    1000000000,
    10000000000,
    100000000000,
    1000000000000,
    10000000000000,
    100000000000000,
    1000000000000000,
    10000000000000000,
    100000000000000000,
    1000000000000000000,
};

enum {
    EIGHT_DIGITS = 100000000
};

static char *print_any(char *out, int64_t digits, unsigned decimals)
{
    enum {
        WIDTH = 32
    };
    char padded[2 * WIDTH] = {0};
    uint64_t value = magnitude(digits);
    digits_store(padded, 0);
    digits_store(padded + 8, digits_spread((uint32_t)(value / EIGHT_DIGITS / EIGHT_DIGITS)));
    digits_store(padded + 16, digits_spread(value / EIGHT_DIGITS % EIGHT_DIGITS));
    digits_store(padded + 24, digits_spread(value % EIGHT_DIGITS));

    /* Copies of a fixed size overshoot, and are several times quicker than exact ones. */
    size_t whole = decimal_length(digits, decimals) - (digits < 0) - (decimals > 0) - decimals;
    *out = '-';
    out += digits < 0;
    memcpy(out, padded + WIDTH - decimals - whole, WIDTH);
    out += whole;
    *out = '.';
    memcpy(out + 1, padded + WIDTH - decimals, WIDTH);
    return out + decimals + (decimals > 0);
}

/* Most long decimals are floats: a short whole part, and a fraction that is scaled to 18 digits. */
char *decimal_print(char *out, int64_t digits, unsigned decimals)
{
    uint64_t value = magnitude(digits), unit = POWERS_OF_TEN[MIN(decimals, DIGITS_MAX)];
    uint64_t whole = value / unit;
    if (decimals > DIGITS_MAX || whole >= EIGHT_DIGITS)
        return print_any(out, digits, decimals);

    *out = '-';
    out += digits < 0;
    uint64_t spread = digits_spread((uint32_t)whole);
    unsigned zeros = (unsigned)__builtin_ctzll(spread | UINT64_C(1) << 56) / 8;
    digits_store(out, spread >> 8 * zeros);
    out += 8 - zeros;

    uint64_t fraction = (value - whole * unit) * POWERS_OF_TEN[DIGITS_MAX - decimals];
    uint64_t upper = fraction / EIGHT_DIGITS;
    *out = '.';
    digits_store(out + 1, four_digits_spread((uint32_t)(upper / EIGHT_DIGITS)) >> 16);
    digits_store(out + 3, digits_spread(upper % EIGHT_DIGITS));
    digits_store(out + 11, digits_spread(fraction % EIGHT_DIGITS));
    return out + decimals + (decimals > 0);
}
