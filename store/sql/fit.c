/* Checks one value against one column of a server, and spells it as every server takes it. */
#include "store/sql/fit.h"

#include <float.h>
#include <stdio.h>

#include "store/value/number.h"
#include "store/value/stamp.h"

static const char ROUNDED[] = "would be rounded";
static const char UNKNOWN_TYPE[] = "might be altered by that type";

enum {
    FIRST_YEAR = 1901 /* of MySQL's YEAR */
};

/* Without an exponent, which SQL Server's decimals and PostgreSQL's integers do not take. */
static const char *fit_decimals(const ServerColumn *column, Cell cell, char *buffer, Text *value)
{
    if (column->decimals == DECIMALS_ANY ||
        (form_is_decimal(cell.form) && cell.form - FORM_INTEGER <= column->decimals))
        return NULL;
    const char *end = number_print_plain(buffer, FIT_BYTES, cell);
    if (!end)
        return "has too many digits";
    *value = (Text){buffer, (size_t)(end - buffer)};

    /* PostgreSQL's scale may be negative, and then it rounds to tens or hundreds. */
    const char *point = memchr(buffer, '.', value->length), *last = end - 1;
    while (last >= buffer && *last == '0')
        last--;
    return last >= buffer && last - (point ? point : end - 1) > column->decimals ? ROUNDED : NULL;
}

/* A float holds a number if it gives the same digits back. */
static bool float_holds(Cell cell, bool single)
{
    if (form_is_decimal(cell.form) && ABS(cell.digits) < POWERS_OF_TEN[single ? FLT_DIG : DBL_DIG])
        return true;
    double nearest = number_to_double(cell);
    char again[FIT_BYTES];
    if (single && !number_measure(cell).infinite) {
        Text shortest = double_print(again, (float)nearest, true);
        return number_equal(cell, cell_of_text(shortest.bytes, shortest.length));
    }
    int length = snprintf(again, sizeof(again), "%.*e",
                          MAX(number_measure(cell).significant - 1, 0), nearest);
    return length < FIT_BYTES && number_equal(cell, cell_of_text(again, (size_t)length));
}

/* Without an offset, since every session is in UTC. */
static const char *fit_seconds(const ServerColumn *column, int64_t seconds, int32_t nanos,
                               char *buffer, Text *value)
{
    bool date = column->holds == HOLDS_DATE;
    if (date && (nanos || seconds % SECONDS_PER_DAY))
        return "would lose its time of day";
    if (column->decimals == DECIMALS_NO_SECONDS
            ? nanos || seconds % 60
            : nanos % POWERS_OF_TEN[9 - MIN(column->decimals, 9)])
        return ROUNDED;

    const TimeFormat format = {.precision = date ? PRECISION_DATE : PRECISION_SECONDS};
    char *end = time_print(buffer, &format, seconds * time_ticks_per_second(&format));
    if (nanos)
        *end++ = '.';
    for (int32_t unit = NANOS_PER_SECOND / 10; nanos; nanos %= unit, unit /= 10)
        *end++ = (char)('0' + nanos / unit);
    *value = (Text){buffer, (size_t)(end - buffer)};
    return NULL;
}

/* A timestamp, or a time in a text column. */
static const char *fit_stamp(const ServerColumn *column, char *buffer, Text *value)
{
    Stamp stamp;
    if (!stamp_parse_iso(value->bytes, value->length, &stamp) || stamp.last_component < STAMP_DAY)
        return "is not a time in ISO 8601";
    if (column->holds == HOLDS_MOMENT && !stamp.has_offset)
        return "has no offset, and the column needs one";
    if (column->holds != HOLDS_MOMENT && stamp.offset_seconds)
        return "would lose its offset";
    return fit_seconds(column, stamp.wall_seconds - stamp.offset_seconds, stamp.nanos, buffer,
                       value);
}

/* Every server takes 1 and 0. */
static const char *fit_boolean(Cell cell, Text *value)
{
    char buffer[CELL_PRINT_MAX];
    bool truth;
    const char *reason = type_canonical(TYPE_BOOLEAN, NULL, &cell, buffer);
    if (boolean_parse(cell, &truth))
        *value = (Text){truth ? "1" : "0", 1};
    return reason;
}

/* In @shape, 9 stands for a digit and f for a hexadecimal one in lower case. */
static bool has_shape(Text value, const char *shape)
{
    for (size_t i = 0; i < value.length; i++) {
        char c = value.bytes[i];
        bool fits = shape[i] == '9'   ? g_ascii_isdigit(c)
                    : shape[i] == 'f' ? g_ascii_isxdigit(c) && !g_ascii_isupper(c)
                                      : shape[i] && c == shape[i];
        if (!fits)
            return false;
    }
    return true;
}

static const char *fit_time_of_day(const ServerColumn *column, Text value)
{
    const size_t whole = strlen("12:00:00");
    if (value.length < whole || value.length == whole + 1 ||
        !has_shape(value, "99:99:99.999999999") || value.bytes[6] > '5')
        return "is not a time of day such as 13:05:00";
    for (size_t i = whole + 1 + (size_t)column->decimals; i < value.length; i++)
        if (value.bytes[i] != '0')
            return ROUNDED;
    return NULL;
}

