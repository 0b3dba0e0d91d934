#include "store/output/values/convert.h"

#include <float.h>
#include <math.h>

#include "store/base/vectorize.h"
#include "store/table/hash.h"
#include "store/table/profile.h"
#include "store/value/number.h"
#include "store/value/shortest.h"

enum {
    RUN_CELLS = 512,
    QUICK_DECIMALS = 20,
    SHORT_BITS = 51,
    INT64_DIGITS = 20,
    SEEN_BITS = 8,
};

/* Adding a short integer to these bits adds it to this double. Older processors have no other way.
 */
static const int64_t SHIFTER_BITS = 0x4338000000000000;
static const double SHIFTER = 0x1.8p52;

/* Exact, and without a table, so that loops over it take several cells at once. NaN if empty. */
static inline double divisor_of(int64_t form)
{
    int64_t decimals = form - FORM_INTEGER;
    return (decimals & 1 ? 1e1 : 1) * (decimals & 2 ? 1e2 : 1) * (decimals & 4 ? 1e4 : 1) *
           (decimals & 8 ? 1e8 : 1) *
           (decimals < 0    ? NAN
            : decimals & 16 ? 1e16
                            : 1);
}

/* Both sides of the division are exact, so it gives the nearest double. */
VECTORIZED static void divide_short(const int64_t *restrict digits, const uint8_t *restrict forms,
                                    size_t count, double *restrict out)
{
    int64_t wide_forms[RUN_CELLS];
    for (size_t i = 0; i < count; i++)
        wide_forms[i] = forms[i];
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = (uint64_t)digits[i] + SHIFTER_BITS;
        double shifted;
        memcpy(&shifted, &bits, sizeof shifted);
        out[i] = (shifted - SHIFTER) / divisor_of(wide_forms[i]);
    }
}

/*
 * For more digits than a double holds. The remainder is exact, and with at most 20 decimals no
 * quotient comes so close to a tie that rounding its correction could matter.
 */
VECTORIZED static void divide_long(const int64_t *restrict digits, const uint8_t *restrict forms,
                                   size_t count, double *restrict out)
{
    int64_t wide_forms[RUN_CELLS];
    for (size_t i = 0; i < count; i++)
        wide_forms[i] = forms[i];
    for (size_t i = 0; i < count; i++) {
        double divisor = divisor_of(wide_forms[i]), high = (double)digits[i];
        double low = (double)(digits[i] - (int64_t)high), quotient = high / divisor;
        out[i] = quotient + (fma(-quotient, divisor, high) + low) / divisor;
    }
}

VECTORIZED static bool are_short(const int64_t *digits, size_t count)
{
    uint64_t seen = 0;
    for (size_t i = 0; i < count; i++)
        seen |= (uint64_t)digits[i] + (1ULL << SHORT_BITS);
    return !(seen >> (SHORT_BITS + 1));
}

VECTORIZED static uint8_t greatest_form(const uint8_t *forms, size_t count)
{
    uint8_t greatest = 0;
    for (size_t i = 0; i < count; i++)
        greatest = MAX(greatest, forms[i]);
    return greatest;
}

static bool run_to_doubles(const Vector *vector, size_t first, size_t count, double *out)
{
    const int64_t *digits = vector->values + first;
    const uint8_t *forms = vector->forms + first;
    bool is_short = are_short(digits, count);
    (is_short ? divide_short : divide_long)(digits, forms, count, out);
    if (greatest_form(forms, count) <= FORM_INTEGER + QUICK_DECIMALS &&
        (is_short || !memchr(forms, FORM_INTEGER, count)))
        return true;
    for (size_t i = 0; i < count; i++) {
        if (forms[i] != FORM_INTEGER && forms[i] <= FORM_INTEGER + QUICK_DECIMALS)
            continue;
        Cell cell = vector_get(vector, first + i);
        if (cell.form != FORM_INTEGER)
            out[i] = number_to_double(cell);
        if (isnan(out[i]) || !double_keeps_number(out[i], cell))
            return false;
    }
    return true;
}

bool vector_to_doubles(const Vector *vector, size_t rows, double *out)
{
    for (size_t first = 0; first < rows; first += RUN_CELLS)
        if (!run_to_doubles(vector, first, MIN(rows - first, RUN_CELLS), out + first))
            return false;
    return true;
}

static bool float_spells(float value, Cell cell)
{
    char buffer[CELL_PRINT_MAX];
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    Cell own = shortest_cell(bits, sizeof value, buffer);
    return cell_equal(own, cell) || number_equal(own, cell);
}

bool vector_to_floats(const Vector *vector, size_t rows, float *out)
{
    double run[RUN_CELLS];
    for (size_t row = 0; row < rows; row++) {
        if (row % RUN_CELLS == 0 && !run_to_doubles(vector, row, MIN(rows - row, RUN_CELLS), run))
            return false;
        double nearest = run[row % RUN_CELLS];
        Cell cell = vector_get(vector, row);
        out[row] = (float)nearest;
        if ((cell.form != FORM_TEXT && magnitude(cell.digits) < (uint64_t)POWERS_OF_TEN[FLT_DIG]) ||
            float_spells(out[row], cell))
            continue;
        /* Rounding twice can miss the nearest float, as it does for 7.038531e-26. */
        out[row] = nextafterf(out[row], nearest < out[row] ? -INFINITY : INFINITY);
        if (!float_spells(out[row], cell))
            return false;
    }
    return true;
}

