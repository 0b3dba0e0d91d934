/*
 * The inner loops of aggregation. Plain decimals of one form are just integers, which vector
 * instructions take many at a time, and a column has few forms. So each form gets a pass of its
 * own, and only their results, and the cells in text form, meet the slower Decimal128 arithmetic.
 */
#include "store/table/cell_range.h"

#include "store/base/vectorize.h"

/* So few cells, of forms this close, cannot outgrow a Decimal128 at the finest of them. */
enum {
    FEW_ROWS = 100,
    FEW_PLACES = 17
};

CellRange range_of(const Vector *vector, size_t first, size_t rows)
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
    return (CellRange){
        .cells = {.values = vector->values + first,
                  .forms = vector->forms + first,
                  .text = vector->text},
        .rows = rows,
        .filled = filled,
        .least_form = least_below + 1,
        .most_form = most,
    };
}

size_t range_first_row(const CellRange *range)
{
    size_t row = 0;
    while (range->cells.forms[row] == FORM_EMPTY)
        row++;
    return row;
}

size_t range_last_row(const CellRange *range)
{
    size_t row = range->rows - 1;
    while (range->cells.forms[row] == FORM_EMPTY)
        row--;
    return row;
}

/* The least form of plain decimal that occurs, from @form on. FORM_TEXT if there is none. */
static uint8_t next_form(const CellRange *range, uint8_t form)
{
    for (; form <= range->most_form && form < FORM_TEXT; form++)
        if (form == range->least_form || memchr(range->cells.forms, form, range->rows))
            return form;
    return FORM_TEXT;
}

uint8_t range_finest_form(const CellRange *range)
{
    if (range->most_form != FORM_TEXT)
        return range->most_form;
    uint8_t finest = FORM_EMPTY;
    for (size_t row = 0; row < range->rows; row++)
        finest = MAX(finest, (uint8_t)(range->cells.forms[row] % FORM_TEXT));
    return finest;
}

/* The first row in text form, from @row on. The number of rows if there is none. */
static size_t next_text(const CellRange *range, size_t row)
{
    const uint8_t *forms = range->cells.forms;
    const uint8_t *found =
        range->most_form == FORM_TEXT ? memchr(forms + row, FORM_TEXT, range->rows - row) : NULL;
    return found ? (size_t)(found - forms) : range->rows;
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

/* For few cells, one pass is quicker than one for each form. */
static Decimal128 sum_of_few(const CellRange *range)
{
    const Vector cells = range->cells;
    Int128 digits = 0;
    for (size_t row = 0; row < range->rows; row++)
        digits += (Int128)cells.values[row] *
                  POWERS_OF_TEN[range->most_form - MAX(cells.forms[row], range->least_form)];
    return (Decimal128){.digits = digits, .decimals = range->most_form - FORM_INTEGER};
}

Decimal128 range_sum(const CellRange *range)
{
    int places = range->most_form - range->least_form;
    if (range->rows <= FEW_ROWS && range->most_form != FORM_TEXT && places && places <= FEW_PLACES)
        return sum_of_few(range);
    const Vector *cells = &range->cells;
    const uint8_t *forms = places ? cells->forms : NULL;
    Decimal128 sum = {0};
    for (uint8_t form = next_form(range, range->least_form); form != FORM_TEXT;
         form = next_form(range, form + 1)) {
        Decimal128 more = {.digits = sum_of_form(cells->values, forms, range->rows, form),
                           .decimals = form - FORM_INTEGER};
        sum = sum.digits ? decimal128_add(sum, more) : more;
    }
    for (size_t row = next_text(range, 0); row < range->rows; row = next_text(range, row + 1))
        sum = decimal128_add(sum, decimal128_of_cell(vector_get(cells, row)));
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
    return cell_compare_number(other, best) * sign > 0 ? other : best;
}

static Cell peak(const CellRange *range, int sign)
{
    const Vector *cells = &range->cells;
    Cell best = cell_of_text(NULL, 0);
    for (uint8_t form = next_form(range, range->least_form); form != FORM_TEXT;
         form = next_form(range, form + 1)) {
        int64_t digits = peak_of_form(cells->values, cells->forms, range->rows, form, -(sign < 0));
        best = further(best, (Cell){.digits = digits, .form = form}, sign);
    }
    for (size_t row = next_text(range, 0); row < range->rows; row = next_text(range, row + 1))
        best = further(best, vector_get(cells, row), sign);
    return best;
}

Cell range_min(const CellRange *range)
{
    return peak(range, -1);
}

Cell range_max(const CellRange *range)
{
    return peak(range, 1);
}
