#include "store/table/type.h"

#include <glib.h>

#include "store/value/number.h"

enum {
    NUMBER_KEY_BYTES_MAX = CELL_PRINT_MAX - 2 /* leaves room for its sort bytes */
};

static const char *const NAMES[TYPE_COUNT] = {
    [TYPE_UNDECIDED] = "number", [TYPE_NUMBER] = "number",   [TYPE_TEXT] = "text",
    [TYPE_INTEGER] = "integer",  [TYPE_BOOLEAN] = "boolean", [TYPE_TIMESTAMP] = "timestamp",
};

ColumnType type_join(ColumnType a, ColumnType b)
{
    if (a == b || b == TYPE_UNDECIDED)
        return a;
    if (a == TYPE_UNDECIDED)
        return b;
    return type_is_numeric(a) && type_is_numeric(b) ? TYPE_NUMBER : TYPE_TEXT;
}

const char *type_name(ColumnType type)
{
    return NAMES[type];
}

static bool spells(Cell cell, const char *word)
{
    return cell.length == strlen(word) && g_ascii_strncasecmp(cell.text, word, cell.length) == 0;
}

bool boolean_parse(Cell cell, bool *value)
{
    *value = cell.form == FORM_TEXT && spells(cell, "true");
    return *value || (cell.form == FORM_TEXT && spells(cell, "false"));
}

bool timestamp_parse(Cell cell, Stamp *stamp)
{
    return cell.form == FORM_TEXT && stamp_parse_iso(cell.text, cell.length, stamp) &&
           stamp->last_component >= STAMP_DAY;
}

TimePrecision timestamp_precision(const Stamp *stamp)
{
    return stamp->last_component == STAMP_DAY ? PRECISION_DATE
                                              : time_precision_needed(stamp->nanos);
}

TimeFormat timestamp_time_format(const TimestampFormat *format)
{
    return (TimeFormat){format->precision, format->precision == PRECISION_NANOS, format->zoned,
                        format->zone, NULL};
}

bool timestamp_to_ticks(Cell cell, const TimeFormat *time, int64_t *ticks)
{
    Stamp stamp;
    return timestamp_parse(cell, &stamp) &&
           time_from_seconds(time, stamp.wall_seconds, stamp.nanos, ticks);
}

Cell timestamp_of_ticks(const TimestampFormat *format, const TimeFormat *time, int64_t ticks,
                        char buffer[CELL_PRINT_MAX])
{
    TimeFormat print = {PRECISION_SECONDS, time->nanos, format->zoned, NULL, NULL};
    int64_t per_second = time_ticks_per_second(time);
    int64_t fraction = ticks - floor_divide(ticks, per_second) * per_second;
    bool is_date = !format->zoned && ticks % (per_second * SECONDS_PER_DAY) == 0;
    TimePrecision needed = time_precision_needed((int32_t)(fraction * (time->nanos ? 1 : 1000)));
    print.precision = MAX(format->printed, is_date ? PRECISION_DATE : needed);
    return cell_of_text(buffer, time_print(buffer, &print, ticks) - buffer);
}

static const char *timestamp_canonical(const TimestampFormat *format, Cell *cell,
                                       char buffer[CELL_PRINT_MAX])
{
    Stamp stamp;
    if (!timestamp_parse(*cell, &stamp))
        return "is not a time such as 2024-03-01 or 2024-03-01 13:00:00";
    int64_t seconds[2] = {stamp.wall_seconds - stamp.offset_seconds}, ticks;
    if (stamp.has_offset && !format->zoned)
        return "has an offset, which the column's other times lack";
    if (!stamp.has_offset && format->zoned) {
        if (!format->zone)
            return "lacks an offset such as Z or +01:00, which the column's other times have";
        if (zone_resolve(format->zone, stamp.wall_seconds, seconds) != 1)
            return "needs an offset such as +01:00, since the clocks skipped or repeated it";
    }
    const TimeFormat time = {.nanos = stamp.nanos % 1000};
    if (!time_from_seconds(&time, seconds[0], stamp.nanos, &ticks))
        return time.nanos ? "is outside the years 1678 to 2261, which nanoseconds can count"
                          : "is outside the years 1 to 9999";
    *cell = timestamp_of_ticks(format, &time, ticks, buffer);
    return NULL;
}

