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
    char padded[2 * PADDED_DIGITS] = {0};
    uint64_t value = magnitude(digits);
    digits_store(padded, 0);
    digits_store(padded + 8, digits_spread((uint32_t)(value / TEN_TO_THE_8 / TEN_TO_THE_8)));
    digits_store(padded + 16, digits_spread(value / TEN_TO_THE_8 % TEN_TO_THE_8));
    digits_store(padded + 24, digits_spread(value % TEN_TO_THE_8));
    return decimal_print_padded(out, padded, digits, decimals);
}
