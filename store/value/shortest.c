/*
 * Raffaello Giulietti's Schubfach method. The reals that round to a float form an interval. Scaled
 * by the right power of ten, that holds at least one whole number and at most one multiple of ten.
 * So there are only four candidates: the two of each kind around the float itself.
 */
#include "store/value/shortest.h"

#include <float.h>
#include <glib.h>
#include <math.h>

#include "store/value/number.h"

enum {
    POWER_MIN = -292,
    POWER_MAX = 324,
    LIMBS = 20,     /* of 64 bits: room for 10^POWER_MAX times 2^128 */
    PLAIN_MIN = -4, /* the least and */
    PLAIN_MAX = 15, /* the greatest exponent that is not written */
};

/* digits x 10^exponent */
typedef struct {
    uint64_t digits;
    int exponent;
} Digits;

/* The first 128 bits of each power of ten, rounded up. */
static __uint128_t powers[POWER_MAX - POWER_MIN + 1];

static __uint128_t leading_bits(const uint64_t limbs[LIMBS], bool inexact)
{
    int top = LIMBS - 1;
    while (!limbs[top])
        top--;
    int shift = __builtin_clzll(limbs[top]);
    __uint128_t bits = ((__uint128_t)limbs[top] << 64 | limbs[top - 1]) << shift;
    __uint128_t third = (__uint128_t)limbs[top - 2] << shift;
    inexact |= (uint64_t)third != 0;
    for (int i = 0; i < top - 2; i++)
        inexact |= limbs[i] != 0;
    return (bits | third >> 64) + inexact;
}

static void powers_fill(void)
{
    uint64_t rising[LIMBS] = {[2] = 1}, falling[LIMBS] = {[LIMBS - 1] = 1ULL << 63};
    for (int power = 0; power <= POWER_MAX; power++) {
        powers[power - POWER_MIN] = leading_bits(rising, false);
        __uint128_t carry = 0;
        for (int i = 0; i < LIMBS; i++, carry >>= 64)
            rising[i] = (uint64_t)(carry += (__uint128_t)rising[i] * 10);
    }
    for (int power = -1; power >= POWER_MIN; power--) {
        __uint128_t rest = 0;
        for (int i = LIMBS - 1; i >= 0; i--, rest %= 10)
            falling[i] = (uint64_t)((rest = rest << 64 | falling[i]) / 10);
        powers[power - POWER_MIN] = leading_bits(falling, true);
    }
}

/* The product's top 64 bits, made odd if it has a fraction, so that comparing it is exact. */
static inline uint64_t scale(__uint128_t power, uint64_t quarters)
{
    __uint128_t product =
        (power >> 64) * quarters + ((__uint128_t)(uint64_t)power * quarters >> 64);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

/* Of @significand x 2^@exponent. If @lopsided, the float below is half as far as the one above. */
G_ALWAYS_INLINE static inline Digits digits_find(uint64_t significand, int exponent, bool lopsided)
{
    static gsize is_filled;
    if (g_once_init_enter(&is_filled)) {
        powers_fill();
        g_once_init_leave(&is_filled, true);
    }

    /* The factors are log10(2), log10(4/3) and log2(10). */
    int tens = (exponent * 1262611 - (lopsided ? 524031 : 0)) >> 22;
    int shift = exponent + (-tens * 1741647 >> 19) + 1;
    __uint128_t power = powers[-tens - POWER_MIN];
    uint64_t odd = significand & 1; /* then the interval's ends round to its neighbours */
    uint64_t low = scale(power, (4 * significand - 2 + lopsided) << shift) + odd;
    uint64_t exact = scale(power, 4 * significand << shift);
    uint64_t high = scale(power, (4 * significand + 2) << shift) - odd;

    /* Chosen without branches, which noisy values would make unpredictable. */
    uint64_t whole = exact / 4, tenth = whole / 10;
    bool tenth_up = 40 * tenth + 40 <= high;
    bool shorter = (whole >= 10) & ((low <= 40 * tenth) != tenth_up);
    bool below = low <= 4 * whole, above = 4 * whole + 4 <= high;
    bool nearer_above = exact + (whole & 1) > 4 * whole + 2;
    uint64_t longer = whole + ((above & !below) | ((above == below) & nearer_above));
    Digits found = {longer ^ ((longer ^ (tenth + tenth_up)) & -(uint64_t)shorter), tens + shorter};
    for (; found.digits % 10 == 0; found.exponent++)
        found.digits /= 10;
    return found;
}

static Cell spell_with_exponent(int64_t digits, int count, int exponent, char *buffer)
{
    char *out = decimal_print(buffer, digits, count - 1);
    *out++ = 'e';
    *out++ = exponent < 0 ? '-' : '+';
    exponent = ABS(exponent);
    if (exponent >= 100)
        *out++ = (char)('0' + exponent / 100);
    *out++ = (char)('0' + exponent / 10 % 10);
    *out++ = (char)('0' + exponent % 10);
    return cell_of_text(buffer, out - buffer);
}

static inline Cell spell(Digits found, bool negative, char *buffer)
{
    int64_t digits = ((int64_t)found.digits ^ -(int64_t)negative) + negative;
    int count = (int)decimal_length((int64_t)found.digits, 0);
    int exponent = found.exponent + count - 1;
    if (exponent < PLAIN_MIN || exponent > PLAIN_MAX)
        return spell_with_exponent(digits, count, exponent, buffer);
    if (found.exponent < 0)
        return (Cell){.digits = digits, .form = (uint8_t)(FORM_INTEGER - found.exponent)};
    return (Cell){.digits = digits * POWERS_OF_TEN[found.exponent + 1], .form = FORM_INTEGER + 1};
}

G_ALWAYS_INLINE static inline Cell float_spell(uint64_t bits, size_t width, char *buffer)
{
    int fraction_bits = width == 8 ? 52 : width == 4 ? 23 : 10;
    int sign_bit = 8 * (int)width - 1, special = (1 << (sign_bit - fraction_bits)) - 1;
    bool negative = bits >> sign_bit;
    uint64_t one = 1ULL << fraction_bits, fraction = bits & (one - 1);
    int biased = (int)(bits >> fraction_bits) & special;
    if (biased == special)
        return cell_of_text(&"-inf"[!negative], fraction ? 0 : 3 + negative);
    if (!biased && !fraction)
        return negative ? cell_of_text("-0.0", 4) : (Cell){.digits = 0, .form = FORM_INTEGER + 1};
    Digits found =
        digits_find(biased ? one | fraction : fraction,
                    MAX(biased, 1) - special / 2 - fraction_bits, !fraction && biased > 1);
    return spell(found, negative, buffer);
}

/* With a constant width, the shifts and masks for a double cost nothing. */
Cell shortest_cell(uint64_t bits, size_t width, char buffer[CELL_PRINT_MAX])
{
    return width == sizeof(double) ? float_spell(bits, sizeof(double), buffer)
                                   : float_spell(bits, width, buffer);
}

bool shortest_stands_for(Cell sent, Cell stored)
{
    bool is_short =
        stored.form != FORM_TEXT && magnitude(stored.digits) < (uint64_t)POWERS_OF_TEN[DBL_DIG];
    if (is_short || !number_is_valid(stored) || number_measure(stored).whole)
        return false;
    double value = number_to_double(stored);
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    char buffer[CELL_PRINT_MAX];
    return isnormal(value) && cell_equal(sent, shortest_cell(bits, sizeof bits, buffer));
}
