#include "store/select/aggregate/deviation.h"

#include <math.h>

/* 2^FULL_BITS and one more square still have fewer than DECIMAL128_DIGITS. */
enum {
    FULL_BITS = 122
};

static const Int128 LIMB = 1000000000000000000;
static const int LIMB_DIGITS = 18;

/* To DECIMAL128_DIGITS, as a sum is. Both are finite. */
static Decimal128 multiply(Decimal128 a, Decimal128 b)
{
    int decimals = a.decimals + b.decimals;
    if (a.digits < LIMB && a.digits > -LIMB && b.digits < LIMB && b.digits > -LIMB)
        return (Decimal128){a.digits * b.digits, decimals, 0};
    Int128 limbs[2][2] = {{a.digits % LIMB, a.digits / LIMB}, {b.digits % LIMB, b.digits / LIMB}};
    Decimal128 product = {.decimals = decimals};
    for (int i = 0; i < 2; i++) {
        for (int k = 0; k < 2; k++) {
            Decimal128 term = {limbs[0][i] * limbs[1][k], decimals - (i + k) * LIMB_DIGITS, 0};
            if (term.digits >= 10 * LIMB * LIMB || term.digits <= -10 * LIMB * LIMB)
                term = (Decimal128){term.digits / 10, term.decimals - 1, 0};
            product = decimal128_add(product, term);
        }
    }
    return product;
}

static void sum_add(Decimal128 *sum, Decimal128 more)
{
    *sum = sum->digits ? decimal128_add(*sum, more) : more;
}

static void sum_add_squares(Decimal128 *sum, Int128 digits, int form)
{
    if (digits)
        sum_add(sum, (Decimal128){digits, 2 * (form - FORM_INTEGER), 0});
}

/* Plain decimals of one form are just integers, so each form of each group has a total. */
typedef struct {
    Int128 *totals;
    size_t forms;
    uint8_t least_form;
} Squares;

static inline void square_add(Squares squares, const Vector *cells, size_t row, size_t group,
                              Accumulated *results)
{
    uint8_t form = cells->forms[row];
    if (G_LIKELY(form_is_decimal(form))) {
        Int128 *total = &squares.totals[group * squares.forms + form - squares.least_form];
        *total += (Int128)cells->values[row] * cells->values[row];
        if (G_UNLIKELY(*total >> FULL_BITS)) {
            sum_add_squares(&results[group].sum, *total, form);
            *total = 0;
        }
    } else if (form == FORM_TEXT) {
        Decimal128 value = decimal128_of_cell(vector_get(cells, row));
        sum_add(&results[group].sum, multiply(value, value));
    }
}

/* The usual column has short numbers of one @form, and its empty cells are 0. */
static void alike_add_squares(const int64_t *values, const PeriodGroups *groups, uint8_t form,
                              Accumulated *results)
{
    g_autofree uint64_t *totals = g_new0(uint64_t, groups->count);
    const uint32_t *of_row = groups->of_row;
    for (size_t row = groups->first, end = groups->end; of_row && row < end; row++)
        totals[of_row[row]] += (uint64_t)(values[row] * values[row]);
    for (size_t i = 0; i < groups->count; i++) {
        uint64_t total = totals[i];
        for (size_t row = groups->first_rows[i]; !of_row && row < groups->first_rows[i + 1]; row++)
            total += (uint64_t)(values[row] * values[row]);
        sum_add_squares(&results[i].sum, total, form);
    }
}

void column_add_squares(const Vector *cells, const PeriodGroups *groups, Accumulated *results)
{
    memset(results, 0, groups->count * sizeof *results);
    CellRange all = range_of(cells, groups->first, groups->end - groups->first);
    uint8_t finest = range_finest_form(&all);
    if (!all.filled)
        return;
    if (finest && all.least_form == all.most_form &&
        2 * range_count_bits(&all) + g_bit_storage(all.rows) <= 64) {
        alike_add_squares(cells->values, groups, finest, results);
        return;
    }
    size_t forms = finest ? finest + 1 - all.least_form : 0;
    g_autofree Int128 *totals = g_new0(Int128, groups->count * forms + 1);
    const Squares squares = {totals, forms, all.least_form};
    const Vector own = *cells;

    for (size_t row = groups->first; groups->of_row && row < groups->end; row++)
        square_add(squares, &own, row, groups->of_row[row], results);
    for (size_t i = 0; !groups->of_row && i < groups->count; i++)
        for (size_t row = groups->first_rows[i]; row < groups->first_rows[i + 1]; row++)
            square_add(squares, &own, row, i, results);
    for (size_t i = 0; i < groups->count; i++)
        for (size_t form = forms; form--;)
            sum_add_squares(&results[i].sum, totals[i * forms + form], all.least_form + (int)form);
}

/*
 * The squares around the mean are the squares less sum^2 / count, which has too many digits. With
 * sum = count * mean + rest in whole digits, that is mean * (sum + rest) + rest^2 / count.
 */
static long double spread_of(Decimal128 sum, Decimal128 squares, int64_t count, int *decimals)
{
    Int128 mean =
        sum.digits == (int64_t)sum.digits ? (int64_t)sum.digits / count : sum.digits / count;
    Int128 rest = sum.digits - mean * count;
    Decimal128 around =
        decimal128_add(squares, multiply((Decimal128){-mean, sum.decimals, 0},
                                         (Decimal128){sum.digits + rest, sum.decimals, 0}));
    *decimals = around.decimals;
    int finer = around.decimals - 2 * sum.decimals;
    long double excess =
        (long double)(int64_t)rest * (long double)(int64_t)rest / (long double)count;
    long double spread = (long double)around.digits -
                         (finer && rest ? excess * (finer < 0 && finer > -DIGITS_MAX
                                                        ? 1 / (long double)POWERS_OF_TEN[-finer]
                                                        : powl(10, finer))
                                        : excess);
    /* Where digits were dropped, each addition may have lost 1 in the last that is left. */
    bool is_exact = squares.digits < LIMB * LIMB;
    return spread > (is_exact ? 0 : (long double)count + 10) ? spread : 0;
}

Cell deviation_to_cell(Decimal128 sum, Decimal128 squares, int64_t count,
                       char buffer[DECIMAL128_PRINT_MAX])
{
    if (count < 2 || sum.infinite)
        return cell_of_text(NULL, 0);
    int decimals;
    long double variance = spread_of(sum, squares, count, &decimals) / (long double)(count - 1);
    if (variance == 0)
        return (Cell){.digits = 0, .form = FORM_INTEGER};
    long double digits = sqrtl(decimals & 1 ? variance * 10 : variance);
    decimals = (decimals + (decimals & 1)) / 2;

    /* In strides by exact powers, so that little is rounded on the way. */
    const long double least = (long double)POWERS_OF_TEN[MEAN_DIGITS - 1];
    long double factor = 1;
    for (; digits * factor < least / 1000; decimals += 4)
        factor *= 10000;
    for (; digits * factor < least; decimals++)
        factor *= 10;
    for (digits *= factor; digits >= 10 * least; decimals--)
        digits /= 10;
    Decimal128 rounded = {(int64_t)(digits + 0.5L), decimals, 0};
    return decimal128_to_cell(decimal128_mean(rounded, 1), buffer);
}
