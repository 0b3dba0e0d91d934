/* Decimal arithmetic on 128 bits. */
#include "store/read/wide.h"

#include <glib.h>

enum {
    INFINITE_ABOVE = 1,
    INFINITE_BELOW = 2,
    PLAIN_DECIMALS_MAX = 48, /* with more, a number prints with an exponent */
    INTEGER_MEAN_DECIMALS = 2,
};

/* 10^WIDE_DIGITS. Ten times this still fits 128 bits. */
static const Int128 WIDE_LIMIT = (Int128)1000000000000000000 * 1000000000000000000 * 10;

static Int128 absolute(Int128 digits)
{
    return digits < 0 ? -digits : digits;
}

static bool wide_fits(Int128 digits)
{
    return digits < WIDE_LIMIT && digits > -WIDE_LIMIT;
}

static int parse_exponent(const char *at, const char *end)
{
    bool negative = *at == '-';
    int exponent = 0;
    for (at += negative || *at == '+'; at < end; at++)
        exponent = exponent * 10 + (*at - '0');
    return negative ? -exponent : exponent;
}

static Wide parse_text(const char *at, const char *end)
{
    if (*at == WIDE_UNDEFINED[0])
        return (Wide){.infinite = INFINITE_ABOVE | INFINITE_BELOW};
    bool negative = *at == '-';
    at += negative || *at == '+';
    if (g_ascii_tolower(*at) == 'i')
        return (Wide){.infinite = negative ? INFINITE_BELOW : INFINITE_ABOVE};

    Wide wide = {0};
    bool in_fraction = false;
    for (; at < end && g_ascii_tolower(*at) != 'e'; at++) {
        if (*at == '.') {
            in_fraction = true;
        } else if (wide_fits(wide.digits * 10)) {
            wide.digits = wide.digits * 10 + (*at - '0');
            wide.decimals += in_fraction;
        } else {
            wide.decimals -= !in_fraction;
        }
    }
    if (at < end)
        wide.decimals -= parse_exponent(at + 1, end);
    wide.digits = negative ? -wide.digits : wide.digits;
    return wide;
}

Wide wide_of_cell(Cell cell)
{
    if (cell.form == FORM_TEXT)
        return parse_text(cell.text, cell.text + cell.length);
    return (Wide){.digits = cell.digits, .decimals = cell.form - FORM_INTEGER};
}

/* Appends zeros until @wide has @decimals, or is full. */
static inline Wide extend(Wide wide, int decimals)
{
    int zeros = decimals - wide.decimals;
    if (zeros <= 0)
        return wide;
    if (!wide.digits || (zeros < DIGITS_MAX && wide.digits == (int64_t)wide.digits)) {
        wide.digits = (Int128)(int64_t)wide.digits * POWERS_OF_TEN[MIN(zeros, DIGITS_MAX)];
        wide.decimals = decimals;
    }
    for (; wide.decimals < decimals && wide_fits(wide.digits * 10); wide.decimals++)
        wide.digits *= 10;
    return wide;
}

/* Drops digits until @wide has @decimals. */
static Wide shorten(Wide wide, int decimals)
{
    for (; wide.decimals > decimals && wide.digits; wide.decimals--)
        wide.digits /= 10;
    wide.decimals = decimals;
    return wide;
}

Wide wide_add(Wide a, Wide b)
{
    Wide fine = a.decimals > b.decimals ? a : b;
    Wide sum = extend(a.decimals > b.decimals ? b : a, fine.decimals);
    sum.digits += shorten(fine, sum.decimals).digits;
    sum.infinite |= fine.infinite;
    return wide_fits(sum.digits) ? sum : shorten(sum, sum.decimals - 1);
}

static int infinite_sign(Wide wide)
{
    return (wide.infinite == INFINITE_ABOVE) - (wide.infinite == INFINITE_BELOW);
}

