/* Tests one column at a time, then gathers the rows that passed every test. */
#include "store/select/filter.h"

#include "store/select/row_test.h"

struct Filter {
    size_t columns; /* that are shown */
    bool is_void;
    size_t test_count;
    RowTest *tests[];
};

typedef struct {
    Source source;
    Source *input;
    Filter *filter;
} FilteredRows;

static bool shows_no_change(const Block *block, size_t before, size_t columns)
{
    for (size_t i = 0; i < columns; i++) {
        const Vector *vector = &block->columns[i];
        if (!cell_equal(vector_get(vector, before), vector_get(vector, before + 1)))
            return false;
    }
    return true;
}

static void drop_unchanged_pairs(const Block *block, size_t columns, bool *dropped)
{
    for (size_t row = 0; row < block->rows; row++)
        if (block_mark(block, row) == MARK_BEFORE && !dropped[row] && !dropped[row + 1])
            dropped[row] = dropped[row + 1] = shows_no_change(block, row, columns);
}

static RowMark mark_among_kept(const Block *block, size_t row, const bool *dropped)
{
    RowMark mark = block_mark(block, row);
    if (mark == MARK_BEFORE && dropped[row + 1])
        return MARK_REMOVED;
    return mark == MARK_AFTER && dropped[row - 1] ? MARK_ADDED : mark;
}

/* NULL if every row was dropped. */
static Block *gather_kept(const Block *block, const bool *dropped)
{
    g_autofree bool *keep = g_new(bool, block->rows);
    for (size_t row = 0, rows = block->rows; row < rows; row++)
        ((uint8_t *)keep)[row] = ((const uint8_t *)dropped)[row] ^ 1; /* as bytes, many at a time */
    if (!memchr(keep, true, block->rows))
        return NULL;

    Block *kept = block_filter(block, keep);
    for (size_t row = 0, at = 0; kept != block && kept->marks && row < block->rows; row++)
        if (keep[row])
            kept->marks[at++] = mark_among_kept(block, row, dropped);
    return kept;
}

static Block *first_columns(const Block *block, size_t columns)
{
    if (columns == block->count)
        return block_ref(block);
    g_autofree int *sources = g_new(int, block->count);
    for (size_t i = 0; i < columns; i++)
        sources[i] = (int)i;
    return block_arrange(block, sources, columns);
}

bool filter_is_void(const Filter *filter)
{
    return filter->is_void;
}

Block *filter_block(const Filter *filter, const Block *block)
{
    if (filter_is_void(filter))
        return NULL;
    size_t columns = filter->columns;
    g_autofree bool *dropped = g_new0(bool, block->rows + 1);
    for (size_t i = 0; i < filter->test_count; i++)
        row_test_apply(filter->tests[i], block, dropped);
    if (block->marks)
        drop_unchanged_pairs(block, columns, dropped);

    g_autoptr(Block) kept = gather_kept(block, dropped);
    return kept ? first_columns(kept, columns) : NULL;
}

static bool filtered_next(Source *source, Block **block, GError **error)
{
    FilteredRows *rows = (FilteredRows *)source;
    while (!*block && !filter_is_void(rows->filter)) {
        g_autoptr(Block) next = NULL;
        if (!source_next(rows->input, &next, error))
            return false;
        if (!next)
            break;
        *block = filter_block(rows->filter, next);
    }
    return true;
}

void filter_free(Filter *filter)
{
    for (size_t i = 0; i < filter->test_count; i++)
        row_test_free(filter->tests[i]);
    g_free(filter);
}

static void filtered_free(Source *source)
{
    FilteredRows *rows = (FilteredRows *)source;
    filter_free(rows->filter);
    source_free(rows->input);
    g_free(rows);
}

Filter *filter_new(const GArray *conditions, const Schema *schema, const Schema *shown)
{
    Filter *filter = g_malloc(sizeof(Filter) + conditions->len * sizeof(RowTest *));
    *filter = (Filter){.columns = shown->count};
    for (size_t i = 0; i < conditions->len; i++) {
        const Condition *condition = &g_array_index(conditions, Condition, i);
        if (!condition->column || schema_find(schema, condition->column) >= 0)
            filter->tests[filter->test_count++] = row_test_new(condition, schema);
        else
            filter->is_void |= g_strv_contains((const char *const *)condition->values, "") ==
                               condition->is_negated;
    }
    return filter;
}

Source *filter_open(Source *input, const GArray *conditions, const Schema *shown)
{
    FilteredRows *rows = g_new(FilteredRows, 1);
    *rows =
        (FilteredRows){{.schema = schema_ref(shown), .next = filtered_next, .free = filtered_free},
                       input,
                       filter_new(conditions, input->schema, shown)};
    return &rows->source;
}

bool *conditions_unmet(const GArray *conditions, const Schema *schema, const Block *block)
{
    bool *unmet = g_new0(bool, block->rows + 1);
    for (size_t i = 0; i < conditions->len; i++) {
        g_autoptr(RowTest) test = row_test_new(&g_array_index(conditions, Condition, i), schema);
        row_test_apply(test, block, unmet);
    }
    return unmet;
}

bool filter_tests_numbers(const Filter *filter)
{
    for (size_t i = 0; i < filter->test_count; i++)
        if (row_test_wants_numbers(filter->tests[i]))
            return true;
    return false;
}

bool filter_rules_out(const Filter *filter, const Statistics *columns)
{
    for (size_t i = 0; i < filter->test_count; i++)
        if (row_test_rules_out(filter->tests[i], columns))
            return true;
    return false;
}
