/*
 * The inner loops of aggregation. Plain decimals of one form are just integers, which vector
 * instructions take many at a time, and a column has few forms. So each form gets a pass of its
 * own, and only their results, and the cells in text form, meet the slower Wide arithmetic.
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

/* The least form of plain decimal that occurs, from @form on. FORM_TEXT if there is none. */
static uint8_t next_form(const Tally *tally, uint8_t form)
{
    for (; form <= tally->most_form && form < FORM_TEXT; form++)
        if (form == tally->least_form || memchr(tally->cells.forms, form, tally->rows))
            return form;
    return FORM_TEXT;
}

/* The first row in text form, from @row on. The number of rows if there is none. */
static size_t next_text(const Tally *tally, size_t row)
{
    const uint8_t *forms = tally->cells.forms;
    const uint8_t *found =
        tally->most_form == FORM_TEXT ? memchr(forms + row, FORM_TEXT, tally->rows - row) : NULL;
    return found ? (size_t)(found - forms) : tally->rows;
}

/*
 * The sum of the upper halves cannot overflow, and tells how often the whole sum wrapped. @forms is
 * NULL if every cell has that form or is empty.
 */
VECTORIZED static Int128 sum_of_form(const int64_t *values, const uint8_t *forms, size_t rows,
                                     uint8_t form)
{
    int64_t upper = 0;
    uint64_t wrapped = 0;
    for (size_t row = 0; row < rows; row++) {
        int64_t value = forms ? values[row] & -(int64_t)(forms[row] == form) : values[row];
        upper += value >> 32;
        wrapped += (uint64_t)value;
    }
    return (Int128)upper * (INT64_C(1) << 32) + (wrapped - ((uint64_t)upper << 32));
}

Wide tally_sum(const Tally *tally)
{
    const Vector *cells = &tally->cells;
    const uint8_t *forms = tally->least_form == tally->most_form ? NULL : cells->forms;
    Wide sum = {0};
    for (uint8_t form = next_form(tally, tally->least_form); form != FORM_TEXT;
         form = next_form(tally, form + 1)) {
        Wide more = {.digits = sum_of_form(cells->values, forms, tally->rows, form),
                     .decimals = form - FORM_INTEGER};
        sum = sum.digits ? wide_add(sum, more) : more;
    }
    for (size_t row = next_text(tally, 0); row < tally->rows; row = next_text(tally, row + 1))
        sum = wide_add(sum, wide_of_cell(vector_get(cells, row)));
    return sum;
}

/* With every bit of @flip set, the order is reversed, and so this finds the least. */
VECTORIZED static int64_t peak_of_form(const int64_t *values, const uint8_t *forms, size_t rows,
                                       uint8_t form, int64_t flip)
{
    int64_t peak = INT64_MIN;
    for (size_t row = 0; row < rows; row++) {
        int64_t chosen = -(int64_t)(forms[row] == form);
        int64_t value = ((values[row] ^ flip) & chosen) | (INT64_MIN & ~chosen);
        peak = MAX(peak, value);
    }
    return peak ^ flip;
}

static Cell further(Cell best, Cell other, int sign)
{
    if (best.form == FORM_EMPTY)
        return other;
    return wide_compare(wide_of_cell(other), wide_of_cell(best)) * sign > 0 ? other : best;
}

static Cell peak(const Tally *tally, int sign)
{
    const Vector *cells = &tally->cells;
    Cell best = cell_of_text(NULL, 0);
    for (uint8_t form = next_form(tally, tally->least_form); form != FORM_TEXT;
         form = next_form(tally, form + 1)) {
        int64_t digits = peak_of_form(cells->values, cells->forms, tally->rows, form, -(sign < 0));
        best = further(best, (Cell){.digits = digits, .form = form}, sign);
    }
    for (size_t row = next_text(tally, 0); row < tally->rows; row = next_text(tally, row + 1))
        best = further(best, vector_get(cells, row), sign);
    return best;
}

Cell tally_min(const Tally *tally)
{
    return peak(tally, -1);
}

Cell tally_max(const Tally *tally)
{
    return peak(tally, 1);
}