int wide_compare(Wide a, Wide b)
{
    if (a.infinite || b.infinite)
        return infinite_sign(a) - infinite_sign(b);
    b.digits = -b.digits;
    Int128 difference = wide_add(a, b).digits;
    return (difference > 0) - (difference < 0);
}

static inline Wide drop_trailing_zeros(Wide wide)
{
    if (!wide.digits)
        return (Wide){0};
    for (; wide.digits != (int64_t)wide.digits && wide.digits % 10 == 0; wide.decimals--)
        wide.digits /= 10;
    if (wide.digits != (int64_t)wide.digits)
        return wide;

    /* Far faster in 64 bits, and in strides. */
    int64_t digits = (int64_t)wide.digits;
    for (; wide.decimals >= 4 && digits % 10000 == 0; wide.decimals -= 4)
        digits /= 10000;
    for (; wide.decimals > 0 && digits % 10 == 0; wide.decimals--)
        digits /= 10;
    wide.digits = digits;
    return wide;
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

Wide wide_mean(Wide sum, int64_t count)
{
    if (sum.infinite)
        return sum;
    if (!sum.digits || count == 1)
        return drop_trailing_zeros(sum);

    /* Long whole numbers have used up the digits, but their mean still shows its fraction. */
    int zeros = zeros_for_mean(absolute(sum.digits), count);
    Wide mean = extend(sum, sum.decimals + MAX(zeros, sum.decimals ? 0 : INTEGER_MEAN_DECIMALS));
    mean.digits = (mean.digits + (mean.digits < 0 ? -(count / 2) : count / 2)) / count;
    return drop_trailing_zeros(mean);
}

/* Prints backwards from @end, with a point before the last @decimals. Returns the start. */
static char *print_digits(char *end, Int128 digits, int decimals)
{
    char *at = end;
    Int128 rest = absolute(digits);
    uint64_t next = 0; /* the digits are taken off in runs, as dividing 128 bits is slow */
    for (int place = 0; rest || next || place <= decimals; place++, next /= 10) {
        if (place % DIGITS_MAX == 0) {
            next = (uint64_t)(rest % POWERS_OF_TEN[DIGITS_MAX]);
            rest /= POWERS_OF_TEN[DIGITS_MAX];
        }
        if (place && place == decimals)
            *--at = '.';
        *--at = (char)('0' + next % 10);
    }
    if (digits < 0)
        *--at = '-';
    return at;
}

static Cell print_with_exponent(Wide wide, char buffer[WIDE_PRINT_MAX])
{
    for (; wide.digits && wide.digits % 10 == 0; wide.decimals--)
        wide.digits /= 10;
    int decimals = 0;
    for (Int128 rest = wide.digits / 10; rest; rest /= 10)
        decimals++;

    char *middle = buffer + WIDE_PRINT_MAX / 2;
    char *start = print_digits(middle, wide.digits, decimals);
    int length = g_snprintf(middle, WIDE_PRINT_MAX / 2, "e%d", decimals - wide.decimals);
    return cell_of_text(start, (size_t)(middle + length - start));
}

Cell wide_to_cell(Wide wide, char buffer[WIDE_PRINT_MAX])
{
    if (wide.infinite) {
        const char *text = (const char *[]){"-inf", "", "inf"}[infinite_sign(wide) + 1];
        return cell_of_text(text, strlen(text));
    }

    Wide plain = extend(wide, 0);
    if (plain.decimals < 0 || plain.decimals > PLAIN_DECIMALS_MAX)
        return print_with_exponent(wide, buffer);
    if (absolute(plain.digits) < POWERS_OF_TEN[DIGITS_MAX] && plain.decimals <= DECIMALS_MAX)
        return (Cell){.digits = (int64_t)plain.digits, .form = FORM_INTEGER + plain.decimals};

    char *end = buffer + WIDE_PRINT_MAX;
    char *start = print_digits(end, plain.digits, plain.decimals);
    return cell_of_text(start, (size_t)(end - start));
}
