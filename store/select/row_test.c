/*
 * Whatever is asked, a plain decimal or a time passes if it lies in one of some intervals. Cells in
 * text form are looked up, once for all the rows that share their bytes.
 */
#include "store/select/row_test.h"

#include "store/base/vectorize.h"
#include "store/select/value_range.h"
#include "store/table/cell_range.h"
#include "store/table/hash.h"
#include "store/value/number.h"

enum {
    RECENT_SLOTS = 512
};

struct RowTest {
    int column; /* -1 for the time */
    ColumnType type;
    bool is_negated, wants_empty;
    /* These hold rising intervals that do not touch. */
    GArray *digits[FORM_TEXT]; /* by form */
    GArray *times;             /* of the time, or of a timestamp column in the ticks of @format */
    TimeFormat format;
    GHashTable *texts; /* of Text: the canonical spellings */
    GArray *numbers;   /* of Cell, lent by @texts: those that are numbers */
    GArray *ranges;    /* of NumberRange */
};

static void text_free(void *text)
{
    g_free((char *)((Text *)text)->bytes);
    g_free(text);
}

static void intervals_add(GArray *intervals, Interval interval)
{
    if (!interval_is_empty(interval))
        g_array_append_val(intervals, interval);
}

static bool intervals_hold(const GArray *intervals, int64_t value)
{
    const Interval *at = (const Interval *)intervals->data;
    for (size_t count = intervals->len; count > 1; count -= count / 2)
        at += at[count / 2].from <= value ? count / 2 : 0;
    return intervals->len && interval_holds(*at, value);
}

/* Takes @spelling. */
static void add_value(RowTest *test, char *spelling)
{
    Text text = {spelling, strlen(spelling)};
    if (g_hash_table_contains(test->texts, &text)) {
        g_free(spelling);
        return;
    }
    g_hash_table_add(test->texts, g_memdup2(&text, sizeof text));
    Cell cell = cell_parse(text.bytes, text.length);
    test->wants_empty |= cell.form == FORM_EMPTY;
    if (!type_is_numeric(test->type) || !number_is_valid(cell)) {
        if (cell.form != FORM_TEXT)
            intervals_add(test->digits[cell.form], interval_at(cell.digits));
        return;
    }
    g_array_append_val(test->numbers, cell);
    __int128_t scaled;
    for (int form = FORM_INTEGER; form < FORM_TEXT; form++)
        if (number_to_scaled(cell, DIGITS_MAX, form - FORM_INTEGER, &scaled))
            intervals_add(test->digits[form], interval_at((int64_t)scaled));
}

/* @text was checked against another version's column. If it is no range here, it has no rows. */
static void add_range(RowTest *test, ColumnType type, const char *text)
{
    Interval times;
    NumberRange range;
    if (type == TYPE_TIMESTAMP) {
        if (interval_parse(text, &test->format, &times, NULL))
            intervals_add(test->times, times);
    } else if (number_range_parse(text, &range, NULL)) {
        g_array_append_val(test->ranges, range);
        for (int form = FORM_INTEGER; form < FORM_TEXT; form++)
            intervals_add(test->digits[form], number_range_digits(&range, form));
    }
}

RowTest *row_test_new(const Condition *condition, const Schema *schema)
{
    int column = condition->column ? schema_find(schema, condition->column) : -1;
    RowTest *test = g_new(RowTest, 1);
    *test = (RowTest){
        .column = column,
        .type = column < 0 ? TYPE_TIMESTAMP : schema->columns[column].type,
        .is_negated = condition->is_negated,
        .times = g_array_new(false, false, sizeof(Interval)),
        .format = column < 0 ? schema->time : timestamp_range_format(schema, column),
        .texts = g_hash_table_new_full(text_hash, text_equal, text_free, NULL),
        .numbers = g_array_new(false, false, sizeof(Cell)),
        .ranges = g_array_new(false, false, sizeof(NumberRange)),
    };
    for (int form = 0; form < FORM_TEXT; form++)
        test->digits[form] = g_array_new(false, false, sizeof(Interval));
    for (char **value = condition->values; *value; value++) {
        if (condition_has_range(condition, *value))
            add_range(test, condition->range_type, *value);
        else
            add_value(test, condition_spell(*value, schema, column));
    }
    for (int form = 0; form < FORM_TEXT; form++)
        intervals_settle(test->digits[form]);
    intervals_settle(test->times);
    return test;
}

void row_test_free(RowTest *test)
{
    for (int form = 0; form < FORM_TEXT; form++)
        g_array_unref(test->digits[form]);
    g_array_unref(test->times);
    g_hash_table_unref(test->texts);
    g_array_unref(test->numbers);
    g_array_unref(test->ranges);
    g_free(test);
}

