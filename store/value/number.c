#include "store/value/number.h"

#include <float.h>
#include <glib.h>
#include <math.h>
#include <stdio.h>

enum {
    SPREADSHEET_DIGITS = 15,
    DOUBLE_DIGITS = 17,
    ROUNDED_WHOLE_DIGITS_MAX = 13, /* so that rounding spares the hundredths */
    EXPONENT_DIGITS_MAX = 6,
    FIVES_MAX = 27, /* the highest power of five in 64 bits */
};

/* A number as sign x 0.DIGITS x 10^exponent. Its digits may have a point among them. */
typedef struct {
    bool negative, infinite;
    const char *first, *point; /* the first digit that is not 0 */
    size_t count;              /* without trailing zeros; 0 for zero */
    int64_t exponent;
    int64_t decimals; /* as spelled, less the exponent */
    bool whole;       /* spelled without point or exponent */
    char buffer[CELL_PRINT_MAX];
} Number;

static int number_digit(const Number *number, size_t index)
{
    if (index >= number->count)
        return 0;
    const char *at = number->first + index;
    return at[number->point && number->point > number->first && at >= number->point] - '0';
}

static bool sign_read(const char **at, const char *end)
{
    bool negative = *at < end && **at == '-';
    if (negative || (*at < end && **at == '+'))
        (*at)++;
    return negative;
}

static bool exponent_read(const char *at, const char *end, int64_t *exponent)
{
    *exponent = 0;
    if (at == end)
        return true;
    if (g_ascii_tolower(*at++) != 'e')
        return false;
    bool negative = sign_read(&at, end);
    if (at == end || end - at > EXPONENT_DIGITS_MAX)
        return false;
    for (; at < end && g_ascii_isdigit(*at); at++)
        *exponent = *exponent * 10 + (negative ? '0' - *at : *at - '0');
    return at == end;
}

static bool spells_infinity(const char *text, size_t length)
{
    return (length == 3 || length == 8) && g_ascii_strncasecmp(text, "infinity", length) == 0;
}

static bool number_read(Cell cell, Number *number)
{
    *number = (Number){0};
    Text text = cell_text(cell, number->buffer);
    const char *at = text.bytes, *end = at + text.length;
    number->negative = sign_read(&at, end);
    number->infinite = spells_infinity(at, end - at);
    if (number->infinite)
        return true;

    size_t digits = 0, leading_zeros = 0, decimals = 0;
    for (; at < end && (g_ascii_isdigit(*at) || (*at == '.' && !number->point)); at++) {
        if (*at == '.') {
            number->point = at;
            continue;
        }
        digits++;
        decimals += number->point != NULL;
        if (*at == '0') {
            leading_zeros += !number->first;
            continue;
        }
        if (!number->first)
            number->first = at;
        number->count = digits - leading_zeros;
    }
    if (!digits || !exponent_read(at, end, &number->exponent))
        return false;
    number->whole = !number->point && at == end;
    number->decimals = (int64_t)decimals - number->exponent;
    number->exponent += (int64_t)(digits - decimals) - (int64_t)leading_zeros;
    return true;
}

bool number_is_valid(Cell cell)
{
    Number number;
    return form_is_decimal(cell.form) || number_read(cell, &number);
}

bool number_is_padded(Cell cell)
{
    if (cell.form != FORM_TEXT || cell.length < 2 || cell.text[0] != '0')
        return false;
    for (size_t i = 1; i < cell.length; i++)
        if (!g_ascii_isdigit(cell.text[i]))
            return false;
    return true;
}

bool number_has_spare_zeros(Cell cell)
{
    if (cell.form == FORM_TEXT && cell.text[cell.length - 1] == '0' &&
        g_ascii_isdigit(cell.text[0]) && memchr(cell.text, '.', cell.length))
        return number_is_valid(cell);
    return cell.form == FORM_TEXT ? number_is_padded(cell)
                                  : cell.form > FORM_INTEGER && cell.digits % 10 == 0;
}

