/*
 * A group whose rows follow one another is a range, which vector instructions take at once. In
 * panel data the groups are interleaved, and each cell is added to its own group as it comes.
 */
#include "store/select/aggregate/accumulate.h"

#include <math.h>

#include "store/base/vectorize.h"

/* No block has enough terms of these sizes to overflow 64 bits, or a Decimal128. */
enum {
    NARROW_BITS = 38,
    TERM_BITS = 96
};

static Accumulated range_accumulate(const CellRange *range, Aggregate aggregate)
{
    Accumulated accumulated = {.filled = (int64_t)range->filled};
    if (!range->filled || aggregate == AGGREGATE_COUNT)
        return accumulated;
    if (aggregate == AGGREGATE_MEAN || aggregate == AGGREGATE_SUM)
        accumulated.sum = range_sum(range);
    else if (aggregate == AGGREGATE_MIN || aggregate == AGGREGATE_MAX)
        accumulated.chosen = aggregate == AGGREGATE_MIN ? range_min(range) : range_max(range);
    else
        accumulated.chosen =
            vector_get(&range->cells, aggregate == AGGREGATE_FIRST ? range_first_row(range)
                                                                   : range_last_row(range));
    return accumulated;
}

/* Plain decimals, all brought to the column's finest form. */
typedef struct {
    Int128 digits;
    uint64_t forms; /* a bit for each that occurs */
    int64_t filled;
} Terms;

VECTORIZED static uint64_t magnitudes_join(const int64_t *values, size_t rows)
{
    uint64_t bits = 0;
    for (size_t row = 0; row < rows; row++)
        bits |= (uint64_t)(values[row] ^ values[row] >> 63);
    return bits;
}

unsigned range_count_bits(const CellRange *range)
{
    return g_bit_storage(magnitudes_join(range->cells.values, range->rows));
}

/* The usual column has short numbers of one @form, which need only be added: empty cells are 0. */
static void alike_sum(const Vector *cells, const PeriodGroups *groups, uint8_t form,
                      Accumulated *results)
{
    g_autofree int64_t *sums = g_new0(int64_t, 2 * groups->count);
    const uint32_t *of_row = groups->of_row;
    const int64_t *values = cells->values;
    const uint8_t *forms = cells->forms;
    for (size_t row = groups->first, end = groups->end; row < end; row++) {
        int64_t *own = sums + 2 * (size_t)of_row[row], value = values[row], filled = forms[row] > 0;
        own[0] += value;
        own[1] += filled;
    }
    for (size_t i = 0; i < groups->count; i++)
        results[i] = (Accumulated){.sum = {sums[2 * i], form - FORM_INTEGER, 0}, sums[2 * i + 1]};
}

/* What is too large at the @finest form, or is in text form, goes straight to @results. */
static void terms_add(Terms *all_terms, const Vector *cells, const PeriodGroups *groups,
                      uint8_t finest, Accumulated *results)
{
    int64_t factors[FORM_TEXT + 1] = {[FORM_EMPTY] = 1};
    for (int form = finest; form >= FORM_INTEGER && finest - form <= DIGITS_MAX; form--)
        factors[form] = POWERS_OF_TEN[finest - form];

    const uint32_t *of_row = groups->of_row;
    const int64_t *values = cells->values;
    const uint8_t *forms = cells->forms;
    for (size_t row = groups->first, end = groups->end; row < end; row++) {
        uint8_t form = forms[row];
        Terms *terms = &all_terms[of_row[row]];
        Int128 term = (Int128)values[row] * factors[form];
        terms->filled += form != FORM_EMPTY;
        if (G_LIKELY(factors[form] && (uint64_t)(term >> TERM_BITS) + 1 <= 1)) {
            terms->digits += term;
            terms->forms |= UINT64_C(1) << form;
        } else {
            Decimal128 *sum = &results[of_row[row]].sum;
            *sum = decimal128_add(*sum, decimal128_of_cell(vector_get(cells, row)));
        }
    }
}

/* A sum has as many decimals as its own finest term. */
static void terms_settle(const Terms *terms, uint8_t finest, Decimal128 *sum)
{
    if (terms->forms <= 1 << FORM_EMPTY)
        return;
    int form = 63 - __builtin_clzll(terms->forms);
    Decimal128 own = {.digits = terms->digits, .decimals = form - FORM_INTEGER};
    if (form < finest)
        own.digits /= POWERS_OF_TEN[finest - form];
    *sum = decimal128_add(*sum, own);
}

static void interleaved_sum(const Vector *cells, const PeriodGroups *groups, Accumulated *results)
{
    CellRange all = range_of(cells, groups->first, groups->end - groups->first);
    uint8_t finest = range_finest_form(&all);
    if (finest && all.least_form == all.most_form && range_count_bits(&all) <= NARROW_BITS) {
        alike_sum(cells, groups, finest, results);
        return;
    }
    g_autofree Terms *all_terms = g_new0(Terms, groups->count);
    terms_add(all_terms, cells, groups, finest, results);
    for (size_t i = 0; i < groups->count; i++) {
        results[i].filled = all_terms[i].filled;
        terms_settle(&all_terms[i], finest, &results[i].sum);
    }
}

static void interleaved_count(const Vector *cells, const PeriodGroups *groups, Accumulated *results)
{
    for (size_t row = groups->first; row < groups->end; row++)
        results[groups->of_row[row]].filled += cells->forms[row] != FORM_EMPTY;
}

