#include "store/edit/tokens.h"

#include <float.h>
#include <math.h>
#include <xxhash.h>

#include "store/value/number.h"

enum {
    SEED_NUMBER = 1,
    SEED_TEXT,
    DAYS_FROM_1900_TO_1904 = 1462,
};

static Token token_of_number(double number, bool is_date)
{
    double kept = is_date ? round(number * SECONDS_PER_DAY * 1000) : number;
    kept = kept == 0 ? 0 : kept; /* without its sign */
    return XXH3_64bits_withSeed(&kept, sizeof kept, SEED_NUMBER);
}

static bool is_control(char byte)
{
    return (uint8_t)byte < ' ';
}

/* Spreadsheets respell line ends, and some drop the other control characters. */
static void append_lasting(GString *out, const char *at, const char *end)
{
    for (; at < end; at++) {
        bool ends_line = *at == '\n' || *at == '\r';
        if (ends_line && (!out->len || out->str[out->len - 1] != '\n'))
            g_string_append_c(out, '\n');
        else if (!is_control(*at))
            g_string_append_c(out, *at);
    }
}

static Token token_of_text(Text text)
{
    size_t plain = 0;
    while (plain < text.length && !is_control(text.bytes[plain]))
        plain++;
    if (plain == text.length)
        return XXH3_64bits_withSeed(text.bytes, text.length, SEED_TEXT);
    g_autoptr(GString) lasting = g_string_new(NULL);
    append_lasting(lasting, text.bytes, text.bytes + text.length);
    return lasting->len ? XXH3_64bits_withSeed(lasting->str, lasting->len, SEED_TEXT) : 0;
}

Token token_of_shown(const ShownCell *cell, bool is_date)
{
    switch (cell->kind) {
    case SHOWN_NUMBER:
        return token_of_number(cell->number, is_date);
    case SHOWN_BOOLEAN:
        return token_of_text(cell->number != 0 ? (Text){"TRUE", 4} : (Text){"FALSE", 5});
    case SHOWN_TEXT:
        return token_of_text(cell->text);
    default:
        return 0;
    }
}

static double round_as_kept(double number)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(digits, sizeof digits, "%." G_STRINGIFY(DBL_DIG) "g", number);
    return g_ascii_strtod(digits, NULL);
}

Token token_of_saved(const SheetCell *cell, bool is_date, const Workbook *workbook)
{
    if (cell->content == CONTENT_STRING)
        return token_of_text(cell->text);
    bool is_time = cell->content == CONTENT_TIME;
    double number =
        is_time ? cell->days : number_to_double(cell_parse(cell->text.bytes, cell->text.length));
    if (is_date)
        return token_of_number(number + (workbook->from_1904 ? DAYS_FROM_1900_TO_1904 : 0), true);
    return token_of_number(is_time || cell->text.length > DBL_DIG ? round_as_kept(number) : number,
                           false);
}

Token token_join(Token token, Token next)
{
    return XXH3_64bits_withSeed(&next, sizeof next, token);
}
