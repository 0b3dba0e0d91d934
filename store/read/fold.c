/*
 * A group whose rows follow one another is a range, which vector instructions take at once. In
 * panel data the groups are interleaved, and each cell is added to its own group as it comes.
 */
#include "store/read/fold.h"

#include "store/read/range.h"

/* No block has enough terms below 2^TERM_BITS to add up to more than a Wide holds. */
enum {
    TERM_BITS = 96
};

static Folded range_fold(const CellRange *range, Aggregate aggregate)
{
    Folded folded = {.filled = (int64_t)range->filled};
    if (!range->filled || aggregate == AGGREGATE_COUNT)
        return folded;
    if (aggregate == AGGREGATE_MEAN || aggregate == AGGREGATE_SUM)
        folded.sum = range_sum(range);
    else if (aggregate == AGGREGATE_MIN || aggregate == AGGREGATE_MAX)
        folded.chosen = aggregate == AGGREGATE_MIN ? range_min(range) : range_max(range);
    else
        folded.chosen =
            vector_get(&range->cells, aggregate == AGGREGATE_FIRST ? range_first_row(range)
                                                                   : range_last_row(range));
    return folded;
}

/* Plain decimals, all brought to the column's finest form. */
typedef struct {
    Int128 digits;
    uint64_t forms; /* a bit for each that occurs */
    int64_t filled;
} Subtotal;

/* With one form, and empty cells being 0, the digits need only be added. */
static void subtotals_add_alike(Subtotal *subtotals, const Vector *cells, const Groups *groups)
{
    const uint32_t *of_row = groups->of_row;
    const int64_t *values = cells->values;
    const uint8_t *forms = cells->forms;
    for (size_t row = groups->first, end = groups->end; row < end; row++) {
        Subtotal *subtotal = &subtotals[of_row[row]];
        subtotal->digits += values[row];
        subtotal->filled += forms[row] != FORM_EMPTY;
    }
}

/* What is too large at the @finest form, or is in text form, goes straight to @results. */
static void subtotals_add_mixed(Subtotal *subtotals, const Vector *cells, const Groups *groups,
                                uint8_t finest, Folded *results)
{
    int64_t factors[FORM_TEXT + 1] = {[FORM_EMPTY] = 1};
    for (int form = finest; form >= FORM_INTEGER && finest - form <= DIGITS_MAX; form--)
        factors[form] = POWERS_OF_TEN[finest - form];

    const uint32_t *of_row = groups->of_row;
    const int64_t *values = cells->values;
    const uint8_t *forms = cells->forms;
    for (size_t row = groups->first, end = groups->end; row < end; row++) {
        uint8_t form = forms[row];
        Subtotal *subtotal = &subtotals[of_row[row]];
        Int128 term = (Int128)values[row] * factors[form];
        subtotal->filled += form != FORM_EMPTY;
        if (G_LIKELY(factors[form] && (uint64_t)(term >> TERM_BITS) + 1 <= 1)) {
            subtotal->digits += term;
            subtotal->forms |= UINT64_C(1) << form;
        } else {
            Wide *sum = &results[of_row[row]].sum;
            *sum = wide_add(*sum, wide_of_cell(vector_get(cells, row)));
        }
    }
}

/* A sum has as many decimals as its own finest term. */
static void subtotal_settle(const Subtotal *subtotal, uint8_t finest, Wide *sum)
{
    if (subtotal->forms <= 1 << FORM_EMPTY)
        return;
    int form = 63 - __builtin_clzll(subtotal->forms);
    Wide own = {.digits = subtotal->digits, .decimals = form - FORM_INTEGER};
    if (form < finest)
        own.digits /= POWERS_OF_TEN[finest - form];
    *sum = wide_add(*sum, own);
}

static void interleaved_sum(const Vector *cells, const Groups *groups, Folded *results)
{
    CellRange all = range_of(cells, groups->first, groups->end - groups->first);
    uint8_t finest = range_finest_form(&all);
    bool alike = all.least_form == all.most_form && finest;
    g_autofree Subtotal *subtotals = g_new0(Subtotal, groups->count);
    if (alike)
        subtotals_add_alike(subtotals, cells, groups);
    else
        subtotals_add_mixed(subtotals, cells, groups, finest, results);

    for (size_t i = 0; i < groups->count; i++) {
        results[i].filled = subtotals[i].filled;
        if (alike)
            results[i].sum = (Wide){subtotals[i].digits, finest - FORM_INTEGER, 0};
        else
            subtotal_settle(&subtotals[i], finest, &results[i].sum);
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
                               Folded *results)
{
    for (size_t row = groups->first; row < groups->end; row++) {
        Cell cell = vector_get(cells, row);
        Folded *result = &results[groups->of_row[row]];
        if (cell.form != FORM_EMPTY &&
            (!result->filled++ || cell_displaces(cell, result->chosen, aggregate)))
            result->chosen = cell;
    }
}

void column_fold(const Vector *cells, const Groups *groups, Aggregate aggregate, Folded *results)
{
    if (!groups->of_row) {
        const uint32_t *rows = groups->first_rows;
        for (size_t i = 0; i < groups->count; i++) {
            CellRange range = range_of(cells, rows[i], rows[i + 1] - rows[i]);
            results[i] = range_fold(&range, aggregate);
        }
        return;
    }
    memset(results, 0, groups->count * sizeof *results);
    if (aggregate == AGGREGATE_MEAN || aggregate == AGGREGATE_SUM)
        interleaved_sum(cells, groups, results);
    else
        interleaved_choose(cells, groups, aggregate, results);
}
