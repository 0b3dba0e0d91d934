/* Describes MySQL's columns, and prints their binary values. */
#include "store/sql/mysql_types.h"

#include "store/base/limits.h"
#include "store/sql/driver.h"

enum {
    BINARY_CHARSET = 63,
    CHARACTER_BYTES = 4, /* of utf8mb4, in which a column's length is given */
    FLOATING_DECIMALS = 31,
};

ServerColumn field_describe(const MYSQL_FIELD *field)
{
    int decimals = field->decimals < FLOATING_DECIMALS ? (int)field->decimals : DECIMALS_ANY;
    int characters = field->length < LIMIT_CELL_BYTES ? (int)field->length / CHARACTER_BYTES : 0;
    switch (field->type) {
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_YEAR:
    case MYSQL_TYPE_BIT:
        return (ServerColumn){.holds = HOLDS_INTEGER, .size = 4};
    case MYSQL_TYPE_LONGLONG:
        return (ServerColumn){.holds = HOLDS_INTEGER, .size = 8};
    case MYSQL_TYPE_NEWDECIMAL: /* its length counts the point and the sign */
        return (ServerColumn){.holds = HOLDS_DECIMAL,
                              .size = (int)field->length - (field->decimals > 0) -
                                      !(field->flags & UNSIGNED_FLAG),
                              .decimals = (int)field->decimals};
    case MYSQL_TYPE_FLOAT:
        return (ServerColumn){.holds = HOLDS_SINGLE, .decimals = decimals};
    case MYSQL_TYPE_DOUBLE:
        return (ServerColumn){.holds = HOLDS_DOUBLE, .decimals = decimals};
    case MYSQL_TYPE_DATE:
        return (ServerColumn){.holds = HOLDS_DATE};
    case MYSQL_TYPE_DATETIME:
        return (ServerColumn){.holds = HOLDS_WALL_TIME, .decimals = MIN(decimals, 6)};
    case MYSQL_TYPE_TIMESTAMP:
        return (ServerColumn){.holds = HOLDS_MOMENT, .decimals = MIN(decimals, 6)};
    default:
        if (field->charsetnr == BINARY_CHARSET)
            return (ServerColumn){.holds = HOLDS_OTHER};
        return (ServerColumn){.holds = HOLDS_TEXT, .size = characters};
    }
}

/* Numbers and times arrive in binary, as the library is slow to print them; the rest as text. */
MYSQL_BIND slot_bind(Slot *slot, const MYSQL_FIELD *field, ServerType holds)
{
    MYSQL_BIND bind = {.buffer = slot, .length = &slot->length, .is_null = &slot->is_null};
    bool past_int64 = field->type == MYSQL_TYPE_LONGLONG && (field->flags & UNSIGNED_FLAG);
    slot->bits = field->type == MYSQL_TYPE_BIT;
    if (holds == HOLDS_INTEGER && !past_int64 && !slot->bits) {
        bind.buffer_type = MYSQL_TYPE_LONGLONG;
    } else if (holds == HOLDS_SINGLE || holds == HOLDS_DOUBLE || holds_time(holds)) {
        bind.buffer_type = field->type;
    } else {
        slot->binary = holds == HOLDS_OTHER && field->type != MYSQL_TYPE_TIME &&
                       field->type != MYSQL_TYPE_JSON;
        bind.buffer_type = MYSQL_TYPE_STRING;
        /* The field's own length can be too low. Pages that no value reaches cost nothing. */
        bind.buffer_length = holds_number(holds) ? 128 : LIMIT_CELL_BYTES + 1;
        bind.buffer = slot->text = g_malloc(2 * bind.buffer_length + sizeof("\\x"));
    }
    return bind;
}

static char *print_digits(char *out, char before, unsigned long value, int width)
{
    if (before)
        *out++ = before;
    for (int i = width - 1; i >= 0; i--, value /= 10)
        out[i] = (char)('0' + value % 10);
    return out + width;
}

/* By its parts, so that a date such as 0000-00-00 stays what it is. */
static Text print_time(char *start, const MYSQL_TIME *time, bool date_only)
{
    char *out = print_digits(start, 0, time->year, 4);
    out = print_digits(out, '-', time->month, 2);
    out = print_digits(out, '-', time->day, 2);
    if (!date_only) {
        out = print_digits(out, ' ', time->hour, 2);
        out = print_digits(out, ':', time->minute, 2);
        out = print_digits(out, ':', time->second, 2);
    }
    if (time->second_part)
        out = print_digits(out, '.', time->second_part, 6);
    return (Text){start, (size_t)(out - start)};
}

static Text print_bits(Slot *slot)
{
    uint64_t value = 0;
    for (size_t i = 0; i < MIN(slot->length, sizeof(value)); i++)
        value = value << 8 | (uint8_t)slot->text[i];
    int length = g_snprintf(slot->printed, sizeof(slot->printed), "%" G_GUINT64_FORMAT, value);
    return (Text){slot->printed, (size_t)length};
}

/* As PostgreSQL spells bytes. In place, and so from the end. */
static Text print_hex(char *bytes, size_t length)
{
    for (size_t i = length; i-- > 0;) {
        uint8_t byte = (uint8_t)bytes[i];
        bytes[2 * i + 3] = "0123456789abcdef"[byte & 15];
        bytes[2 * i + 2] = "0123456789abcdef"[byte >> 4];
    }
    bytes[0] = '\\';
    bytes[1] = 'x';
    return (Text){bytes, 2 * length + 2};
}

Text slot_text(Slot *slot, const MYSQL_BIND *bind)
{
    char *out = slot->printed;
    if (slot->is_null)
        return (Text){out, 0};
    switch (bind->buffer_type) {
    case MYSQL_TYPE_LONGLONG:
        if (slot->integer <= -POWERS_OF_TEN[DIGITS_MAX] ||
            slot->integer >= POWERS_OF_TEN[DIGITS_MAX])
            return (Text){
                out, (size_t)g_snprintf(out, CELL_PRINT_MAX, "%" G_GINT64_FORMAT, slot->integer)};
        return (Text){out, (size_t)(decimal_print(out, slot->integer, 0) - out)};
    case MYSQL_TYPE_FLOAT:
        return driver_print_float(out, slot->single, true);
    case MYSQL_TYPE_DOUBLE:
        return driver_print_float(out, slot->real, false);
    case MYSQL_TYPE_STRING: {
        size_t length = MIN(slot->length, bind->buffer_length);
        if (slot->bits)
            return print_bits(slot);
        return slot->binary ? print_hex(slot->text, length) : (Text){slot->text, length};
    }
    default:
        return print_time(out, &slot->time, bind->buffer_type == MYSQL_TYPE_DATE);
    }
}
