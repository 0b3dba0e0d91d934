/*
 * The inner loops of aggregation. Plain decimals are scaled to the most decimals among them and
 * handled as integers; any other spelling sends the cells through the slower Wide arithmetic.
 */
#include "store/read/tally.h"

#include "store/base/vectorize.h"

Tally tally_of(const Vector *vector, size_t first, size_t rows)
{
    const uint8_t *forms = vector->forms + first;
    uint8_t least_below = UINT8_MAX, most = 0;
    for (size_t row = 0; row < rows; row++) {
        least_below = MIN(least_below, (uint8_t)(forms[row] - 1)); /* empty wraps to the top */
        most = MAX(most, forms[row]);
    }

    size_t filled = 0;
    for (size_t row = 0; row < rows;) {
        /* A count that fits a byte lets the compiler take sixteen cells at a time. */
        uint8_t count = 0;
        for (size_t end = MIN(rows, row + 240); row < end; row++)
            count += forms[row] != FORM_EMPTY;
        filled += count;
    }
    return (Tally){
        .cells = {.values = vector->values + first,
                  .forms = vector->forms + first,
                  .text = vector->text},
        .rows = rows,
        .filled = filled,
        .least_form = least_below + 1,
        .most_form = most,
    };
}

size_t tally_first_row(const Tally *tally)
{
    size_t row = 0;
    while (tally->cells.forms[row] == FORM_EMPTY)
        row++;
    return row;
}

size_t tally_last_row(const Tally *tally)
{
    size_t row = tally->rows - 1;
    while (tally->cells.forms[row] == FORM_EMPTY)
        row--;
    return row;
}

static bool is_scalable(const Tally *tally)
{
    return tally->most_form != FORM_TEXT && tally->most_form - tally->least_form <= DIGITS_MAX;
}

/* 0 for an empty cell. */
static inline Int128 scaled(const Tally *tally, size_t row)
{
    int zeros = MIN(tally->most_form - tally->cells.forms[row], DIGITS_MAX);
    return (Int128)tally->cells.values[row] * POWERS_OF_TEN[zeros];
}

/* Adds the upper and lower halves apart, which cannot overflow and runs on vector instructions. */
VECTORIZED static Int128 sum_alike(const Tally *tally)
{
    const uint64_t bias = UINT64_C(1) << 63;
    uint64_t upper = 0, wrapped = 0;
    for (size_t row = 0; row < tally->rows; row++) {
        uint64_t value = (uint64_t)tally->cells.values[row] ^ bias;
        upper += value >> 32;
        wrapped += value;
    }
    uint64_t lower = wrapped - (upper << 32);
    return ((Int128)upper << 32) + lower - (Int128)bias * tally->rows;
}

static bool sum_scaled(const Tally *tally, Int128 *result)
{
    Int128 sum = 0;
    for (size_t row = 0; row < tally->rows; row++)
        if (__builtin_add_overflow(sum, scaled(tally, row), &sum))
            return false;
    *result = sum;
    return wide_fits(sum);
}

static Wide sum_any(const Tally *tally)
{
    size_t row = tally_first_row(tally);
    Wide sum = wide_of_cell(vector_get(&tally->cells, row));
    for (row++; row < tally->rows; row++)
        if (tally->cells.forms[row] != FORM_EMPTY)
            sum = wide_add(sum, wide_of_cell(vector_get(&tally->cells, row)));
    return sum;
}

Wide tally_sum(const Tally *tally)
{
    if (!is_scalable(tally))
        return sum_any(tally);

    Wide sum = {.decimals = tally->most_form - FORM_INTEGER};
    if (tally->least_form == tally->most_form)
        sum.digits = sum_alike(tally);
    else if (!sum_scaled(tally, &sum.digits))
        return sum_any(tally);
    return sum;
}

/* Each of these finds the row of the greatest number after multiplying by @sign. */
static inline size_t peak_scaled(const Tally *tally, int sign)
{
    size_t best_row = tally_first_row(tally);
    Int128 best = scaled(tally, best_row);
    for (size_t row = best_row + 1; row < tally->rows; row++) {
        Int128 value = scaled(tally, row);
        if ((sign > 0 ? value > best : value < best) && tally->cells.forms[row] != FORM_EMPTY) {
            best = value;
            best_row = row;
        }
    }
    return best_row;
}

static size_t peak_any(const Tally *tally, int sign)
{
    size_t best_row = tally_first_row(tally);
    Wide best = wide_of_cell(vector_get(&tally->cells, best_row));
    for (size_t row = best_row + 1; row < tally->rows; row++) {
        if (tally->cells.forms[row] == FORM_EMPTY)
            continue;
        Wide value = wide_of_cell(vector_get(&tally->cells, row));
        if (wide_compare(value, best) * sign > 0) {
            best = value;
            best_row = row;
        }
    }
    return best_row;
}

static inline Cell peak(const Tally *tally, int sign)
{
    size_t row = is_scalable(tally) ? peak_scaled(tally, sign) : peak_any(tally, sign);
    return vector_get(&tally->cells, row);
}

Cell tally_min(const Tally *tally)
{
    return peak(tally, -1);
}

Cell tally_max(const Tally *tally)
{
    return peak(tally, 1);
}
