#include "store/input/reader/no_rows.h"

#include "store/input/split/faults.h"
#include "store/input/syntax/numeral.h"
#include "store/input/syntax/words.h"

/* Units, TOA5's TS and Smp, or RDB's 20d. */
static bool describes_columns(const Layout *layout, const SampleRow *row)
{
    bool units = false;
    for (size_t i = 0; i < row->width; i++) {
        const char *cell = row->cells[i];
        if (text_is_numeral(text_of(cell)))
            return false;
        units |= cell_is_unit(cell);
    }
    const char *time = row_cell(row, layout->time.fields[0]);
    return !row->comment && row->line < layout->data_line &&
           (units || name_time_likeness(time) || strlen(time) <= strlen("20d"));
}

/* Even a header that names no time has several fields. A message or a remark has not. */
static void explain_headless(const DelimitedText *table, GError **error)
{
    g_autoptr(Sample) sample = sample_new(table, ',', 0);
    int64_t first = 0;
    const SampleRow *row;
    for (size_t i = 0; (row = sample_row(sample, i)); i++) {
        if (!row->blank && !row->comment && (row->filled > 1 || strpbrk(row->cells[0], ";\t|"))) {
            first = 0;
            break;
        }
        first = first || row->blank ? first : row->line;
    }
    if (first)
        refusal_set(error, table->name, first, "the file has text, but neither a header nor rows");
    else
        error_set(error, ERROR_NO_ROWS, "%s has no rows", table->name);
}

void no_rows_explain(const DelimitedText *table, const Layout *layout, GError **error)
{
    if (table->partial || table->first_new_line) {
        error_set(error, ERROR_NO_ROWS, "%s has no new rows", table->name);
        return;
    }
    if (!layout) {
        explain_headless(table, error);
        return;
    }
    g_autoptr(Sample) sample = sample_new(table, layout->dialect.separator, layout->header_line);
    g_autofree char *header = NULL;
    const SampleRow *row;
    for (size_t i = 0; (row = sample_row(sample, i)); i++) {
        g_autofree char *signature = sample_row_signature(row);
        if (row->line == layout->header_line && !header) {
            header = g_steal_pointer(&signature);
        } else if (!row->blank && g_strcmp0(signature, header) != 0 &&
                   !describes_columns(layout, row)) {
            refusal_set(error, table->name, row->line,
                        "this line is not a row with a time, and the file has none that is");
            return;
        }
    }
    if (sample->exhausted)
        error_set(error, ERROR_NO_ROWS, "%s has a header but no rows", table->name);
    else
        refusal_set(error, table->name, 0, "none of its many lines is a row with a time");
}