static bool numbers_equal(const Number *a, const Number *b)
{
    if (a->infinite || b->infinite)
        return a->infinite == b->infinite && a->negative == b->negative;
    if (!a->count || !b->count)
        return a->count == b->count;
    if (a->negative != b->negative || a->exponent != b->exponent || a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (number_digit(a, i) != number_digit(b, i))
            return false;
    return true;
}

bool number_equal(Cell a, Cell b)
{
    if (a.form == b.form && form_is_decimal(a.form))
        return a.digits == b.digits;
    Number a_number, b_number;
    return number_read(a, &a_number) && number_read(b, &b_number) &&
           numbers_equal(&a_number, &b_number);
}

static int64_t number_leading_digits(const Number *number, int64_t count)
{
    int64_t digits = 0;
    for (int64_t i = 0; i < count; i++)
        digits = digits * 10 + number_digit(number, i);
    return digits;
}

static bool number_rounds_to(const Number *exact, const Number *rounded)
{
    int64_t carry = rounded->exponent - exact->exponent;
    bool fraction = (int64_t)exact->count > exact->exponent;
    if (!fraction || exact->count <= SPREADSHEET_DIGITS || exact->negative != rounded->negative ||
        !rounded->count || rounded->count > SPREADSHEET_DIGITS || carry < 0 || carry > 1)
        return false;

    int64_t step = number_leading_digits(rounded, SPREADSHEET_DIGITS + carry) -
                   number_leading_digits(exact, SPREADSHEET_DIGITS);
    int next = number_digit(exact, SPREADSHEET_DIGITS);
    /* A spreadsheet rounds the nearest double, which may lie on either side of a tie. */
    bool tie = next == 5 && exact->count == SPREADSHEET_DIGITS + 1;
    return step == (next >= 5) || (tie && step == 0);
}

bool number_respells(Cell stored, Cell sent)
{
    if (stored.form == sent.form && form_is_decimal(stored.form) &&
        magnitude(stored.digits) < (uint64_t)POWERS_OF_TEN[SPREADSHEET_DIGITS])
        return stored.digits == sent.digits;
    Number old, new;
    return number_read(stored, &old) && number_read(sent, &new) &&
           (numbers_equal(&old, &new) || number_rounds_to(&old, &new));
}

bool spreadsheet_rounds(Cell cell)
{
    if (cell.form != FORM_TEXT &&
        magnitude(cell.digits) < (uint64_t)POWERS_OF_TEN[SPREADSHEET_DIGITS])
        return false;
    Number number;
    return number_read(cell, &number) && number.count > SPREADSHEET_DIGITS &&
           number.count <= DOUBLE_DIGITS && number.exponent <= ROUNDED_WHOLE_DIGITS_MAX;
}

/* For more digits than a double holds. The twos of 10^@decimals only move the exponent. */
static double long_decimal_to_double(int64_t digits, int decimals)
{
    int half = decimals / 2, rest = decimals - half;
    uint64_t fives = (uint64_t)(POWERS_OF_TEN[half] >> half) * (POWERS_OF_TEN[rest] >> rest);
    int shift = __builtin_clzll(magnitude(digits)) - __builtin_clzll(fives) + 62;
    __uint128_t dividend = (__uint128_t)magnitude(digits) << shift;

    /* The quotient has 62 or 63 bits, and the last one marks a remainder, to break a false tie. */
    int64_t quotient = (int64_t)(dividend / fives);
    quotient |= (__uint128_t)quotient * fives != dividend;
    return ldexp((double)(digits < 0 ? -quotient : quotient), -shift - decimals);
}

const double POWERS_OF_A_TENTH[] = {
    1,     1e-1,  1e-2,  1e-3,  1e-4,  1e-5,  1e-6,  1e-7,  1e-8,  1e-9,  1e-10,
    1e-11, 1e-12, 1e-13, 1e-14, 1e-15, 1e-16, 1e-17, 1e-18, 1e-19, 1e-20, 1e-21,
    1e-22, 1e-23, 1e-24, 1e-25, 1e-26, 1e-27, 1e-28, 1e-29, 1e-30,
};

double number_to_double(Cell cell)
{
    /* Both operands are exact, so the one division rounds correctly. */
    if (form_is_decimal(cell.form) && cell.form - FORM_INTEGER <= DIGITS_MAX &&
        magnitude(cell.digits) <= 1ULL << 53)
        return (double)cell.digits / (double)POWERS_OF_TEN[cell.form - FORM_INTEGER];
    if (form_is_decimal(cell.form) && cell.form - FORM_INTEGER <= FIVES_MAX && cell.digits)
        return long_decimal_to_double(cell.digits, cell.form - FORM_INTEGER);
    if (!number_is_valid(cell))
        return NAN;
    g_autofree char *text = cell_dup(cell);
    return g_ascii_strtod(text, NULL);
}

bool number_to_integer(Cell cell, int64_t *integer)
{
    if (cell.form != FORM_TEXT) {
        *integer = cell.digits;
        return cell.form == FORM_INTEGER;
    }
    g_autofree char *text = cell_dup(cell);
    return g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, integer, NULL);
}

NumberSize number_measure(Cell cell)
{
    Number number;
    number_read(cell, &number);
    return (NumberSize){.infinite = number.infinite,
                        .whole = number.whole,
                        .significant = (int)number.count,
                        .digits = number.count ? (int)MAX(number.exponent, 0) : 0,
                        .decimals = (int)MAX(number.decimals, 0)};
}

bool number_to_scaled(Cell cell, int precision, int scale, __int128_t *scaled)
{
    Number number;
    if (!number_read(cell, &number) || number.infinite)
        return false;
    int64_t length = number.count ? number.exponent + scale : 0;
    if (length > precision || length < (int64_t)number.count)
        return false;
    *scaled = 0;
    for (int64_t i = 0; i < length; i++)
        *scaled = *scaled * 10 + number_digit(&number, i);
    if (number.negative)
        *scaled = -*scaled;
    return true;
}

char *number_print_plain(char *out, size_t room, Cell cell)
{
    Number number;
    if (!number_read(cell, &number) || number.infinite)
        return NULL;
    int64_t point = number.count ? number.exponent : 1;
    int64_t first = MIN(point - 1, 0), end = MAX((int64_t)number.count, point);
    if (end - first + 2 > (int64_t)room)
        return NULL;
    if (number.negative && number.count)
        *out++ = '-';
    for (int64_t i = first; i < end; i++) {
        if (i == point)
            *out++ = '.';
        *out++ = (char)('0' + (i < 0 ? 0 : number_digit(&number, i)));
    }
    return out;
}

Text double_print(char out[CELL_PRINT_MAX], double value, bool single)
{
    for (int digits = single ? FLT_DIG : DBL_DIG;; digits++) {
        size_t length = (size_t)snprintf(out, CELL_PRINT_MAX, "%.*g", digits, value);
        if (digits == DBL_DECIMAL_DIG || (single ? strtof(out, NULL) : strtod(out, NULL)) == value)
            return (Text){out, length};
    }
}
