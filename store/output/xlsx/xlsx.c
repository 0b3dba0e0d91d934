/*
 * Decides how each value goes into a sheet. One that a spreadsheet would alter is written as text,
 * in a spelling that reads back as the same value.
 */
#include "store/output/xlsx/xlsx.h"

#include <float.h>
#include <math.h>

#include "store/output/xlsx/lookahead.h"
#include "store/output/xlsx/sheet.h"
#include "store/value/number.h"

enum {
    UNIX_EPOCH_SERIAL = 25569, /* spreadsheets count days from the end of 1899 */
    FIRST_SAFE_SERIAL = 61,    /* 1900-03-01; they disagree on whether that February had a 29th */
    LAST_SERIAL = 2958465,     /* 9999-12-31 */
    MILLIS_PER_DAY = SECONDS_PER_DAY * 1000,
    GENERAL_WIDTH = 11, /* past this, the general style shows an exponent */
};

typedef struct {
    const Schema *schema;
    Lookahead *rows;
    Sheet *sheet;
    size_t row; /* that is being filled */
} Filler;

static size_t sheet_columns(const Schema *schema)
{
    return schema->count + (schema->time_name != NULL);
}

/* Where a column of the schema goes in the sheet. */
static size_t place_of(const Schema *schema, size_t column)
{
    return column + (schema->time_name && column >= schema->leading);
}

bool xlsx_check_size(const Schema *schema, int64_t rows, GError **error)
{
    if (rows >= SHEET_ROWS)
        return fail(error, ERROR_REFUSED,
                    "too many rows for a sheet, which holds %d below its header; "
                    "select fewer with range/ or every/",
                    SHEET_ROWS - 1);
    if (sheet_columns(schema) > SHEET_COLUMNS)
        return fail(error, ERROR_REFUSED,
                    "too many columns for a sheet, which holds %d; select fewer with columns/",
                    SHEET_COLUMNS);
    return true;
}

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

/* False if a spreadsheet cannot hold the time @wall. */
static bool put_date(Filler *filler, size_t place, const TimeFormat *format, int64_t wall)
{
    int64_t millis = serial_millis(format, wall);
    if (!is_in_range(millis) || wall % (time_ticks_per_second(format) / 1000))
        return false;
    if (format->precision == PRECISION_DATE)
        millis -= millis % MILLIS_PER_DAY;
    SheetStyle style = format->precision == PRECISION_DATE      ? STYLE_DATE
                       : format->precision == PRECISION_SECONDS ? STYLE_SECONDS
                                                                : STYLE_MILLIS;
    sheet_put_number(filler->sheet, filler->row, place, (double)millis / MILLIS_PER_DAY, style,
                     time_width(format));
    return true;
}

/* A sheet's dates have no zone, so a zoned one stays text. */
static bool put_timestamp(Filler *filler, size_t place, const TimestampFormat *time, Cell cell)
{
    TimeFormat format = {.precision = time->printed};
    int64_t ticks;
    if (time->zoned || !timestamp_to_ticks(cell, &format, &ticks))
        return false;
    format.precision = MAX(format.precision, time_precision_of(&format, ticks));
    return put_date(filler, place, &format, ticks);
}

static bool put_cell(Filler *filler, size_t index, Cell cell, GError **error)
{
    const Column *column = &filler->schema->columns[index];
    size_t place = place_of(filler->schema, index);
    char buffer[CELL_PRINT_MAX];
    Text text = cell_text(cell, buffer);

    bool truth;
    if (column->type == TYPE_BOOLEAN && boolean_parse(cell, &truth)) {
        sheet_put_boolean(filler->sheet, filler->row, place, truth);
        return true;
    }
    if (column->type == TYPE_TIMESTAMP && put_timestamp(filler, place, &column->time, cell))
        return true;
    double number = 0;
    if (type_is_numeric(column->type) && find_number(cell, &number) &&
        !(schema_is_key(filler->schema, index) && number_measure(cell).significant > DBL_DIG)) {
        bool long_whole = cell.form == FORM_INTEGER && text.length > GENERAL_WIDTH;
        sheet_put_number(filler->sheet, filler->row, place, number,
                         long_whole ? STYLE_WHOLE : STYLE_GENERAL,
                         long_whole ? text.length : MIN(text.length, GENERAL_WIDTH));
        return true;
    }
    return sheet_put_text(filler->sheet, filler->row, place, text, STYLE_TEXT) ||
           fail(
               error, ERROR_REFUSED,
               "column \"%s\", row %zu: too long for a cell of a sheet, which holds %d characters; "
               "leave it out with columns/ or range/",
               column->name, filler->row, SHEET_CELL_CHARACTERS);
}

