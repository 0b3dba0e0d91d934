#include "store/value/cell.h"

#include <glib.h>

Cell cell_parse(const char *text, size_t length)
{
    Cell as_text = cell_of_text(text, length);
    if (!length)
        return as_text;

    const char *end = text + length;
    bool negative = *text == '-';
    const char *first = text + negative, *point = NULL;
    uint64_t value = 0;
    for (const char *at = first; at < end; at++) {
        if (*at == '.' && !point) {
            point = at;
            continue;
        }
        if (!g_ascii_isdigit(*at) || value >= (uint64_t)POWERS_OF_TEN[DIGITS_MAX - 1])
            return as_text;
        value = value * 10 + (*at - '0');
    }

    size_t whole = (point ? point : end) - first;
    size_t decimals = point ? end - point - 1 : 0;
    if (!whole || (whole > 1 && *first == '0') || (point && !decimals) || decimals > DECIMALS_MAX ||
        (negative && !value))
        return as_text;
    return (Cell){.digits = negative ? -(int64_t)value : (int64_t)value,
                  .form = (uint8_t)(FORM_INTEGER + decimals)};
}

Text cell_text(Cell cell, char buffer[CELL_PRINT_MAX])
{
    if (cell.form == FORM_TEXT)
        return (Text){cell.text, cell.length};
    if (cell.form == FORM_EMPTY)
        return (Text){"", 0};
    return (Text){buffer, decimal_print(buffer, cell.digits, cell.form - FORM_INTEGER) - buffer};
}

char *cell_dup(Cell cell)
{
    char buffer[CELL_PRINT_MAX];
    Text text = cell_text(cell, buffer);
    return g_strndup(text.bytes, text.length);
}

bool cell_equal(Cell a, Cell b)
{
    if (a.form != FORM_TEXT && b.form != FORM_TEXT)
        return a.form == b.form && a.digits == b.digits;
    if (a.form == b.form)
        return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
    return cell_compare(a, b) == 0;
}

int cell_compare(Cell a, Cell b)
{
    char a_buffer[CELL_PRINT_MAX], b_buffer[CELL_PRINT_MAX];
    Text a_text = cell_text(a, a_buffer), b_text = cell_text(b, b_buffer);
    int order = memcmp(a_text.bytes, b_text.bytes, MIN(a_text.length, b_text.length));
    return order ? order : (a_text.length > b_text.length) - (a_text.length < b_text.length);
}

typedef char Sixteen __attribute__((vector_size(16)));

static inline bool sixteen_have_delimiter(const char *text)
{
    Sixteen bytes;
    memcpy(&bytes, text, sizeof bytes);
    Sixteen found = (Sixteen)((bytes == ',') | (bytes == '"') | (bytes == '\n') | (bytes == '\r'));
    uint64_t halves[2];
    memcpy(halves, &found, sizeof halves);
    return halves[0] | halves[1];
}

bool text_has_delimiter(const char *text, size_t length)
{
    if (length < sizeof(Sixteen)) {
        bool found = false;
        for (size_t i = 0; i < length; i++)
            found |= (text[i] == ',') | (text[i] == '"') | (text[i] == '\n') | (text[i] == '\r');
        return found;
    }
    const char *last = text + length - sizeof(Sixteen);
    for (; text < last; text += sizeof(Sixteen))
        if (sixteen_have_delimiter(text))
            return true;
    return sixteen_have_delimiter(last);
}

bool text_needs_quotes(const char *text, size_t length)
{
    return length && (text_has_outer_space(text, length) || text_has_delimiter(text, length));
}

size_t cell_csv_bytes(Cell cell)
{
    if (cell.form != FORM_TEXT)
        return cell.form ? decimal_length(cell.digits, cell.form - FORM_INTEGER) : 0;
    if (!text_needs_quotes(cell.text, cell.length))
        return cell.length;

    size_t bytes = cell.length + 2;
    const char *end = cell.text + cell.length;
    for (const char *at = cell.text; (at = memchr(at, '"', end - at)); at++)
        bytes++;
    return bytes;
}

bool text_has_digit(Text text)
{
    for (size_t i = 0; i < text.length; i++)
        if (g_ascii_isdigit(text.bytes[i]))
            return true;
    return false;
}
