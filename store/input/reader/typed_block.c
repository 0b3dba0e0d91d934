/* What cannot be taken as it is, is printed into Fields, and read by the code that reads text. */
#include "store/input/reader/typed_block.h"

#include "store/base/divisor.h"
#include "store/base/text.h"
#include "store/base/vectorize.h"
#include "store/input/split/unpivot.h"
#include "store/input/typing/recent.h"

enum {
    FIELDS_SLACK = 128, /* see Fields.text */
    EVEN_DAYS = 14,     /* no zone changes its offset and back again within so many */
};

static bool is_midnight(const TimeFormat *format, int64_t ticks)
{
    return ticks % (SECONDS_PER_DAY * time_ticks_per_second(format)) == 0;
}

Text typed_cell_text(const TypedColumn *column, Cell cell, char buffer[TYPED_PRINT_MAX])
{
    if (!column->ticks || cell.form != FORM_INTEGER)
        return cell_text(cell, buffer);
    TimeFormat format = *column->ticks;
    if (column->may_be_dates && !format.zoned && is_midnight(&format, cell.digits))
        format.precision = PRECISION_DATE;
    return (Text){buffer, time_print(buffer, &format, cell.digits) - buffer};
}

static void check_row_lengths(const TypedBlock *typed, Faults *faults)
{
    for (size_t row = 0; row < typed->block->rows; row++) {
        size_t bytes = 0;
        for (size_t i = 0; i < typed->block->count; i++)
            bytes += vector_get(&typed->block->columns[i], row).length;
        if (bytes > LIMIT_ROW_BYTES)
            faults_add(faults, typed->line + (int64_t)row, NULL, NO_CELL,
                       "the row is longer than the limit of %d MiB", LIMIT_ROW_BYTES >> 20);
    }
}

bool typed_block_check(const TypedBlock *typed, Faults *faults)
{
    int64_t before = faults->count;
    if (block_text_bytes(typed->block) > LIMIT_ROW_BYTES)
        check_row_lengths(typed, faults);
    for (size_t i = 0; !typed->input->is_text_checked && i < typed->block->count; i++) {
        const Vector *vector = &typed->block->columns[i];
        if (vector->text_bytes <= LIMIT_CELL_BYTES &&
            text_is_ascii(vector->text, vector->text_bytes))
            continue;
        for (size_t row = 0; row < typed->block->rows; row++) {
            Cell cell = vector_get(vector, row);
            int64_t line = typed->line + (int64_t)row;
            if (cell.length > LIMIT_CELL_BYTES)
                faults_add(faults, line, NULL, NO_CELL,
                           "field %zu is longer than the limit of %d MiB", i + 1,
                           LIMIT_CELL_BYTES >> 20);
            else if (cell.length && !g_utf8_validate_len(cell.text, cell.length, NULL))
                faults_add(faults, line, NULL, NO_CELL, "field %zu is not UTF-8, or holds a NUL",
                           i + 1);
        }
    }
    return faults->count == before;
}

bool typed_block_is_plain(const TypedBlock *typed, const Layout *layout)
{
    if (layout->dialect.unpivot || layout->spacers->len || layout->row_numbers ||
        layout->named_fields != typed->block->count || !(layout->time.count || layout->count))
        return false;
    size_t field = layout->time.count ? layout->time.fields[0] : layout->columns[0].field;
    const Vector *vector = &typed->block->columns[field];
    if (memchr(vector->forms, FORM_EMPTY, typed->block->rows))
        return false;
    for (size_t row = 0; layout->time.count && vector->text_bytes && row < typed->block->rows;
         row++) {
        if (vector->forms[row] == FORM_TEXT && !g_ascii_isdigit(*vector_get(vector, row).text))
            return false;
    }
    return true;
}

/* Which cells to print: @width fields from @field on, in the listed rows or else in all. */
typedef struct {
    size_t field, width;
    const TimeFields *only; /* if not NULL, fields that are not of this time stay empty */
    const size_t *rows;
    size_t count;
} Printout;

static bool is_printed(const Printout *printout, size_t field)
{
    const TimeFields *time = printout->only;
    return !time || time_fields_has(time, field) ||
           (time->has_zone_field && time->zone_field == field);
}

/* Each field is put in quotes, so that it keeps its spaces. */
static void print_fields(const TypedBlock *typed, const Printout *printout, Fields *fields)
{
    fields_clear(fields);
    GString *text = fields->unescaped = g_string_new(",");
    uint32_t *ends = fields->ends = g_new(uint32_t, printout->count * printout->width + 1);
    fields->rows = g_new(Row, printout->count);
    *ends = 0;
    for (size_t i = 0; i < printout->count; i++) {
        size_t row = printout->rows ? printout->rows[i] : i;
        fields->rows[i] = (Row){ends - fields->ends, printout->width, typed->line + (int64_t)row};
        for (size_t field = printout->field; field < printout->field + printout->width; field++) {
            char buffer[TYPED_PRINT_MAX];
            Cell cell = vector_get(&typed->block->columns[field], row);
            if (cell.form != FORM_EMPTY && is_printed(printout, field)) {
                Text printed = typed_cell_text(&typed->input->columns[field], cell, buffer);
                g_string_append_len(g_string_append_c(text, '"'), printed.bytes,
                                    (gssize)printed.length);
                g_string_append_c(text, '"');
            }
            *++ends = text->len;
            g_string_append_c(text, ',');
        }
    }
    size_t size = text->len;
    memset(g_string_set_size(text, size + FIELDS_SLACK)->str + size, 0, FIELDS_SLACK);
    fields->text = text->str;
    fields->row_count = printout->count;
    fields->quoting = true;
}

