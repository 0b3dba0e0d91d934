/* Tests one column at a time, then gathers the rows that passed every test. */
#include "store/select/filter.h"

#include "store/value/number.h"

static const int64_t NO_DIGITS = INT64_MIN;

typedef struct {
    int column;
    ColumnType type;
    char *text;
    Cell wanted;
    int64_t digits[FORM_TEXT]; /* what it is in each other form, or NO_DIGITS */
} Test;

struct Filter {
    size_t columns; /* that are shown */
    size_t test_count;
    Test tests[];
};

typedef struct {
    Source source;
    Source *input;
    Filter *filter;
} FilteredRows;

static void test_rows(const Test *test, const Block *block, bool *dropped)
{
    const Vector vector = block->columns[test->column];
    for (size_t row = 0, rows = block->rows; row < rows; row++) {
        Cell cell = vector_get(&vector, row);
        if (cell.form != FORM_TEXT)
            dropped[row] |= cell.digits != test->digits[cell.form];
        else if (!dropped[row])
            dropped[row] = test->type == TYPE_TEXT
                               ? !cell_equal(cell, test->wanted)
                               : !type_values_equal(test->type, cell, test->wanted);
    }
}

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
    for (size_t row = 0; row < block->rows; row++)
        keep[row] = !dropped[row];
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
    for (size_t i = 0; i < filter->test_count; i++)
        if (filter->tests[i].column < 0)
            return true;
    return false;
}

Block *filter_block(const Filter *filter, const Block *block)
{
    if (filter_is_void(filter))
        return NULL;
    size_t columns = filter->columns;
    g_autofree bool *dropped = g_new0(bool, block->rows + 1);
    for (size_t i = 0; i < filter->test_count; i++)
        test_rows(&filter->tests[i], block, dropped);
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
        g_free(filter->tests[i].text);
    g_free(filter);
}

static void filtered_free(Source *source)
{
    FilteredRows *rows = (FilteredRows *)source;
    filter_free(rows->filter);
    source_free(rows->input);
    g_free(rows);
}

static int64_t digits_in_form(const Test *test, uint8_t form)
{
    __int128_t scaled;
    if (form == test->wanted.form)
        return test->wanted.digits;
    if (type_is_numeric(test->type) && form != FORM_EMPTY &&
        number_to_scaled(test->wanted, DIGITS_MAX, form - FORM_INTEGER, &scaled))
        return (int64_t)scaled;
    return NO_DIGITS;
}

static Test test_of(const Condition *condition, const Schema *schema)
{
    Test test = {.column = schema_find(schema, condition->column)};
    if (test.column < 0)
        return test;

    g_autofree char *text = schema_is_key(schema, (size_t)test.column)
                                ? g_utf8_normalize(condition->value, -1, G_NORMALIZE_NFC)
                                : g_strdup(condition->value);
    char buffer[CELL_PRINT_MAX];
    Cell value;
    schema_read_value(schema, test.column, text, &value, buffer);
    test.text = cell_dup(value);
    test.wanted = cell_parse(test.text, strlen(test.text));
    test.type = schema->columns[test.column].type;
    for (int form = 0; form < FORM_TEXT; form++)
        test.digits[form] = digits_in_form(&test, form);
    return test;
}

Filter *filter_new(const GArray *conditions, const Schema *schema, const Schema *shown)
{
    Filter *filter = g_malloc(sizeof(Filter) + conditions->len * sizeof(Test));
    *filter = (Filter){shown->count, conditions->len};
    for (size_t i = 0; i < conditions->len; i++)
        filter->tests[i] = test_of(&g_array_index(conditions, Condition, i), schema);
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

static void condition_clear(void *data)
{
    Condition *condition = data;
    g_free(condition->column);
    g_free(condition->value);
}

GArray *conditions_new(void)
{
    GArray *conditions = g_array_new(false, false, sizeof(Condition));
    g_array_set_clear_func(conditions, condition_clear);
    return conditions;
}

void conditions_add(GArray *conditions, const char *column, const char *value)
{
    Condition condition = {g_strdup(column), g_strdup(value)};
    g_array_append_val(conditions, condition);
}

bool *conditions_unmet(const GArray *conditions, const Schema *schema, const Block *block)
{
    bool *unmet = g_new0(bool, block->rows + 1);
    for (size_t i = 0; i < conditions->len; i++) {
        Test test = test_of(&g_array_index(conditions, Condition, i), schema);
        test_rows(&test, block, unmet);
        g_free(test.text);
    }
    return unmet;
}

static bool wants_number(const Test *test)
{
    return test->column >= 0 && type_is_numeric(test->type) && number_is_valid(test->wanted);
}

bool filter_tests_numbers(const Filter *filter)
{
    for (size_t i = 0; i < filter->test_count; i++)
        if (wants_number(&filter->tests[i]))
            return true;
    return false;
}

bool filter_rules_out(const Filter *filter, const Statistics *columns)
{
    for (const Test *test = filter->tests; test < filter->tests + filter->test_count; test++) {
        if (!wants_number(test))
            continue;
        const Statistics *column = &columns[test->column];
        Decimal128 wanted = decimal128_of_cell(test->wanted);
        if (!column->count ||
            (column->min.spelling && (decimal128_compare(wanted, column->min.value) < 0 ||
                                      decimal128_compare(wanted, column->max.value) > 0)))
            return true;
    }
    return false;
}
