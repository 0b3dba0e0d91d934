/* Decimal arithmetic on 128 bits. */
#include "store/value/decimal128.h"

#include <glib.h>

enum {
    INFINITE_ABOVE = 1,
    INFINITE_BELOW = 2,
    PLAIN_DECIMALS_MAX = 48, /* with more, a number prints with an exponent */
    INTEGER_MEAN_DECIMALS = 2,
};

/* 10^DECIMAL128_DIGITS. Ten times this still fits 128 bits. */
static const Int128 DECIMAL128_LIMIT = (Int128)1000000000000000000 * 1000000000000000000 * 10;

static Int128 absolute(Int128 digits)
{
    return digits < 0 ? -digits : digits;
}

static bool decimal128_fits(Int128 digits)
{
    return digits < DECIMAL128_LIMIT && digits > -DECIMAL128_LIMIT;
}

static int parse_exponent(const char *at, const char *end)
{
    bool negative = *at == '-';
    int exponent = 0;
    for (at += negative || *at == '+'; at < end; at++)
        exponent = exponent * 10 + (*at - '0');
    return negative ? -exponent : exponent;
}

static Decimal128 parse_text(const char *at, const char *end)
{
    if (*at == DECIMAL128_UNDEFINED[0])
        return (Decimal128){.infinite = INFINITE_ABOVE | INFINITE_BELOW};
    bool negative = *at == '-';
    at += negative || *at == '+';
    if (g_ascii_tolower(*at) == 'i')
        return (Decimal128){.infinite = negative ? INFINITE_BELOW : INFINITE_ABOVE};

    Decimal128 decimal128 = {0};
    bool in_fraction = false;
    for (; at < end && *at != 'e' && *at != 'E'; at++) {
        if (*at == '.') {
            in_fraction = true;
        } else if (decimal128_fits(decimal128.digits * 10)) {
            decimal128.digits = decimal128.digits * 10 + (*at - '0');
            decimal128.decimals += in_fraction;
        } else {
            decimal128.decimals -= !in_fraction;
        }
    }
    if (at < end)
        decimal128.decimals -= parse_exponent(at + 1, end);
    decimal128.digits = negative ? -decimal128.digits : decimal128.digits;
    return decimal128;
}

Decimal128 decimal128_of_cell(Cell cell)
{
    if (cell.form == FORM_TEXT)
        return parse_text(cell.text, cell.text + cell.length);
    return (Decimal128){.digits = cell.digits, .decimals = cell.form - FORM_INTEGER};
}

/* Appends zeros until @decimal128 has @decimals, or is full. */
static inline Decimal128 extend(Decimal128 decimal128, int decimals)
{
    int zeros = decimals - decimal128.decimals;
    if (zeros <= 0)
        return decimal128;
    if (!decimal128.digits ||
        (zeros < DIGITS_MAX && decimal128.digits == (int64_t)decimal128.digits)) {
        decimal128.digits =
            (Int128)(int64_t)decimal128.digits * POWERS_OF_TEN[MIN(zeros, DIGITS_MAX)];
        decimal128.decimals = decimals;
    }
    for (; decimal128.decimals < decimals && decimal128_fits(decimal128.digits * 10);
         decimal128.decimals++)
        decimal128.digits *= 10;
    return decimal128;
}

/* Drops digits until @decimal128 has @decimals. */
static Decimal128 shorten(Decimal128 decimal128, int decimals)
{
    for (; decimal128.decimals > decimals && decimal128.digits; decimal128.decimals--)
        decimal128.digits /= 10;
    decimal128.decimals = decimals;
    return decimal128;
}

Decimal128 decimal128_add(Decimal128 a, Decimal128 b)
{
    Decimal128 fine = a.decimals > b.decimals ? a : b;
    Decimal128 sum = extend(a.decimals > b.decimals ? b : a, fine.decimals);
    sum.digits += shorten(fine, sum.decimals).digits;
    sum.infinite |= fine.infinite;
    return decimal128_fits(sum.digits) ? sum : shorten(sum, sum.decimals - 1);
}

static int infinite_sign(Decimal128 decimal128)
{
    return (decimal128.infinite == INFINITE_ABOVE) - (decimal128.infinite == INFINITE_BELOW);
}

int decimal128_compare(Decimal128 a, Decimal128 b)
{
    if (a.infinite || b.infinite)
        return infinite_sign(a) - infinite_sign(b);
    b.digits = -b.digits;
    Int128 difference = decimal128_add(a, b).digits;
    return (difference > 0) - (difference < 0);
}