bool typed_block_print(const TypedBlock *typed, const Layout *layout, Fields *fields,
                       GError **error)
{
    const Printout all = {.width = typed->block->count, .count = typed->block->rows};
    if (!layout->dialect.unpivot) {
        print_fields(typed, &all, fields);
        return true;
    }
    g_auto(Fields) wide = {0};
    print_fields(typed, &all, &wide);
    fields_clear(fields);
    return fields_unpivot(fields, &wide, layout->dialect.unpivot, error);
}

static Printout time_printout(const TimeFields *time, const size_t *rows, size_t count)
{
    size_t last = time->has_zone_field ? time->zone_field : 0;
    for (size_t i = 0; i < time->count; i++)
        last = MAX(last, time->fields[i]);
    return (Printout){0, last + 1, time, rows, count};
}

/* False if that leaves a rest. */
VECTORIZED static bool divide_by_thousand(const int64_t *ticks, size_t count, int64_t *out)
{
    const Divisor thousand = divisor_of(1000);
    uint64_t rest = 0;
    for (size_t i = 0; i < count; i++) {
        rest |= !divisor_divides(thousand, ticks[i]);
        out[i] = divisor_quotient(thousand, ticks[i]);
    }
    return !rest;
}

/* In the unit of @to. False if that would round one, or overflow. */
static bool ticks_convert(const TimeFormat *from, const TimeFormat *to, const int64_t *ticks,
                          size_t count, int64_t *converted)
{
    if (from->nanos && !to->nanos)
        return divide_by_thousand(ticks, count, converted);
    bool overflows = false;
    if (from->nanos == to->nanos)
        memcpy(converted, ticks, count * sizeof *ticks);
    for (size_t i = 0; from->nanos != to->nanos && i < count; i++)
        overflows |= __builtin_mul_overflow(ticks[i], 1000, &converted[i]);
    return !overflows;
}

VECTORIZED static bool times_rise(const int64_t *times, size_t count)
{
    int64_t falls = 0;
    for (size_t i = 1; i < count; i++)
        falls |= times[i] < times[i - 1];
    return !falls;
}

/* What the rules add to the times of two rows. False unless they take both, and add the same. */
static bool probe_shift(const TypedBlock *typed, const TimeReader *model, const size_t rows[2],
                        const int64_t *times, int64_t *shift)
{
    g_auto(Fields) fields = {0};
    g_auto(Faults) faults = {0};
    g_autoptr(GArray) odd_times = g_array_new(false, false, sizeof(OddTime));
    Printout printout = time_printout(&model->layout->time, rows, 2);
    print_fields(typed, &printout, &fields);
    TimeReader reader = {model->layout, model->rule, model->evidence, .odd_times = odd_times};
    int64_t read[2];
    times_read(&reader, &(RowRun){&fields, fields.rows, 2, 0, &faults}, read);
    int64_t other;
    return !faults.count && !odd_times->len &&
           !__builtin_sub_overflow(read[0], times[rows[0]], shift) &&
           !__builtin_sub_overflow(read[1], times[rows[1]], &other) && other == *shift;
}

/* The rules are asked about the earliest and the latest time, and the rest lie between. */
static bool shift_times(const TypedBlock *typed, const TimeReader *reader, size_t first,
                        size_t count, bool is_wall, int64_t *times)
{
    size_t rows[2] = {first, first + count - 1};
    bool is_sorted = times_rise(times + first, count);
    for (size_t row = first; !is_sorted && row < first + count; row++) {
        rows[0] = times[row] < times[rows[0]] ? row : rows[0];
        rows[1] = times[row] > times[rows[1]] ? row : rows[1];
    }
    int64_t day = SECONDS_PER_DAY * time_ticks_per_second(&reader->rule->format), shift;
    if ((is_wall && times[rows[1]] / day - times[rows[0]] / day > EVEN_DAYS) ||
        !probe_shift(typed, reader, rows, times, &shift) || (shift && !is_wall))
        return false;
    for (size_t row = first; shift && row < first + count; row++)
        times[row] += shift;
    return true;
}

static TimePrecision fractions_need(const TimeFormat *format, const int64_t *times, size_t count)
{
    g_autofree int64_t *coarser = g_new(int64_t, count);
    TimePrecision precision = format->nanos ? PRECISION_NANOS : PRECISION_MICROS;
    for (; precision > PRECISION_SECONDS && divide_by_thousand(times, count, coarser); precision--)
        times = coarser;
    return precision;
}

