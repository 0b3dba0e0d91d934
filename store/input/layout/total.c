/* The end of the table shows whether there may be one. Only then are all rows added up. */
#include "store/input/layout/total.h"

#include <math.h>

#include "store/input/layout/non_data.h"
#include "store/input/syntax/numeral.h"

enum {
    TAIL_ROWS = 4,
    TAIL_BYTES = 512 /* for notes below the total */
};

static const char MARKS[] = ".,";

/* With either decimal mark, since that is not known yet. */
typedef struct {
    double sums[2];
    int64_t count;
} Sum;

typedef struct {
    const Layout *layout;
    Sum *sums;          /* by column; NULL while only the tail is looked at */
    SampleRow *untimed; /* the first line with numbers and no time since the last row */
} Walk;

/* Also gives the size of its last digit. */
static bool read_number(const char *cell, char mark, double *number, double *step)
{
    char buffer[NUMERAL_BYTES_MAX], printed[CELL_PRINT_MAX];
    Cell read;
    if (!*cell || !numeral_read(text_of(cell), mark, buffer, &read))
        return false;
    Text text = cell_text(read, printed);
    g_autofree char *plain = g_strndup(text.bytes, text.length);
    *number = g_ascii_strtod(plain, NULL);
    *step = read.form > FORM_INTEGER && form_is_decimal(read.form);
    for (int form = FORM_INTEGER; form < read.form; form++)
        *step /= 10;
    return true;
}

static bool has_only_numbers(const Layout *layout, const SampleRow *row)
{
    size_t numbers = 0;
    for (size_t i = 0; i < layout->count; i++)
        numbers += text_is_numeral(text_of(row_cell(row, layout->columns[i].field)));
    return numbers && numbers == row->filled;
}

static void add_row(Walk *walk, const SampleRow *row)
{
    for (size_t i = 0; walk->sums && i < walk->layout->count; i++) {
        bool counted = false;
        for (size_t mark = 0; mark < 2; mark++) {
            double number, step;
            if (!read_number(row_cell(row, walk->layout->columns[i].field), MARKS[mark], &number,
                             &step))
                continue;
            walk->sums[i].sums[mark] += number;
            counted = true;
        }
        walk->sums[i].count += counted;
    }
}

static void walk_rows(Walk *walk, Cutter cutter)
{
    g_auto(RowText) row_text = {0};
    g_auto(Fields) fields = {0};
    while (!cutter_is_done(&cutter) && cutter_next(&cutter, BLOCK_ROWS, &row_text, NULL) &&
           fields_split(&fields, &row_text, &cutter.dialect, NULL)) {
        for (size_t i = 0; i < fields.row_count; i++) {
            g_autoptr(SampleRow) row = sample_row_new(&fields, &fields.rows[i]);
            if (row_is_timed(row, &walk->layout->time)) {
                g_clear_pointer(&walk->untimed, sample_row_free);
                add_row(walk, row);
            } else if (!walk->untimed && has_only_numbers(walk->layout, row)) {
                walk->untimed = g_steal_pointer(&row);
            }
        }
    }
}

/* Beside a sum, a column may have its mean. A sum of 0 or of one number proves nothing. */
static bool is_total(const Walk *walk, size_t mark)
{
    bool proven = false;
    for (size_t i = 0; i < walk->layout->count; i++) {
        const char *cell = row_cell(walk->untimed, walk->layout->columns[i].field);
        double number, step, sum = walk->sums[i].sums[mark], count = (double)walk->sums[i].count;
        if (!*cell)
            continue;
        if (!read_number(cell, MARKS[mark], &number, &step))
            return false;
        double slack = step / 2 + 1e-9 * fabs(number);
        if (fabs(number - sum) <= slack)
            proven |= count > 1 && number != 0;
        else if (!count || fabs(number - sum / count) > slack)
            return false;
    }
    return proven;
}

static bool tail_has_untimed(const Layout *layout, Cutter cutter, size_t row_bytes)
{
    int64_t start = cutter.payload->size - (int64_t)(TAIL_ROWS * row_bytes + TAIL_BYTES);
    if (start > cutter.offset) {
        g_auto(RowText) rest = {0};
        Cutter lines = {cutter.payload, {.separator = ','}, start, cutter.line, 0};
        if (!cutter_next(&lines, 1, &rest, NULL))
            return false;
        cutter.offset = lines.offset;
    }
    Walk walk = {.layout = layout};
    walk_rows(&walk, cutter);
    g_autoptr(SampleRow) untimed = walk.untimed;
    return untimed;
}

int64_t total_find(const DelimitedText *table, const Layout *layout, size_t row_bytes)
{
    Cutter cutter = {&table->payload, layout->dialect, layout->data_offset, layout->data_line, 0};
    if (!layout->time.count || layout->own || table->names || table->partial ||
        layout->dialect.unpivot || !tail_has_untimed(layout, cutter, row_bytes))
        return 0;
    g_autofree Sum *sums = g_new0(Sum, layout->count);
    Walk walk = {.layout = layout, .sums = sums};
    walk_rows(&walk, cutter);
    g_autoptr(SampleRow) untimed = walk.untimed;
    return untimed && (is_total(&walk, 0) || is_total(&walk, 1)) ? untimed->line : 0;
}
