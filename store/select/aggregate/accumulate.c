/*
 * A group whose rows follow one another is a range, which vector instructions take at once. In
 * panel data the groups are interleaved, and each cell is added to its own group as it comes.
 */
#include "store/select/aggregate/accumulate.h"

#include "store/base/vectorize.h"
#include "store/table/cell_range.h"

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

/* Whether each is below 2^NARROW_BITS in magnitude. */
VECTORIZED static bool values_are_narrow(const int64_t *values, size_t rows)
{
    uint64_t bits = 0;
    for (size_t row = 0; row < rows; row++)
        bits |= (uint64_t)(values[row] ^ values[row] >> 63);
    return !(bits >> NARROW_BITS);
}

/* The usual column has short numbers of one @form, which need only be added: empty cells are 0. */
static void alike_sum(const Vector *cells, const Groups *groups, uint8_t form, Accumulated *results)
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
static void terms_add(Terms *all_terms, const Vector *cells, const Groups *groups, uint8_t finest,
                      Accumulated *results)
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

static void interleaved_sum(const Vector *cells, const Groups *groups, Accumulated *results)
{
    CellRange all = range_of(cells, groups->first, groups->end - groups->first);
    uint8_t finest = range_finest_form(&all);
    if (finest && all.least_form == all.most_form &&
        values_are_narrow(all.cells.values, all.rows)) {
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

/* Whether a later @cell takes the place of the one that was @chosen. */
static inline bool cell_displaces(Cell cell, Cell chosen, Aggregate aggregate)
{
    if (aggregate != AGGREGATE_MIN && aggregate != AGGREGATE_MAX)
        return aggregate == AGGREGATE_LAST;
    int order = cell_compare_number(cell, chosen);
    return order ? (order > 0) == (aggregate == AGGREGATE_MAX) : cell.form < chosen.form;
}

static void interleaved_choose(const Vector *cells, const Groups *groups, Aggregate aggregate,
                               Accumulated *results)
{
    for (size_t row = groups->first; row < groups->end; row++) {
        Cell cell = vector_get(cells, row);
        Accumulated *result = &results[groups->of_row[row]];
        if (cell.form != FORM_EMPTY &&
            (!result->filled++ || cell_displaces(cell, result->chosen, aggregate)))
            result->chosen = cell;
    }
}

void column_accumulate(const Vector *cells, const Groups *groups, Aggregate aggregate,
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
    else
        interleaved_choose(cells, groups, aggregate, results);
}
