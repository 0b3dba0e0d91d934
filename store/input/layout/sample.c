/* Titles and comments follow no rules, so here a row that cannot be split is not an error. */
#include "store/input/layout/sample.h"

#include "store/base/text.h"
#include "store/input/split/faults.h"
#include "store/input/syntax/numeral.h"
#include "store/input/syntax/words.h"

enum {
    SAMPLE_BYTES = 1 << 20,
    LEAST_ROWS = 8
};

SampleRow *sample_row_new(const Fields *fields, const Row *row)
{
    /* One cell past the limit is enough to refuse a header. */
    size_t count = MIN(row->count, LIMIT_COLUMNS + 2);
    size_t bytes = (uint32_t)(fields->ends[row->first + count] - fields->ends[row->first]);
    SampleRow *sampled = g_malloc(sizeof *sampled + (count + 1) * sizeof(char *) + bytes);
    *sampled = (SampleRow){.line = row->line,
                           .count = count,
                           .cells = (GStrv)(sampled + 1),
                           .blank = count == row->count};
    char *out = (char *)(sampled->cells + count + 1);
    for (size_t i = 0; i < count; i++) {
        Text cell = numeral_trim(fields_get(fields, row, i));
        sampled->cells[i] = out;
        out = mempcpy(out, cell.bytes, cell.length);
        *out++ = '\0';
        sampled->filled += cell.length > 0;
        sampled->width = cell.length ? i + 1 : sampled->width;
        sampled->blank &= !text_has_letter_or_digit(cell);
    }
    sampled->cells[count] = NULL;
    /* Files that were joined end to end have one at each joint. */
    if (count)
        sampled->cells[0] = text_skip_bom(sampled->cells[0]);
    const char *first = row_cell(sampled, 0);
    bool sheet_error = word_is_missing(text_of(first)) || g_str_has_suffix(first, "!");
    sampled->comment = first[0] == '#' && !sheet_error;
    return sampled;
}

void sample_row_free(SampleRow *row)
{
    g_free(row);
}

char *sample_row_signature(const SampleRow *row)
{
    GString *signature = g_string_new(NULL);
    for (size_t i = 0; i < row->width; i++)
        g_string_append_c(g_string_append(signature, row->cells[i]), '\n');
    return g_string_free(signature, false);
}

static bool skip_lines(Sample *sample, int64_t first_line)
{
    Cutter lines = sample->cutter;
    lines.dialect.quoting = lines.dialect.generated;
    while (lines.line < first_line && !cutter_is_done(&lines)) {
        if (!cutter_next(&lines, MIN(first_line - lines.line, SAMPLE_ROWS), &sample->row_text,
                         &sample->error))
            return false;
    }
    sample->cutter.offset = sample->start = lines.offset;
    sample->cutter.line = lines.line;
    return true;
}

Sample *sample_new(const DelimitedText *table, char separator, int64_t first_line)
{
    Sample *sample = g_new(Sample, 1);
    *sample = (Sample){
        .table = table,
        .cutter = {&table->payload, dialect_acquire(table->dialect),
                   payload_text_start(&table->payload), 1, 0},
        .rows = g_ptr_array_new_with_free_func((GDestroyNotify)sample_row_free),
    };
    sample->cutter.dialect.separator = separator;
    sample->cutter.dialect.quoting &= separator != ' '; /* those quotes end with their line */
    if (!skip_lines(sample, MAX(first_line, table->first_line)))
        g_prefix_error(&sample->error, "%s: ", table->name);
    return sample;
}

void sample_free(Sample *sample)
{
    dialect_release(&sample->cutter.dialect);
    row_text_clear(&sample->row_text);
    fields_clear(&sample->fields);
    g_ptr_array_unref(sample->rows);
    g_clear_error(&sample->error);
    g_free(sample);
}

static SampleRow *take_row(Sample *sample, Cutter *cutter, GError **error)
{
    if (!cutter_next(cutter, 1, &sample->row_text, error) ||
        !fields_split(&sample->fields, &sample->row_text, &cutter->dialect, error))
        return NULL;
    return sample_row_new(&sample->fields, sample->fields.rows);
}

static SampleRow *take_row_or_line(Sample *sample)
{
    const Cutter before = sample->cutter;
    SampleRow *row = take_row(sample, &sample->cutter, NULL);
    if (row && !(row->comment && sample->cutter.line > before.line + 1))
        return row;
    sample_row_free(row);

    g_autoptr(GError) cause = NULL;
    sample->cutter = before;
    sample->cutter.dialect.quoting = false;
    row = take_row(sample, &sample->cutter, &cause);
    sample->cutter.dialect = before.dialect;
    if (row) {
        row->broken = true;
        return row;
    }
    /* The rows may start here, so the cutter must not have passed this one. */
    sample->cutter = before;
    if (error_is(cause, ERROR_REFUSED))
        refusal_set(&sample->error, sample->table->name, before.line, "%s", cause->message);
    else
        sample->error = g_steal_pointer(&cause);
    return NULL;
}

const SampleRow *sample_row(Sample *sample, size_t index)
{
    GPtrArray *rows = sample->rows;
    while (index >= rows->len) {
        int64_t offset = sample->cutter.offset;
        sample->exhausted = cutter_is_done(&sample->cutter);
        if (sample->exhausted || sample->error || rows->len == SAMPLE_ROWS ||
            (rows->len >= LEAST_ROWS && offset - sample->start > SAMPLE_BYTES))
            return NULL;
        SampleRow *row = take_row_or_line(sample);
        if (!row)
            return NULL;
        row->offset = offset;
        g_ptr_array_add(rows, row);
    }
    return rows->pdata[index];
}