static bool text_is_listed(const RowTest *test, Cell cell)
{
    char canonical[CELL_PRINT_MAX], printed[CELL_PRINT_MAX];
    Cell value = cell;
    bool keeps_spelling = test->type == TYPE_NUMBER || test->type == TYPE_BOOLEAN;
    if (!keeps_spelling || !type_canonical(test->type, NULL, &value, canonical)) {
        Text text = cell_text(value, printed);
        return g_hash_table_contains(test->texts, &text);
    }
    /* It is infinite, or too long for a canonical spelling. */
    for (size_t i = 0; i < test->numbers->len; i++)
        if (number_equal(cell, g_array_index(test->numbers, Cell, i)))
            return true;
    return false;
}

static bool text_matches(const RowTest *test, Cell cell)
{
    int64_t ticks;
    if (test->times->len && timestamp_to_ticks(cell, &test->format, &ticks) &&
        intervals_hold(test->times, ticks))
        return true;
    if (test->ranges->len && number_is_valid(cell)) {
        Decimal128 number = decimal128_of_cell(cell);
        for (size_t i = 0; i < test->ranges->len; i++)
            if (number_range_holds(&g_array_index(test->ranges, NumberRange, i), number))
                return true;
    }
    return g_hash_table_size(test->texts) && text_is_listed(test, cell);
}

/* For cells of one form of plain decimal, and empty ones. */
VECTORIZED static void alike_apply(const CellRange *range, Interval digits, uint8_t wants_empty,
                                   uint8_t is_negated, bool *restrict dropped)
{
    const int64_t *restrict values = range->cells.values;
    const uint8_t *restrict forms = range->cells.forms;
    for (size_t row = 0, rows = range->rows; row < rows; row++) {
        uint8_t is_within = (values[row] >= digits.from) & (values[row] < digits.to);
        uint8_t is_empty = forms[row] == FORM_EMPTY;
        uint8_t matches = (is_within & ~is_empty) | (is_empty & wants_empty);
        ((uint8_t *)dropped)[row] |= matches == is_negated;
    }
}

void row_test_apply(const RowTest *test, const Block *block, bool *dropped)
{
    const bool is_negated = test->is_negated;
    if (test->column < 0) {
        for (size_t row = 0; row < block->rows; row++)
            dropped[row] |= intervals_hold(test->times, block->times[row]) == is_negated;
        return;
    }
    const Vector cells = block->columns[test->column];
    CellRange all = range_of(&cells, 0, block->rows);
    if (all.least_form == all.most_form && all.most_form != FORM_TEXT &&
        test->digits[all.most_form]->len == 1) {
        alike_apply(&all, g_array_index(test->digits[all.most_form], Interval, 0),
                    test->wants_empty, is_negated, dropped);
        return;
    }
    int64_t seen[RECENT_SLOTS] = {0}; /* no text has the value 0 */
    bool matches[RECENT_SLOTS] = {0};
    for (size_t row = 0, rows = block->rows; row < rows; row++) {
        int64_t value = cells.values[row];
        if (cells.forms[row] != FORM_TEXT) {
            dropped[row] |= intervals_hold(test->digits[cells.forms[row]], value) == is_negated;
            continue;
        }
        size_t slot = ((uint64_t)value * 0x9e3779b97f4a7c15 >> 32) % RECENT_SLOTS;
        if (seen[slot] != value) {
            seen[slot] = value;
            matches[slot] = text_matches(test, vector_get(&cells, row));
        }
        dropped[row] |= matches[slot] == is_negated;
    }
}

bool row_test_wants_numbers(const RowTest *test)
{
    return type_is_numeric(test->type) && !test->is_negated && !test->wants_empty &&
           test->numbers->len == g_hash_table_size(test->texts) && !test->times->len;
}

bool row_test_rules_out(const RowTest *test, const Statistics *columns)
{
    if (!row_test_wants_numbers(test))
        return false;
    const Statistics *column = &columns[test->column];
    if (!column->count || !column->min.spelling)
        return !column->count;
    Decimal128 least = column->min.value, most = column->max.value;
    for (size_t i = 0; i < test->ranges->len; i++)
        if (number_range_meets(&g_array_index(test->ranges, NumberRange, i), least, most))
            return false;
    for (size_t i = 0; i < test->numbers->len; i++) {
        Decimal128 wanted = decimal128_of_cell(g_array_index(test->numbers, Cell, i));
        if (decimal128_compare(wanted, least) >= 0 && decimal128_compare(wanted, most) <= 0)
            return false;
    }
    return true;
}