/* @type is spelled as enum('a','it''s'). A member with a backslash's escape is never found. */
static bool is_member(const char *type, Text value)
{
    for (const char *at = strchr(type, '\''); at; at = strchr(at + 1, '\'')) {
        size_t length = 0;
        bool same = true;
        for (at++; *at && (*at != '\'' || at[1] == '\''); at += *at == '\'' ? 2 : 1, length++)
            same = same && *at != '\\' && length < value.length && *at == value.bytes[length];
        if (same && length == value.length)
            return true;
        if (!*at)
            break;
    }
    return false;
}

static const char *fit_text(const ServerColumn *column, Text value)
{
    for (size_t i = 0; column->ascii_only && i < value.length; i++)
        if (value.bytes[i] & 0x80)
            return "is not ASCII, and needs a Unicode column (nvarchar or utf8mb4)";

    char last = value.bytes[value.length - 1];
    switch (column->quirk) {
    case QUIRK_ENUM:
        return is_member(column->type, value) ? NULL : "is not one of the column's values";
    case QUIRK_UUID:
        return value.length == 36 && has_shape(value, "ffffffff-ffff-ffff-ffff-ffffffffffff")
                   ? NULL
                   : "is not a UUID in lower case, with hyphens";
    case QUIRK_TIME_OF_DAY:
        return fit_time_of_day(column, value);
    case QUIRK_ADDS_SPACES:
        if (g_utf8_strlen(value.bytes, (gssize)value.length) < column->size)
            return "would be padded with spaces";
        break;
    case QUIRK_DROPS_SPACES:
        if (last == ' ')
            return "would lose the spaces at its end";
        break;
    default:
        break;
    }
    /* Servers refuse text that is too long, unless only white space is cut. */
    bool blank = g_ascii_isspace(last) || last == '\v';
    return blank && column->size && g_utf8_strlen(value.bytes, (gssize)value.length) > column->size
               ? "is too long"
               : NULL;
}

static const char *fit_cell(const ServerColumn *column, ColumnType type, Cell cell, char *buffer,
                            Text *value)
{
    *value = cell_text(cell, buffer);
    if (cell.form == FORM_EMPTY)
        return column->required ? "is empty, and the column is NOT NULL" : NULL;
    if (column->holds == HOLDS_OTHER)
        return UNKNOWN_TYPE;
    if (column->quirk == QUIRK_YEAR && (cell.form != FORM_INTEGER || cell.digits < FIRST_YEAR))
        return "is not a year from 1901 on";
    if (holds_time(column->holds))
        return fit_stamp(column, buffer, value);
    if ((type == TYPE_BOOLEAN && holds_number(column->holds)) || column->holds == HOLDS_BOOLEAN)
        return fit_boolean(cell, value);
    if (!holds_number(column->holds))
        return fit_text(column, *value);
    if (!type_is_numeric(type) && (!number_is_valid(cell) || number_is_padded(cell)))
        return "is text, and the column holds numbers";
    if ((column->holds == HOLDS_SINGLE || column->holds == HOLDS_DOUBLE) &&
        !float_holds(cell, column->holds == HOLDS_SINGLE))
        return ROUNDED;
    return fit_decimals(column, cell, buffer, value);
}

bool fit_needs_no_zone(const TimeFormat *format)
{
    return !format->zone || format->precision == PRECISION_DATE ||
           g_str_equal(zone_name(format->zone), "UTC");
}

static const char *fit_time(const ServerColumn *column, const TimeFormat *format, int64_t time,
                            char *buffer, Text *value)
{
    if (!holds_time(column->holds))
        return "is a time, and the column does not hold times";
    if (column->holds == HOLDS_MOMENT && !format->zoned)
        return "has no zone, and the column needs one; set timezone in dataset.ini";
    if (column->holds == HOLDS_WALL_TIME && !fit_needs_no_zone(format))
        return "has a zone, which the column would lose";

    int64_t ticks = column->holds == HOLDS_MOMENT ? time : time_to_wall(format, time);
    int64_t per_second = time_ticks_per_second(format), seconds = floor_divide(ticks, per_second);
    int32_t nanos = (int32_t)((ticks - seconds * per_second) * (NANOS_PER_SECOND / per_second));
    return fit_seconds(column, seconds, nanos, buffer, value);
}

const char *fit_value(const ServerColumn *column, const Schema *schema, const Block *block,
                      size_t row, size_t index, char buffer[FIT_BYTES], Text *value)
{
    if (index >= fit_first_cell(schema)) {
        size_t own = index - fit_first_cell(schema);
        return fit_cell(column, schema->columns[own].type, vector_get(&block->columns[own], row),
                        buffer, value);
    }
    bool as_text = column->holds == HOLDS_TEXT;
    const char *why =
        as_text ? NULL : fit_time(column, &schema->time, block->times[row], buffer, value);
    if (as_text || why) {
        char *end = time_print(buffer, &schema->time, block->times[row]);
        *value = (Text){buffer, (size_t)(end - buffer)};
    }
    return as_text ? fit_text(column, *value) : why;
}