/* As the clocks showed it and with their offset, or as in data.csv where that cannot be spelled. */
static void put_time_text(Filler *filler, int64_t time, bool in_range)
{
    TimeFormat format = filler->schema->time;
    int64_t wall = time_to_wall(&format, time);
    int offset = (int)((wall - time) / time_ticks_per_second(&format));
    char text[TIME_PRINT_MAX + sizeof "+00:00"], *end = NULL;

    if (format.zone && format.precision != PRECISION_DATE && offset % 60 == 0 && in_range) {
        end = time_print(text, &(TimeFormat){.precision = format.precision, .nanos = format.nanos},
                         wall);
        end += g_snprintf(end, sizeof "+00:00", "%c%02d:%02d", offset < 0 ? '-' : '+',
                          ABS(offset) / 3600, ABS(offset) / 60 % 60);
    } else {
        end = time_print(text, &format, time);
    }
    sheet_put_text(filler->sheet, filler->row, filler->schema->leading, (Text){text, end - text},
                   STYLE_TEXT);
}

/* @clear says that the wall time alone, in its place among the rows, tells the moment. */
static void put_time(Filler *filler, int64_t time, bool clear)
{
    const TimeFormat *format = &filler->schema->time;
    int64_t wall = time_to_wall(format, time);
    if (!(clear || format->precision == PRECISION_DATE) ||
        !put_date(filler, filler->schema->leading, format, wall))
        put_time_text(filler, time, is_in_range(serial_millis(format, wall)));
}

static bool put_block(Filler *filler, const Block *block, GError **error)
{
    const Schema *schema = filler->schema;
    if (!xlsx_check_size(schema, (int64_t)(filler->row + block->rows), error))
        return false;
    for (size_t row = 0; row < block->rows; row++) {
        filler->row++;
        bool clear = false;
        if (!lookahead_judge(filler->rows, block, row, &clear, error))
            return false;
        if (schema->time_name)
            put_time(filler, block->times[row], clear);
        for (size_t i = 0; i < schema->count; i++)
            if (block->columns[i].forms[row] != FORM_EMPTY &&
                !put_cell(filler, i, vector_get(&block->columns[i], row), error))
                return false;
    }
    return true;
}

static void put_name(Sheet *sheet, size_t place, const char *name)
{
    sheet_put_text(sheet, 0, place, (Text){name, strlen(name)}, STYLE_HEADER);
}

bool xlsx_write_source(Source *source, int fd, const char *scratch_directory, GError **error)
{
    const Schema *schema = source->schema;
    if (!xlsx_check_size(schema, 0, error))
        return false;
    g_autoptr(Sheet) sheet = sheet_new(sheet_columns(schema), fd, scratch_directory, error);
    if (!sheet)
        return false;
    if (schema->time_name)
        put_name(sheet, schema->leading, schema->time_name);
    for (size_t i = 0; i < schema->count; i++)
        put_name(sheet, place_of(schema, i), schema->columns[i].name);

    g_auto(Lookahead) rows = {.source = source};
    Filler filler = {.schema = schema, .rows = &rows, .sheet = sheet};
    for (;;) {
        g_autoptr(Block) block = NULL;
        if (!lookahead_next(&rows, &block, error))
            return false;
        if (!block)
            return sheet_finish(sheet, error);
        if (!put_block(&filler, block, error))
            return false;
    }
}
