/* A sheet holds doubles. Each is spelled as a time if its style shows one, else as its shortest. */
#include "store/input/xlsx/sheet.h"

#include <math.h>

#include "store/base/limits.h"
#include "store/input/split/faults.h"
#include "store/input/xlsx/xml.h"
#include "store/value/number.h"
#include "store/value/time.h"

enum {
    SHEET_ROWS = 1 << 20,
    MILLIS_PER_DAY = SECONDS_PER_DAY * 1000,
    /* The serial numbers of 1970-01-01, and of a 29 February 1900 that only Excel has. */
    UNIX_SERIAL = 25569,
    UNIX_SERIAL_FROM_1904 = 24107,
    FALSE_LEAP_SERIAL = 60,
    DURATION_DAYS_MAX = 1000, /* a larger number that is shown as h:mm is a moment */
    EXACT_DIGITS = 15,
    PLAIN_BYTES = 24,
    PRINT_BYTES = 64,
};

typedef struct {
    const Archive *archive;
    const Workbook *workbook;
    const SheetHandlers *handlers;
    void *data;
    int64_t line;
    GArray *cells;  /* of this row so far */
    GString *texts; /* theirs, one after the other */
    bool done, in_rows, in_phonetics;
    /* The cell being read. */
    size_t column;
    char type[16];
    unsigned shows;
    bool formula, has_value;
    GString *value;
    double days;
} SheetWalk;

static bool refuse_sheet(const SheetWalk *sheet, const char *cause, GError **error)
{
    return refuse(error, sheet->archive->name, sheet->line, "%s", cause);
}

/* The fewest digits that mean the same double, with an exponent only if it is far from 1. */
static size_t print_number(char out[PRINT_BYTES], double value)
{
    char shortest[CELL_PRINT_MAX];
    size_t length = double_print(shortest, value, false).length;
    char *end = number_print_plain(out, PLAIN_BYTES, cell_of_text(shortest, length));
    return end ? (size_t)(end - out) : g_strlcpy(out, shortest, PRINT_BYTES);
}

/* Returns its length, or 0 if @serial is no time. */
static size_t print_time(const SheetWalk *sheet, char out[PRINT_BYTES], double serial)
{
    if (fabs(serial) > 1e7)
        return 0;
    int64_t millis = llround(serial * MILLIS_PER_DAY);
    if (!(sheet->shows & SHOWS_DATE) &&
        (serial < DURATION_DAYS_MAX || sheet->shows & SHOWS_ELAPSED)) {
        int64_t seconds = ABS(millis) / 1000;
        return g_snprintf(out, PRINT_BYTES,
                          millis % 1000 ? "%s%02d:%02d:%02d.%03d" : "%s%02d:%02d:%02d",
                          millis < 0 ? "-" : "", (int)(seconds / 3600), (int)(seconds / 60 % 60),
                          (int)(seconds % 60), (int)(ABS(millis) % 1000));
    }
    bool before_false_leap =
        serial >= 1 && serial < FALSE_LEAP_SERIAL && !sheet->workbook->true_1900;
    int64_t unix_serial =
        sheet->workbook->from_1904 ? UNIX_SERIAL_FROM_1904 : UNIX_SERIAL - before_false_leap;
    millis -= unix_serial * MILLIS_PER_DAY;
    int64_t seconds = floor_divide(millis, 1000), time;
    int32_t nanos = (int32_t)(millis - seconds * 1000) * 1000000;
    bool whole_day = !(sheet->shows & SHOWS_CLOCK) && millis % MILLIS_PER_DAY == 0;
    TimeFormat format = {.precision = whole_day ? PRECISION_DATE : time_precision_needed(nanos)};
    return time_from_seconds(&format, seconds, nanos, &time) ? time_print(out, &format, time) - out
                                                             : 0;
}

/* Its text is pointed to once the row is whole. */
static bool keep_cell(SheetWalk *sheet, CellContent content, const char *text, size_t length,
                      GError **error)
{
    SheetCell cell = {sheet->column,
                      {NULL, length},
                      content,
                      sheet->formula,
                      content == CONTENT_NUMBER && sheet->shows & SHOWS_PERCENT,
                      g_str_equal(sheet->type, "e"),
                      content == CONTENT_TIME ? sheet->days : 0};
    g_array_append_val(sheet->cells, cell);
    g_string_append_len(sheet->texts, text, (gssize)length);
    return sheet->texts->len <= LIMIT_ROW_BYTES ||
           refuse(error, sheet->archive->name, sheet->line,
                  "the row is longer than the limit of %d MiB", LIMIT_ROW_BYTES >> 20);
}

static bool add_number(SheetWalk *sheet, GError **error)
{
    const GString *text = sheet->value;
    Cell number = cell_parse(text->str, text->len);
    char printed[PRINT_BYTES];
    size_t length;
    /* Whole numbers and short ones stand as they were written. */
    bool exact = number.form == FORM_INTEGER ||
                 (form_is_decimal(number.form) && number.digits % 10 != 0 &&
                  magnitude(number.digits) < (uint64_t)POWERS_OF_TEN[EXACT_DIGITS]);
    /* A formula's 0 may stand for no result, and must not pass for a date. */
    bool timed = sheet->shows & (SHOWS_DATE | SHOWS_CLOCK) &&
                 !(sheet->formula && sheet->shows & SHOWS_DATE && g_str_equal(text->str, "0"));
    double value = exact && !timed ? 0 : number_to_double(number);
    if (!isfinite(value))
        return refuse_sheet(sheet, "a number cell holds no number", error);
    sheet->days = value;
    if (timed && (length = print_time(sheet, printed, value)))
        return keep_cell(sheet, CONTENT_TIME, printed, length, error);
    return exact ? keep_cell(sheet, CONTENT_NUMBER, text->str, text->len, error)
                 : keep_cell(sheet, CONTENT_NUMBER, printed, print_number(printed, value), error);
}

