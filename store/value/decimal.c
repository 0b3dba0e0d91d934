#include "store/value/decimal.h"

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

char *decimal_print(char *out, int64_t digits, unsigned decimals)
{
    enum {
        WIDTH = 32,
        EIGHT_DIGITS = 100000000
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
