/*
 * Most floats were decimals once, such as 12.34. Two decimals of up to 15 digits never share a
 * double, nor two of 6 a float. So if a value, scaled to that many digits and rounded, divides back
 * to itself, those digits without their last zeros are its shortest form. That test runs on several
 * values at once, and leaves the others to shortest_cell().
 */
#include <float.h>

#include "store/base/vectorize.h"
#include "store/input/binary/arrays.h"
#include "store/value/shortest.h"

enum {
    LANES = 4,
    UNDECIDED = 0xff, /* in place of a form */
};

typedef double Doubles __attribute__((vector_size(LANES * sizeof(double))));
typedef float Floats __attribute__((vector_size(LANES * sizeof(float))));
typedef int64_t Words __attribute__((vector_size(LANES * sizeof(int64_t))));

/* Adding this rounds to a whole number, and leaves that in the low bits. */
static const double ROUNDER = 0x1.8p52;
static const int64_t ROUNDER_BITS = 0x4338000000000000;

static const double LEAST_PLAIN = 1e-4; /* anything smaller is written with an exponent */

/* The most decimals that leave all of these within @digits. Those that none would are ignored. */
VECTORIZED static int decimals_choose(const double *run, size_t count, int digits)
{
    double limit = (double)POWERS_OF_TEN[digits - 1], greatest;
    int64_t limit_bits, greatest_bits = 0; /* positive doubles are ordered as their bits are */
    memcpy(&limit_bits, &limit, sizeof limit);
    for (size_t i = 0; i < count; i++) {
        int64_t bits;
        memcpy(&bits, &run[i], sizeof bits);
        bits &= INT64_MAX;
        bits &= -(int64_t)(bits < limit_bits);
        greatest_bits = MAX(greatest_bits, bits);
    }
    memcpy(&greatest, &greatest_bits, sizeof greatest);
    int decimals = digits;
    while (greatest >= (double)POWERS_OF_TEN[digits - decimals])
        decimals--;
    return decimals;
}

/* @count is a multiple of LANES. Returns whether any form is left UNDECIDED. */
VECTORIZED static bool run_scale(const double *run, size_t count, bool single, int64_t *values,
                                 uint8_t *forms)
{
    static const double STEPS[] = {1e8, 1e4, 1e2, 1e1}, INVERSES[] = {1e-8, 1e-4, 1e-2, 1e-1};
    int digits = single ? FLT_DIG : DBL_DIG, decimals = decimals_choose(run, count, digits);
    double power = (double)POWERS_OF_TEN[decimals], limit = (double)POWERS_OF_TEN[digits];
    double least = single ? (float)LEAST_PLAIN : LEAST_PLAIN;
    int64_t wide_forms[VALUES_RUN], seen = 0;
    for (size_t i = 0; i < count; i += LANES) {
        Doubles value;
        memcpy(&value, run + i, sizeof value);
        Doubles scaled = value * power + ROUNDER - ROUNDER, back = scaled / power;
        if (single)
            back = __builtin_convertvector(__builtin_convertvector(back, Floats), Doubles);
        Doubles size = (Doubles)((Words)value & INT64_MAX);
        Words plain =
            ((back == value) & (size >= least) & (size * power < limit)) | ((Words)value == 0);
        Words left = (Words){0} + decimals;
#pragma GCC unroll 4
        for (int step = 0; step < 4; step++) {
            Doubles shorter = scaled * INVERSES[step] + ROUNDER - ROUNDER;
            Words fits = (shorter * STEPS[step] == scaled) & (left > 8 >> step);
            scaled = (Doubles)(((Words)shorter & fits) | ((Words)scaled & ~fits));
            left -= fits & 8 >> step;
        }
        Words is_number = size <= __builtin_inf();
        Words cell = ((Words)(scaled + ROUNDER) & plain) - (ROUNDER_BITS & plain);
        Words form = ((left + FORM_INTEGER) | (~plain & UNDECIDED)) & is_number;
        memcpy(values + i, &cell, sizeof cell);
        memcpy(wide_forms + i, &form, sizeof form);
    }
    for (size_t i = 0; i < count; i++) {
        forms[i] = (uint8_t)wide_forms[i];
        seen |= wide_forms[i];
    }
    return seen == UNDECIDED;
}

VECTORIZED static void run_load(const char *restrict data, bool single, size_t count,
                                double *restrict run)
{
    if (!single)
        memcpy(run, data, count * sizeof *run);
    for (size_t i = 0; single && i < count; i++) {
        float value;
        memcpy(&value, data + i * sizeof value, sizeof value);
        run[i] = value;
    }
}

bool floats_read(const Values *values, Vector *vector, size_t at, G_GNUC_UNUSED ValueFault *fault)
{
    size_t width = values->type.width;
    for (size_t start = 0; start < values->count; start += VALUES_RUN) {
        size_t count = MIN(values->count - start, VALUES_RUN);
        size_t scaled = width < sizeof(float) ? 0 : count - count % LANES;
        uint8_t *forms = vector->forms + at + start;
        double run[VALUES_RUN];
        run_load(values_at(values, start), width == sizeof(float), scaled, run);
        if (!run_scale(run, scaled, width == sizeof(float), vector->values + at + start, forms) &&
            scaled == count)
            continue;

        int64_t bits[VALUES_RUN];
        values_widen(values, start, count, bits);
        for (size_t i = 0; i < count; i++) {
            char buffer[CELL_PRINT_MAX];
            if (i >= scaled || forms[i] == UNDECIDED)
                vector_set(vector, at + start + i, shortest_cell(bits[i], width, buffer));
        }
    }
    values_clear_nulls(values, vector, at);
    return true;
}