static bool add_cell(SheetWalk *sheet, GError **error)
{
    Text text = {sheet->value->str, sheet->value->len};
    bool number = !*sheet->type || g_str_equal(sheet->type, "n");
    bool lacks_result = sheet->formula && (!sheet->has_value || (number && !text.length));
    if (!text.length && !lacks_result)
        return true;
    const GArray *cells = sheet->cells;
    if (cells->len && sheet->column <= g_array_index(cells, SheetCell, cells->len - 1).column)
        return refuse_sheet(sheet, "the cells of the row are out of order", error);
    if (lacks_result)
        return keep_cell(sheet, CONTENT_NUMBER, "", 0, error);
    if (number)
        return add_number(sheet, error);
    if (g_str_equal(sheet->type, "b"))
        text = strchr("0fF", text.bytes[0]) ? (Text){"FALSE", 5} : (Text){"TRUE", 4};
    if (g_str_equal(sheet->type, "s") &&
        !workbook_string(sheet->workbook, strtoul(text.bytes, NULL, 10), &text))
        return refuse_sheet(sheet, "a cell refers to a string that the workbook lacks", error);
    return !text.length || keep_cell(sheet, CONTENT_STRING, text.bytes, text.length, error);
}

size_t sheet_column_parse(const char **reference)
{
    size_t column = 0;
    for (; g_ascii_isupper(**reference) && column <= LIMIT_COLUMNS; ++*reference)
        column = column * 26 + (**reference - 'A' + 1);
    return column;
}

static bool open_cell(SheetWalk *sheet, const char **attributes, GError **error)
{
    const char *reference = xml_attribute(attributes, "r");
    size_t column = sheet_column_parse(&reference);
    sheet->column = column ? column - 1 : sheet->column + 1;
    const GByteArray *styles = sheet->workbook->styles;
    size_t style = strtoul(xml_attribute(attributes, "s"), NULL, 10);
    sheet->shows = style < styles->len ? styles->data[style] : 0;
    g_strlcpy(sheet->type, xml_attribute(attributes, "t"), sizeof sheet->type);
    sheet->formula = sheet->has_value = false;
    g_string_truncate(sheet->value, 0);
    return sheet->column < LIMIT_COLUMNS ||
           refuse_sheet(sheet, "the row has more columns than a sheet may", error);
}

static bool open_row(SheetWalk *sheet, const char **attributes, GError **error)
{
    int64_t line = strtol(xml_attribute(attributes, "r"), NULL, 10);
    sheet->line = MAX(line, sheet->line + 1);
    sheet->column = SIZE_MAX;
    return sheet->line <= SHEET_ROWS ||
           refuse_sheet(sheet, "there are more rows than a sheet may have", error);
}

static bool close_row(SheetWalk *sheet, GError **error)
{
    SheetRow row = {sheet->line, sheet->cells->len, (SheetCell *)sheet->cells->data};
    const char *text = sheet->texts->str;
    for (size_t i = 0; i < row.count; text += row.cells[i++].text.length)
        row.cells[i].text.bytes = text;
    if (row.count && !sheet->handlers->row(sheet->data, &row, &sheet->done, error))
        return false;
    g_array_set_size(sheet->cells, 0);
    g_string_truncate(sheet->texts, 0);
    /* Only an error stops the parser. sheet_walk() drops this one. */
    return !sheet->done || fail(error, ERROR_CANCELLED, "enough rows were seen");
}

static bool on_open(void *data, const char *element, const char **attributes, GError **error)
{
    SheetWalk *sheet = data;
    if (!sheet->in_rows) {
        sheet->in_rows = g_str_equal(element, "sheetData");
        return !sheet->handlers->merged || !g_str_equal(element, "mergeCell") ||
               sheet->handlers->merged(sheet->data, xml_attribute(attributes, "ref"), error);
    }
    if (g_str_equal(element, "c"))
        return open_cell(sheet, attributes, error);
    sheet->formula |= g_str_equal(element, "f");
    sheet->in_phonetics |= g_str_equal(element, "rPh");
    return !g_str_equal(element, "row") || open_row(sheet, attributes, error);
}

static bool on_close(void *data, const char *element, const GString *text, GError **error)
{
    SheetWalk *sheet = data;
    if (!sheet->in_rows)
        return true;
    if (g_str_equal(element, "v") || (g_str_equal(element, "t") && !sheet->in_phonetics)) {
        sheet->has_value = true;
        xml_append_unescaped(sheet->value, text);
        return sheet->value->len <= LIMIT_CELL_BYTES ||
               refuse_sheet(sheet, "a cell is longer than the limit", error);
    }
    if (g_str_equal(element, "c"))
        return add_cell(sheet, error);
    sheet->in_phonetics &= !g_str_equal(element, "rPh");
    sheet->in_rows = !g_str_equal(element, "sheetData");
    return !g_str_equal(element, "row") || close_row(sheet, error);
}

bool sheet_walk(const Archive *archive, const Workbook *workbook, const SheetEntry *entry,
                const SheetHandlers *handlers, void *data, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GString) value = g_string_new(NULL), texts = g_string_new(NULL);
    g_autoptr(GArray) cells = g_array_new(false, false, sizeof(SheetCell));
    SheetWalk sheet = {archive,        workbook,       handlers,      data,
                       .cells = cells, .texts = texts, .value = value};
    xml_read(archive, entry->path, &(XmlHandlers){on_open, on_close}, &sheet, &cause);
    return sheet.done || error_pass(error, &cause);
}