static void interleaved_end(const Vector *cells, const PeriodGroups *groups, bool is_last,
                            Accumulated *results)
{
    /* Each value takes the place of the one before. Empty cells go to a place of their own. */
    g_autofree uint32_t *rows = g_new0(uint32_t, groups->count + 1);
    const uint32_t *of_row = groups->of_row;
    const uint8_t *forms = cells->forms;
    size_t row = is_last ? groups->first : groups->end - 1, step = is_last ? 1 : SIZE_MAX;
    for (size_t left = groups->end - groups->first; left; left--, row += step)
        rows[(of_row[row] + 1) & -(uint32_t)(forms[row] != FORM_EMPTY)] = row + 1;
    for (size_t i = 0; i < groups->count; i++)
        if (rows[i + 1])
            results[i] = (Accumulated){.chosen = vector_get(cells, rows[i + 1] - 1), .filled = 1};
}

/* With every bit of @flip set, the order is reversed. No plain decimal has the digits INT64_MIN. */
static void alike_peak(const Vector *cells, const PeriodGroups *groups, uint8_t form, int64_t flip,
                       Accumulated *results)
{
    g_autofree int64_t *peaks = g_new(int64_t, groups->count);
    for (size_t i = 0; i < groups->count; i++)
        peaks[i] = INT64_MIN;
    const uint32_t *of_row = groups->of_row;
    const int64_t *values = cells->values;
    const uint8_t *forms = cells->forms;
    for (size_t row = groups->first, end = groups->end; row < end; row++) {
        int64_t filled = -(int64_t)(forms[row] != FORM_EMPTY);
        int64_t value = ((values[row] ^ flip) & filled) | (INT64_MIN & ~filled);
        peaks[of_row[row]] = MAX(peaks[of_row[row]], value);
    }
    for (size_t i = 0; i < groups->count; i++)
        if (peaks[i] != INT64_MIN)
            results[i] = (Accumulated){.chosen = {.digits = peaks[i] ^ flip, .form = form}, 1};
}

/* Doubles show which few cells come close to their group's peak. Those are compared exactly. */
static void mixed_peak(const Vector *cells, const PeriodGroups *groups, int sign,
                       Accumulated *results)
{
    g_autofree double *peaks = g_new(double, groups->count);
    g_autofree double *near = g_new(double, groups->end);
    for (size_t i = 0; i < groups->count; i++)
        peaks[i] = -INFINITY;
    const uint32_t *of_row = groups->of_row;
    const Vector own = *cells;
    for (size_t row = groups->first, end = groups->end; row < end; row++) {
        double number = own.forms[row] ? sign * vector_approximate(&own, row) : -INFINITY;
        near[row] = number;
        peaks[of_row[row]] = MAX(peaks[of_row[row]], number);
    }
    for (size_t i = 0; i < groups->count; i++)
        peaks[i] *= peaks[i] > 0 ? 1 - 1e-14 : 1 + 1e-14;
    for (size_t row = groups->first, end = groups->end; row < end; row++) {
        if (G_LIKELY(near[row] < peaks[of_row[row]]) || own.forms[row] == FORM_EMPTY)
            continue;
        Accumulated *result = &results[of_row[row]];
        Cell cell = vector_get(&own, row);
        int order = result->filled ? sign * cell_compare_number(cell, result->chosen) : 1;
        if (order ? order > 0 : cell.form < result->chosen.form)
            *result = (Accumulated){.chosen = cell, .filled = 1};
    }
}

static void interleaved_peak(const Vector *cells, const PeriodGroups *groups, int sign,
                             Accumulated *results)
{
    CellRange all = range_of(cells, groups->first, groups->end - groups->first);
    if (all.least_form == all.most_form && all.most_form != FORM_TEXT)
        alike_peak(cells, groups, all.most_form, -(sign < 0), results);
    else
        mixed_peak(cells, groups, sign, results);
}

Accumulated cell_accumulate(Cell cell, Aggregate aggregate)
{
    if (cell.form == FORM_EMPTY)
        return (Accumulated){0};
    return aggregate == AGGREGATE_MEAN || aggregate == AGGREGATE_SUM
               ? (Accumulated){.sum = decimal128_of_cell(cell), .filled = 1}
               : (Accumulated){.chosen = cell, .filled = 1};
}

void column_accumulate(const Vector *cells, const PeriodGroups *groups, Aggregate aggregate,
                       Accumulated *results)
{
    if (!groups->of_row) {
        const uint32_t *rows = groups->first_rows;
        for (size_t i = 0; i < groups->count; i++) {
            CellRange range = range_of(cells, rows[i], rows[i + 1] - rows[i]);
            results[i] = range_accumulate(&range, aggregate);
        }
        return;
    }
    memset(results, 0, groups->count * sizeof *results);
    if (aggregate == AGGREGATE_MEAN || aggregate == AGGREGATE_SUM)
        interleaved_sum(cells, groups, results);
    else if (aggregate == AGGREGATE_MIN || aggregate == AGGREGATE_MAX)
        interleaved_peak(cells, groups, aggregate == AGGREGATE_MAX ? 1 : -1, results);
    else if (aggregate == AGGREGATE_COUNT)
        interleaved_count(cells, groups, results);
    else
        interleaved_end(cells, groups, aggregate == AGGREGATE_LAST, results);
}