/* The rules were asked about only a few of the times, which may have been round ones. */
static void note_precision(const TimeFormat *from, const int64_t *ticks, size_t rows,
                           TimeEvidence *evidence)
{
    if (from->precision <= evidence->precision)
        return;
    for (size_t row = 0; evidence->precision == PRECISION_DATE && row < rows; row++)
        evidence->precision = is_midnight(from, ticks[row]) ? PRECISION_DATE : PRECISION_SECONDS;
    if (from->precision > PRECISION_SECONDS && evidence->precision > PRECISION_DATE)
        evidence->precision = MAX(evidence->precision, fractions_need(from, ticks, rows));
}

static bool take_ticks(const TypedBlock *typed, const TimeReader *reader, int64_t *times)
{
    const TimeFields *time = &reader->layout->time;
    const TimeFormat *from = typed->input->columns[time->fields[0]].ticks,
                     *to = &reader->rule->format;
    /* Without a zone, the dataset follows each row's offset. */
    if (!from || time->count > 1 || time->has_zone_field ||
        (!to->zone && (from->zone || from->offsets)))
        return false;
    const int64_t *ticks = typed->block->columns[time->fields[0]].values;
    size_t rows = typed->block->rows;
    bool whole = ticks_convert(from, to, ticks, rows, times);
    bool is_wall = to->zoned && (!from->zoned || from->precision == PRECISION_DATE);
    size_t run = is_wall ? RUN_ROWS : rows;
    for (size_t first = 0; whole && first < rows; first += run)
        whole = shift_times(typed, reader, first, MIN(run, rows - first), is_wall, times);
    if (whole)
        note_precision(from, ticks, rows, reader->evidence);
    return whole;
}

void typed_block_read_times(const TypedBlock *typed, TimeReader *reader, Fields *fields,
                            int64_t *times, Faults *faults)
{
    size_t rows = typed->block->rows;
    if (!reader->layout->time.count) {
        memset(times, 0, rows * sizeof *times);
    } else if (!take_ticks(typed, reader, times)) {
        Printout printout = time_printout(&reader->layout->time, NULL, rows);
        print_fields(typed, &printout, fields);
        times_read(reader, &(RowRun){fields, fields->rows, rows, 0, faults}, times);
    }
}

/* To the second, or finer where a time needs it. Equal times mostly share their text. */
static Block *print_ticks(const TimeFormat *time, const Vector *from, size_t rows)
{
    const TimestampFormat format = {.printed = MIN(time->precision, PRECISION_SECONDS),
                                    .zoned = time->zoned};
    Block *printed = block_new(1, rows);
    Vector *vector = printed->columns;
    RecentCells recent = {0};
    for (size_t row = 0; row < rows; row++) {
        char buffer[CELL_PRINT_MAX];
        Cell cell = vector_get(from, row);
        if (recent_repeat(&recent, from, vector, row))
            continue;
        if (cell.form == FORM_INTEGER)
            cell = timestamp_of_ticks(&format, time, cell.digits, buffer);
        vector_set(vector, row, cell);
    }
    printed->rows = rows;
    return printed;
}

void typed_block_read_cells(const TypedBlock *typed, const Layout *layout, const Rules *rules,
                            const Missing *missing, Block *block, Evidence *evidence,
                            Faults *faults)
{
    size_t rows = typed->block->rows;
    g_autofree Row *lines = g_new(Row, rows);
    for (size_t row = 0; row < rows; row++)
        lines[row] = (Row){.line = typed->line + (int64_t)row};
    for (size_t i = 0; i < layout->count; i++) {
        LayoutColumn column = layout->columns[i];
        const TypedColumn *given = &typed->input->columns[column.field];
        const Vector *from = &typed->block->columns[column.field];
        ColumnRule rule = rules->columns[i];
        if (column.type == TYPE_TEXT || (hint_is_numeric(given->hint) && rule.mark == '.')) {
            g_autoptr(Block) printed = given->ticks ? print_ticks(given->ticks, from, rows) : NULL;
            from = printed ? printed->columns : from;
            Fields fields = {.ascii = column.key && text_is_ascii(from->text, from->text_bytes)};
            cells_take(&(RowRun){&fields, lines, rows, 0, faults}, from, &column, rule, missing,
                       &block->columns[i], &evidence->columns[i]);
            continue;
        }
        g_auto(Fields) fields = {0};
        print_fields(typed, &(Printout){.field = column.field, .width = 1, .count = rows}, &fields);
        column.field = 0;
        for (size_t first = 0; first < rows; first += RUN_ROWS)
            cells_read(
                &(RowRun){&fields, fields.rows + first, MIN(RUN_ROWS, rows - first), first, faults},
                &column, rule, missing, &block->columns[i], &evidence->columns[i]);
    }
}