static const char *number_canonical(bool whole, Cell *cell, char buffer[CELL_PRINT_MAX])
{
    if (cell->form == FORM_TEXT) {
        if (!number_is_valid(*cell))
            return whole ? "is not a whole number" : "is not a number";
        const char *end = number_print_plain(buffer, NUMBER_KEY_BYTES_MAX, *cell);
        if (!end)
            return whole ? "is not a whole number of up to 38 digits"
                         : "is infinite, or too long for a key";
        *cell = cell_parse(buffer, end - buffer);
    }
    if (cell->form == FORM_TEXT) {
        NumberSize size = number_measure(*cell);
        return !whole || (size.whole && size.digits <= INTEGER_DIGITS_MAX)
                   ? NULL
                   : "is not a whole number of up to 38 digits";
    }
    for (; cell->form > FORM_INTEGER && cell->digits % 10 == 0; cell->form--)
        cell->digits /= 10;
    return whole && cell->form != FORM_INTEGER ? "is not a whole number" : NULL;
}

const char *type_canonical(ColumnType type, const TimestampFormat *format, Cell *cell,
                           char buffer[CELL_PRINT_MAX])
{
    if (cell->form == FORM_EMPTY || type == TYPE_TEXT)
        return NULL;
    if (type == TYPE_TIMESTAMP)
        return timestamp_canonical(format, cell, buffer);
    if (type_is_numeric(type))
        return number_canonical(type == TYPE_INTEGER, cell, buffer);
    bool value;
    if (!boolean_parse(*cell, &value)) {
        value =
            spells(*cell, "t") || number_equal(*cell, (Cell){.digits = 1, .form = FORM_INTEGER});
        if (!value && !spells(*cell, "f") &&
            !number_equal(*cell, (Cell){.digits = 0, .form = FORM_INTEGER}))
            return "is not true or false";
    }
    *cell = value ? cell_of_text("true", strlen("true")) : cell_of_text("false", strlen("false"));
    return NULL;
}

bool type_values_equal(ColumnType type, Cell a, Cell b)
{
    bool one, other;
    if (type == TYPE_BOOLEAN && boolean_parse(a, &one) && boolean_parse(b, &other))
        return one == other;
    return cell_equal(a, b) || (type_is_numeric(type) && number_equal(a, b));
}

/*
 * A byte for the sign and the count of digits before the point, and then the digits. Those of a
 * negative number are inverted and closed by FF, so that -1.5 comes before -1.
 */
static Text number_sort_bytes(Cell cell, char buffer[CELL_PRINT_MAX])
{
    char printed[CELL_PRINT_MAX];
    Text text = cell_text(cell, printed);
    bool negative = text.bytes[0] == '-';
    const char *digits = text.bytes + negative;
    size_t length = MIN(text.length - negative, NUMBER_KEY_BYTES_MAX);
    const char *point = memchr(digits, '.', length);
    size_t whole = point ? (size_t)(point - digits) : length;
    buffer[0] = (char)(negative ? 0x7f - whole : 0x80 + whole);
    for (size_t i = 0; i < length; i++)
        buffer[1 + i] = (char)(negative ? ~digits[i] : digits[i]);
    buffer[1 + length] = (char)0xff;
    return (Text){buffer, 1 + length + negative};
}

Text type_sort_bytes(ColumnType type, Cell cell, char buffer[CELL_PRINT_MAX])
{
    if (cell.form != FORM_EMPTY && (type == TYPE_NUMBER || type == TYPE_INTEGER))
        return number_sort_bytes(cell, buffer);
    Text text = cell_text(cell, buffer);
    /* A Z would put 13:00:00Z after 13:00:00.500Z. */
    text.length -= type == TYPE_TIMESTAMP && text.length && text.bytes[text.length - 1] == 'Z';
    return text;
}

int type_compare(ColumnType type, Cell a, Cell b)
{
    if (type == TYPE_TEXT)
        return cell_compare(a, b);
    if (a.form == b.form && form_is_decimal(a.form) && type != TYPE_UNDECIDED)
        return (a.digits > b.digits) - (a.digits < b.digits);
    char a_buffer[CELL_PRINT_MAX], b_buffer[CELL_PRINT_MAX];
    Text one = type_sort_bytes(type, a, a_buffer), other = type_sort_bytes(type, b, b_buffer);
    return cell_compare(cell_of_text(one.bytes, one.length),
                        cell_of_text(other.bytes, other.length));
}
