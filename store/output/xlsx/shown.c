#include "store/output/xlsx/shown.h"

#include <float.h>
#include <math.h>

#include "store/output/xlsx/lookahead.h"
#include "store/value/number.h"

enum {
    UNIX_EPOCH_SERIAL = 25569, /* spreadsheets count days from the end of 1899 */
    FIRST_SAFE_SERIAL = 61,    /* 1900-03-01; they disagree on whether that February had a 29th */
    LAST_SERIAL = 2958465,     /* 9999-12-31 */
    MILLIS_PER_DAY = SECONDS_PER_DAY * 1000,
    GENERAL_WIDTH = 11, /* past this, the general style shows an exponent */
};

/* False if a spreadsheet cannot hold @cell. It may round a double's last digits, but no others. */
static bool find_number(Cell cell, double *number)
{
    *number = number_to_double(cell);
    if (form_is_decimal(cell.form) && ABS(cell.digits) < POWERS_OF_TEN[DBL_DIG])
        return true;

    NumberSize size = number_measure(cell);
    if (size.infinite || (size.significant && !isnormal(*number)))
        return false;
    if (size.significant <= DBL_DIG)
        return !size.whole || size.digits <= DBL_DIG;
    if (!spreadsheet_rounds(cell))
        return false;

    char rounded[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(rounded, sizeof rounded, "%." G_STRINGIFY(DBL_DIG) "g", *number);
    *number = g_ascii_strtod(rounded, NULL);
    return number_respells(cell, cell_of_text(rounded, strlen(rounded)));
}

static int64_t serial_millis(const TimeFormat *format, int64_t wall)
{
    return floor_divide(wall, time_ticks_per_second(format) / 1000) +
           (int64_t)UNIX_EPOCH_SERIAL * MILLIS_PER_DAY;
}

static bool is_in_range(int64_t millis)
{
    int64_t day = floor_divide(millis, MILLIS_PER_DAY);
    return day >= FIRST_SAFE_SERIAL && day <= LAST_SERIAL;
}

static void show_number(ShownCell *shown, double number, SheetStyle style, size_t width)
{
    shown->kind = SHOWN_NUMBER;
    shown->number = number;
    shown->style = style;
    shown->width = width;
}

static void show_text(ShownCell *shown, Text text)
{
    shown->kind = SHOWN_TEXT;
    shown->style = STYLE_TEXT;
    shown->text = text;
}

SheetStyle shown_date_style(TimePrecision precision)
{
    return precision == PRECISION_DATE      ? STYLE_DATE
           : precision == PRECISION_SECONDS ? STYLE_SECONDS
                                            : STYLE_MILLIS;
}

/* False if a spreadsheet cannot hold the time @wall. */
static bool show_date(ShownCell *shown, const TimeFormat *format, int64_t wall)
{
    int64_t millis = serial_millis(format, wall);
    if (!is_in_range(millis) || wall % (time_ticks_per_second(format) / 1000))
        return false;
    if (format->precision == PRECISION_DATE)
        millis -= millis % MILLIS_PER_DAY;
    show_number(shown, (double)millis / MILLIS_PER_DAY, shown_date_style(format->precision),
                time_width(format));
    return true;
}

/* A sheet's dates have no zone, so a zoned one stays text. */
static bool show_timestamp(ShownCell *shown, const TimestampFormat *time, Cell cell)
{
    TimeFormat format = {.precision = time->printed};
    int64_t ticks;
    if (time->zoned || !timestamp_to_ticks(cell, &format, &ticks))
        return false;
    format.precision = MAX(format.precision, time_precision_of(&format, ticks));
    return show_date(shown, &format, ticks);
}

static void show_cell(ShownCell *shown, const Schema *schema, size_t index, Cell cell)
{
    const Column *column = &schema->columns[index];
    shown->kind = SHOWN_EMPTY;
    if (cell.form == FORM_EMPTY ||
        (column->type == TYPE_TIMESTAMP && show_timestamp(shown, &column->time, cell)))
        return;
    Text text = cell_text(cell, shown->buffer);
    bool truth;
    double number = 0;
    if (column->type == TYPE_BOOLEAN && boolean_parse(cell, &truth)) {
        shown->kind = SHOWN_BOOLEAN;
        shown->number = truth;
    } else if (type_is_numeric(column->type) && find_number(cell, &number) &&
               !(schema_is_key(schema, index) && number_measure(cell).significant > DBL_DIG)) {
        bool long_whole = cell.form == FORM_INTEGER && text.length > GENERAL_WIDTH;
        show_number(shown, number, long_whole ? STYLE_WHOLE : STYLE_GENERAL,
                    long_whole ? text.length : MIN(text.length, GENERAL_WIDTH));
    } else {
        show_text(shown, text);
    }
}

/* As the clocks showed it and with their offset, or as in data.csv where that cannot be spelled. */
static void show_time_text(ShownCell *shown, const TimeFormat *format, int64_t time, bool in_range)
{
    G_STATIC_ASSERT((int)TIME_PRINT_MAX <= (int)CELL_PRINT_MAX);
    int64_t wall = time_to_wall(format, time);
    int offset = (int)((wall - time) / time_ticks_per_second(format));
    char *text = shown->buffer, *end = NULL;

    if (format->zone && format->precision != PRECISION_DATE && offset % 60 == 0 && in_range) {
        end = time_print(
            text, &(TimeFormat){.precision = format->precision, .nanos = format->nanos}, wall);
        end += g_snprintf(end, sizeof "+00:00", "%c%02d:%02d", offset < 0 ? '-' : '+',
                          ABS(offset) / 3600, ABS(offset) / 60 % 60);
    } else {
        end = time_print(text, format, time);
    }
    show_text(shown, (Text){text, end - text});
}

/* @clear says that the wall time alone, in its place among the rows, tells the moment. */
static void show_time(ShownCell *shown, const TimeFormat *format, int64_t time, bool clear)
{
    int64_t wall = time_to_wall(format, time);
    if (!(clear || format->precision == PRECISION_DATE) || !show_date(shown, format, wall))
        show_time_text(shown, format, time, is_in_range(serial_millis(format, wall)));
}

static bool show_row(Lookahead *rows, const Block *block, size_t row, ShownCell *cells,
                     GError **error)
{
    const Schema *schema = rows->source->schema;
    bool clear = false;
    if (!lookahead_judge(rows, block, row, &clear, error))
        return false;
    if (schema->time_name)
        show_time(&cells[schema->leading], &schema->time, block->times[row], clear);
    for (size_t i = 0; i < schema->count; i++)
        show_cell(&cells[shown_place(schema, i)], schema, i, vector_get(&block->columns[i], row));
    return true;
}

bool shown_rows_visit(Source *source, ShownVisitor visit, void *data, GError **error)
{
    g_auto(Lookahead) rows = {.source = source};
    g_autofree ShownCell *cells = g_new0(ShownCell, shown_count(source->schema) + 1);
    for (;;) {
        g_autoptr(Block) block = NULL;
        if (!lookahead_next(&rows, &block, error))
            return false;
        if (!block)
            return true;
        for (size_t row = 0; row < block->rows; row++)
            if (!show_row(&rows, block, row, cells, error) ||
                !visit(data, block, row, cells, error))
                return false;
    }
}