#define NARROW(Type)                    \
    for (size_t i = 0; i < rows; i++) { \
        Type value = (Type)digits[i];   \
        ((Type *)out)[i] = value;       \
        changed |= value ^ digits[i];   \
    }

VECTORIZED static bool narrow(const int64_t *restrict digits, size_t rows, size_t width,
                              bool is_signed, void *restrict out)
{
    int64_t changed = 0;
    if (width == 8 && is_signed)
        memcpy(out, digits, rows * width);
    else if (width == 8)
        for (size_t i = 0; i < rows; i++)
            changed |= (((int64_t *)out)[i] = digits[i]) < 0;
    else if (width == 4 && is_signed)
        NARROW(int32_t)
    else if (width == 4)
        NARROW(uint32_t)
    else if (width == 2 && is_signed)
        NARROW(int16_t)
    else if (width == 2)
        NARROW(uint16_t)
    else if (is_signed)
        NARROW(int8_t)
    else
        NARROW(uint8_t)
    return !changed;
}

static bool cell_to_scaled(Cell cell, int precision, int scale, __int128_t *value)
{
    *value = 0;
    return cell.form == FORM_EMPTY || number_to_scaled(cell, precision, scale, value);
}

bool vector_to_integers(const Vector *vector, size_t rows, size_t width, bool is_signed, int scale,
                        void *out)
{
    if (!scale && greatest_form(vector->forms, rows) <= FORM_INTEGER)
        return narrow(vector->values, rows, width, is_signed, out);
    __int128_t end = (__int128_t)1 << (8 * width - is_signed), value;
    for (size_t row = 0; row < rows; row++) {
        if (!cell_to_scaled(vector_get(vector, row), INT64_DIGITS, scale, &value) || value >= end ||
            value < (is_signed ? -end : 0))
            return false;
        narrow(&(int64_t){(int64_t)value}, 1, width, is_signed, (char *)out + row * width);
    }
    return true;
}

bool vector_to_decimals(const Vector *vector, size_t rows, int precision, int scale, void *out)
{
    for (size_t row = 0; row < rows; row++) {
        __int128_t value;
        if (!cell_to_scaled(vector_get(vector, row), precision, scale, &value))
            return false;
        memcpy((char *)out + row * sizeof value, &value, sizeof value);
    }
    return true;
}

bool vector_to_booleans(const Vector *vector, size_t rows, uint8_t *out)
{
    /* Cells mostly share their text, and are then known by its place. */
    int64_t known[2] = {-1, -1};
    for (size_t row = 0; row < rows; row++) {
        int64_t place = vector->values[row];
        bool value = place == known[true];
        if ((vector->forms[row] != FORM_EMPTY) & !value & (place != known[false])) {
            if (!boolean_parse(vector_get(vector, row), &value))
                return false;
            known[value] = place;
        }
        out[row] = value;
    }
    return true;
}

bool vector_to_ticks(const Vector *vector, size_t rows, const TimeFormat *format, int64_t *out)
{
    /* Equal cells mostly share their text, and are parsed once. */
    struct {
        int64_t place, ticks;
    } seen[1 << SEEN_BITS] = {0};
    for (size_t row = 0; row < rows; row++) {
        out[row] = 0;
        if (vector->forms[row] == FORM_EMPTY)
            continue;
        size_t slot = word_hash(vector->values[row]) >> (64 - SEEN_BITS);
        if ((vector->forms[row] != FORM_TEXT || seen[slot].place != vector->values[row]) &&
            !timestamp_to_ticks(vector_get(vector, row), format, &seen[slot].ticks))
            return false;
        seen[slot].place = vector->values[row];
        out[row] = seen[slot].ticks;
    }
    return true;
}

VECTORIZED static bool ticks_refine(const int64_t *ticks, size_t rows, int64_t *out)
{
    uint64_t outside = 0;
    for (size_t row = 0; row < rows; row++) {
        outside |= (ticks[row] > INT64_MAX / 1000) | (ticks[row] < INT64_MIN / 1000);
        out[row] = (int64_t)((uint64_t)ticks[row] * 1000);
    }
    return !outside;
}

static bool ticks_coarsen(const int64_t *ticks, size_t rows, int64_t *out)
{
    int64_t rest = 0;
    for (size_t row = 0; row < rows; row++) {
        rest |= ticks[row] % 1000;
        out[row] = ticks[row] / 1000;
    }
    return !rest;
}

bool ticks_to_unit(const int64_t *ticks, size_t rows, const TimeFormat *format, int scale,
                   int64_t *out)
{
    int own = format->nanos ? 9 : 6;
    if (scale > own)
        return ticks_refine(ticks, rows, out);
    if (scale == own && out != ticks)
        memcpy(out, ticks, rows * sizeof *out);
    for (; own > scale; own -= 3, ticks = out)
        if (!ticks_coarsen(ticks, rows, out))
            return false;
    return true;
}

VECTORIZED size_t vector_count_empty(const Vector *vector, size_t rows)
{
    const uint8_t *forms = vector->forms;
    uint32_t count = 0;
    if (!memchr(forms, FORM_EMPTY, rows))
        return 0;
    for (size_t row = 0; row < rows; row++)
        count += forms[row] == FORM_EMPTY;
    return count;
}
