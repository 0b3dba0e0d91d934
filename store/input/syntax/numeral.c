/* A cell is read with each decimal mark in turn, and is of the kind that the two readings show. */
#include "store/input/syntax/numeral.h"

#include "store/input/split/fields.h"
#include "store/input/syntax/words.h"
#include "store/value/number.h"

static const char NO_BREAK_SPACE[] = "\u00A0";
static const char *const NEUTRAL_GROUP_MARKS[] = {" ",      "'",      NO_BREAK_SPACE,
                                                  "\u202F", "\u2009", "’"};

static bool starts_with(const char *at, const char *end, const char *prefix)
{
    return (size_t)(end - at) >= strlen(prefix) && !memcmp(at, prefix, strlen(prefix));
}

Text numeral_trim(Text text)
{
    const size_t width = sizeof NO_BREAK_SPACE - 1;
    for (text = text_trim(text); text.length >= width; text = text_trim(text)) {
        if (!memcmp(text.bytes, NO_BREAK_SPACE, width))
            text.bytes += width;
        else if (memcmp(text.bytes + text.length - width, NO_BREAK_SPACE, width) != 0)
            break;
        text.length -= width;
    }
    return text;
}

static size_t count_digits(const char *at, const char *end)
{
    const char *start = at;
    while (at < end && g_ascii_isdigit(*at))
        at++;
    return at - start;
}

static const char *group_mark_at(const char *at, const char *end, char decimal_mark)
{
    if (at == end || *at == decimal_mark)
        return NULL;
    if (*at == '.' || *at == ',')
        return *at == '.' ? "." : ",";
    for (size_t i = 0; i < G_N_ELEMENTS(NEUTRAL_GROUP_MARKS); i++) {
        if (starts_with(at, end, NEUTRAL_GROUP_MARKS[i]))
            return NEUTRAL_GROUP_MARKS[i];
    }
    return NULL;
}

/* Copies @text without thousands marks and with a point. Returns its length, or 0 if amiss. */
static size_t respell(Text text, char mark, char *buffer)
{
    const char *at = text.bytes, *end = at + text.length;
    const char *first = at + (*at == '-' || *at == '+');
    size_t leading = count_digits(first, end);
    char *out = mempcpy(buffer, at, first + leading - at);
    at = first + leading;

    const char *group = group_mark_at(at, end, mark);
    if (group && (leading < 1 || leading > 3 || *first == '0'))
        return 0;
    /* In India, all groups but the last have two digits: 12,34,567. */
    while (group && *group == ',' && leading < 3 && starts_with(at, end, ",") &&
           count_digits(at + 1, end) == 2 && starts_with(at + 3, end, ",")) {
        out = mempcpy(out, at + 1, 2);
        at += 3;
    }
    for (; group && starts_with(at, end, group); at += 3) {
        at += strlen(group);
        if (count_digits(at, end) != 3)
            return 0;
        out = mempcpy(out, at, 3);
    }
    for (; at < end; at++) {
        if ((*at == '.' && mark != '.') || (group && g_ascii_isalpha(*at)))
            return 0;
        *out++ = *at == mark ? '.' : *at;
    }
    return out - buffer;
}

bool numeral_read(Text text, char mark, char buffer[NUMERAL_BYTES_MAX], Cell *number)
{
    if (mark == '.' || !memchr(text.bytes, '.', text.length)) {
        *number = cell_parse(text.bytes, text.length);
        if (number_is_valid(*number))
            return true;
    }
    size_t length = text.length <= NUMERAL_BYTES_MAX ? respell(text, mark, buffer) : 0;
    *number = cell_parse(buffer, length);
    return length && number_is_valid(*number);
}

/* Four groups of at most 255, none with a leading zero, are an address sooner than a number. */
static bool is_dotted_quad(Text text)
{
    g_autofree char *string = g_strndup(text.bytes, text.length);
    return g_hostname_is_ip_address(string);
}

/* +41 791 234 567 */
static bool is_phone_number(Text text)
{
    return text.bytes[0] == '+' && text.length >= strlen("+1 234 567 890") &&
           memchr(text.bytes, ' ', text.length);
}

static unsigned classify_other(Text text)
{
    if (text_has_letter_or_digit(text))
        return CELL_WORD;
    const char *end = text.bytes + text.length;
    bool blank = strchr("-.*?_/", text.bytes[0]) || starts_with(text.bytes, end, "–") ||
                 starts_with(text.bytes, end, "—") || starts_with(text.bytes, end, "…");
    return blank ? CELL_MISSING : CELL_SYMBOL;
}

unsigned numeral_classify(Text text)
{
    if (word_is_missing(text))
        return CELL_MISSING;
    /* Of the numbers, only infinity starts with a letter. */
    if (g_ascii_isalpha(text.bytes[0]) && g_ascii_tolower(text.bytes[0]) != 'i')
        return CELL_WORD;
    char buffer[NUMERAL_BYTES_MAX];
    Cell number = cell_of_text(text.bytes, text.length);
    if (number_is_padded(number))
        return CELL_CODE;
    bool has_point = memchr(text.bytes, '.', text.length);
    if (number_is_valid(number))
        return !has_point                                 ? CELL_WHOLE
               : numeral_read(text, ',', buffer, &number) ? CELL_DOUBT_POINT
                                                          : CELL_POINT;

    bool point = numeral_read(text, '.', buffer, &number);
    bool comma = numeral_read(text, ',', buffer, &number);
    bool has_comma = memchr(text.bytes, ',', text.length);
    if (!point && !comma)
        return classify_other(text);
    if (!has_comma && (point ? !has_point && is_phone_number(text) : is_dotted_quad(text)))
        return CELL_CODE | CELL_REWRITTEN;
    if (point != comma)
        return CELL_REWRITTEN | (point ? CELL_POINT : CELL_COMMA);
    return CELL_REWRITTEN | (has_comma ? CELL_DOUBT_COMMA : CELL_WHOLE);
}

bool text_is_numeral(Text text)
{
    text = numeral_trim(text);
    return text.length && numeral_classify(text) & (CELL_NUMBERS | CELL_CODE);
}