static inline Decimal128 drop_trailing_zeros(Decimal128 decimal128)
{
    if (!decimal128.digits)
        return (Decimal128){0};
    for (; decimal128.digits != (int64_t)decimal128.digits && decimal128.digits % 10 == 0;
         decimal128.decimals--)
        decimal128.digits /= 10;
    if (decimal128.digits != (int64_t)decimal128.digits)
        return decimal128;

    /* Far faster in 64 bits, and in strides. */
    int64_t digits = (int64_t)decimal128.digits;
    for (; decimal128.decimals >= 4 && digits % 10000 == 0; decimal128.decimals -= 4)
        digits /= 10000;
    for (; decimal128.decimals > 0 && digits % 10 == 0; decimal128.decimals--)
        digits /= 10;
    decimal128.digits = digits;
    return decimal128;
}

/* The zeros to append to @dividend so that dividing it by @count leaves MEAN_DIGITS. */
static int zeros_for_mean(Int128 dividend, int64_t count)
{
    Int128 enough = (Int128)count * POWERS_OF_TEN[MEAN_DIGITS - 1];
    int zeros = 0;
    if (dividend < POWERS_OF_TEN[MEAN_DIGITS - 1]) {
        zeros = MEAN_DIGITS - 1 - (int)decimal_length((int64_t)dividend, 0);
        dividend = (Int128)(int64_t)dividend * POWERS_OF_TEN[zeros];
    }
    for (; dividend < enough; zeros++)
        dividend *= 10;
    return zeros;
}

Decimal128 decimal128_mean(Decimal128 sum, int64_t count)
{
    if (sum.infinite)
        return sum;
    if (!sum.digits || count == 1)
        return drop_trailing_zeros(sum);

    /* Long whole numbers have used up the digits, but their mean still shows its fraction. */
    int zeros = zeros_for_mean(absolute(sum.digits), count);
    Decimal128 mean =
        extend(sum, sum.decimals + MAX(zeros, sum.decimals ? 0 : INTEGER_MEAN_DECIMALS));
    mean.digits = (mean.digits + (mean.digits < 0 ? -(count / 2) : count / 2)) / count;
    return drop_trailing_zeros(mean);
}

/* Prints backwards from @end, with a point before the last @decimals. Returns the start. */
static char *print_digits(char *end, Int128 digits, int decimals)
{
    /* The digits are taken off sixteen at a time, as dividing 128 bits is slow. */
    const uint64_t run_limit = (uint64_t)TEN_TO_THE_8 * TEN_TO_THE_8;
    char padded[PLAIN_DECIMALS_MAX + 1], *first = padded + sizeof padded;
    const char *point = first - decimals;
    memset(padded, '0', sizeof padded);
    for (unsigned __int128 rest = absolute(digits); rest; rest /= run_limit) {
        uint64_t run = (uint64_t)(rest % run_limit);
        first -= 16;
        digits_store(first, digits_spread((uint32_t)(run / TEN_TO_THE_8)));
        digits_store(first + 8, digits_spread((uint32_t)(run % TEN_TO_THE_8)));
    }
    size_t whole = MAX(point - first, 1);
    while (whole > 1 && *(point - whole) == '0')
        whole--;

    char *at = memcpy(end - decimals, point, decimals);
    if (decimals)
        *--at = '.';
    at = memcpy(at - whole, point - whole, whole);
    if (digits < 0)
        *--at = '-';
    return at;
}

static Cell print_with_exponent(Decimal128 decimal128, char buffer[DECIMAL128_PRINT_MAX])
{
    for (; decimal128.digits && decimal128.digits % 10 == 0; decimal128.decimals--)
        decimal128.digits /= 10;
    int decimals = 0;
    for (Int128 rest = decimal128.digits / 10; rest; rest /= 10)
        decimals++;

    char *middle = buffer + DECIMAL128_PRINT_MAX / 2;
    char *start = print_digits(middle, decimal128.digits, decimals);
    int length =
        g_snprintf(middle, DECIMAL128_PRINT_MAX / 2, "e%d", decimals - decimal128.decimals);
    return cell_of_text(start, (size_t)(middle + length - start));
}

Cell decimal128_to_cell(Decimal128 decimal128, char buffer[DECIMAL128_PRINT_MAX])
{
    if (decimal128.infinite) {
        const char *text = (const char *[]){"-inf", "", "inf"}[infinite_sign(decimal128) + 1];
        return cell_of_text(text, strlen(text));
    }

    Decimal128 plain = extend(decimal128, 0);
    if (plain.decimals < 0 || plain.decimals > PLAIN_DECIMALS_MAX)
        return print_with_exponent(decimal128, buffer);
    if (absolute(plain.digits) < POWERS_OF_TEN[DIGITS_MAX] && plain.decimals <= DECIMALS_MAX)
        return (Cell){.digits = (int64_t)plain.digits, .form = FORM_INTEGER + plain.decimals};

    char *end = buffer + DECIMAL128_PRINT_MAX;
    char *start = print_digits(end, plain.digits, plain.decimals);
    return cell_of_text(start, (size_t)(end - start));
}
