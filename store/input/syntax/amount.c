/* A cell is cut into its digits and what stands on either side, all of which must be understood. */
#include "store/input/syntax/amount.h"

#include "store/input/split/fields.h"
#include "store/input/syntax/unit.h"
#include "store/input/syntax/words.h"
#include "store/value/number.h"

enum {
    AMOUNT_BYTES_MAX = 64,
    FULL_WIDTH_SHIFT = 0xFF01 - '!',
    KELVIN_LEAST = 150, /* the temperatures of weather and of rooms */
    KELVIN_MOST = 400,
};

typedef struct {
    Text before, digits, after;
    bool spaced; /* after the digits */
    int signs;
    bool negative;
} CutCell;

/* 0 for a mark of the writing direction. */
static gunichar plain_character(gunichar character)
{
    if (character > 0xFF00 && character <= '~' + FULL_WIDTH_SHIFT)
        return character - FULL_WIDTH_SHIFT;
    if (character == 0x2212 || (character >= 0x2010 && character <= 0x2013))
        return '-';
    if (character == 0x066B) /* the Arabic decimal mark */
        return '.';
    if (character == 0x00BA) /* º, typed for a degree */
        return 0x00B0;
    if (character == 0x03BC) /* Greek mu, typed for micro */
        return 0x00B5;
    switch (g_unichar_type(character)) {
    case G_UNICODE_DECIMAL_NUMBER:
        return '0' + g_unichar_digit_value(character);
    case G_UNICODE_SPACE_SEPARATOR:
        return ' ';
    case G_UNICODE_FORMAT:
        return 0;
    default:
        return character;
    }
}

/* Never longer than @text. */
static Text make_plain(Text text, char *buffer, unsigned *traits)
{
    char *out = buffer;
    for (const char *at = text.bytes; at < text.bytes + text.length; at = g_utf8_next_char(at)) {
        if (!(*at & 0x80)) {
            *out++ = *at;
            continue;
        }
        gunichar plain = plain_character(g_utf8_get_char(at));
        if (plain == '-' || (plain >= '0' && plain <= '9'))
            *traits |= AMOUNT_TYPOGRAPHIC;
        out += plain ? g_unichar_to_utf8(plain, out) : 0;
    }
    *out = '\0';
    return text_trim((Text){buffer, out - buffer});
}

static bool is_mark(char character)
{
    return character == '.' || character == ',';
}

static const char *skip_digits(const char *at)
{
    for (;; at++) {
        size_t gap = g_str_has_prefix(at, "’") ? strlen("’") : *at && strchr(".,' ", *at);
        if (g_ascii_tolower(*at) == 'e')
            gap = 1 + (at[1] == '-' || at[1] == '+');
        if (!g_ascii_isdigit(at[gap]))
            return at;
        at += gap;
    }
}

static bool take_first(Text *text, char character)
{
    if (!text->length || text->bytes[0] != character)
        return false;
    *text = text_trim((Text){text->bytes + 1, text->length - 1});
    return true;
}

static bool take_last(Text *text, char character)
{
    if (!text->length || text->bytes[text->length - 1] != character)
        return false;
    *text = text_trim((Text){text->bytes, text->length - 1});
    return true;
}

/* It may stand inside or outside a currency, as in -$5 and $-5. */
static bool take_outer(Text *text, char character)
{
    return take_first(text, character) || take_last(text, character);
}

/* A spreadsheet's accounting format shows zero as a currency and a dash. */
static bool split_zero(Text text, CutCell *cut)
{
    *cut = (CutCell){text, text_of("0"), text_of(""), false, 0, false};
    return take_outer(&cut->before, '-') && text_is_currency(cut->before);
}

/* A NUL or a space follows @text. */
static bool split(Text text, CutCell *cut, unsigned *traits)
{
    const char *end = text.bytes + text.length, *first = strpbrk(text.bytes, "0123456789");
    if (!first)
        return split_zero(text, cut);
    /* The point belongs to $.50, but not to Rs.50. */
    if (first > text.bytes && is_mark(first[-1]) &&
        (first - 1 == text.bytes || !g_ascii_isalpha(first[-2])))
        first--;
    const char *last = skip_digits(first), *rest = last;
    /* 12,- and 12.-- are whole amounts, and not negative. */
    if (is_mark(last[0]) && last[1] == '-')
        rest += 2 + (last[2] == '-');
    *cut = (CutCell){.before = text_trim((Text){text.bytes, first - text.bytes}),
                     .digits = {first, last - first},
                     .after = text_trim((Text){rest, end - rest}),
                     .spaced = *rest == ' '};

    bool opened = take_outer(&cut->before, '('), closed = take_outer(&cut->after, ')');
    bool leading = take_outer(&cut->before, '-'), trailing = take_outer(&cut->after, '-');
    cut->negative = opened || leading || trailing;
    cut->signs = opened + leading + trailing + take_outer(&cut->before, '+');
    *traits |= (opened ? AMOUNT_PARENTHESES : 0) | (trailing ? AMOUNT_TRAILING_MINUS : 0);
    /* 12-A is a code, but 40,50- EUR an amount. */
    return opened == closed && cut->signs <= 1 &&
           !(*rest == '-' && cut->after.length && rest[1] != ' ');
}

static bool has_fraction(const CutCell *cut)
{
    Text digits = cut->digits;
    return memchr(digits.bytes, '.', digits.length) || memchr(digits.bytes, ',', digits.length);
}

/* Takes the M of 1.2M, or of 1.2M €. */
static void take_multiple(CutCell *cut, Amount *amount)
{
    static const struct {
        const char *letters;
        int exponent;
    } multiples[] = {{"k", 3}, {"K", 3}, {"M", 6}, {"B", 9}, {"bn", 9}};
    Text after = cut->after;
    for (size_t i = 0; !cut->spaced && i < G_N_ELEMENTS(multiples); i++) {
        size_t length = strlen(multiples[i].letters);
        if (after.length < length || memcmp(after.bytes, multiples[i].letters, length) != 0 ||
            (after.length > length && after.bytes[length] != ' '))
            continue;
        amount->exponent = multiples[i].exponent;
        cut->after = text_trim((Text){after.bytes + length, after.length - length});
        double value = g_ascii_strtod(cut->digits.bytes, NULL);
        bool kelvin = after.length == 1 && after.bytes[0] == 'K' && !cut->before.length &&
                      value >= KELVIN_LEAST && (value <= KELVIN_MOST || !has_fraction(cut));
        amount->traits |= kelvin ? AMOUNT_KELVIN : AMOUNT_MULTIPLE;
        return;
    }
}

static bool is_word(Text text)
{
    for (const char *at = text.bytes; at < text.bytes + text.length; at = g_utf8_next_char(at)) {
        if (!g_unichar_isalpha(g_utf8_get_char(at)) && *at != '/')
            return false;
    }
    return true;
}

/* Of what follows digits that have no currency before them. False if it makes them a word. */
static bool judge_suffix(const CutCell *cut, Amount *amount)
{
    Text suffix = cut->after;
    bool letter = suffix.length == 1 && g_ascii_isalpha(suffix.bytes[0]);
    unsigned label = AMOUNT_LABEL | (has_fraction(cut) ? AMOUNT_LABEL_FRACTION : 0);
    if (!suffix.length) {
        if (amount->exponent)
            amount->traits |= label | (amount->traits & AMOUNT_KELVIN ? 0 : AMOUNT_LABEL_NAME);
        return true;
    }
    if (text_is_currency(suffix)) {
        amount->traits |= AMOUNT_CURRENCY;
        return true;
    }
    if (amount->exponent)
        return false;
    if (text_is_unit(suffix)) {
        /* 12A and 12 A are house numbers as often as currents. */
        if (letter && (!cut->spaced || strchr("ACFNSdpx", suffix.bytes[0])))
            amount->traits |= label;
        return true;
    }
    /* Not 1st or 720p50, but 12個, since Chinese and Japanese have no spaces. */
    bool ideograph = g_unichar_iswide(g_utf8_get_char(suffix.bytes));
    if (!(cut->spaced || ideograph) || !is_word(suffix) || month_named(suffix) ||
        (suffix.length == 2 && (!g_ascii_strncasecmp(suffix.bytes, "am", 2) ||
                                !g_ascii_strncasecmp(suffix.bytes, "pm", 2))))
        return false;
    amount->traits |= label | AMOUNT_LABEL_UNKNOWN |
                      (g_unichar_islower(g_utf8_get_char(suffix.bytes)) ? 0 : AMOUNT_LABEL_NAME);
    return true;
}

/* As in $5, EUR 5, $5 USD and $5/MWh, but not in the code CAD001. */
static bool judge_currency(const CutCell *cut, Amount *amount)
{
    Text before = cut->before, after = cut->after;
    bool joined = before.bytes + before.length == cut->digits.bytes;
    amount->traits |= AMOUNT_CURRENCY;
    return text_is_currency(before) &&
           !(joined && g_ascii_isalpha(before.bytes[before.length - 1]) && !has_fraction(cut)) &&
           (!after.length || text_is_currency(after) ||
            (take_first(&after, '/') && text_is_unit(after)));
}

bool amount_parse(Text text, Amount *amount)
{
    char plain[AMOUNT_BYTES_MAX + 1];
    CutCell cut;
    amount->traits = 0;
    amount->exponent = 0;
    if (text.length > AMOUNT_BYTES_MAX ||
        !split(make_plain(text, plain, &amount->traits), &cut, &amount->traits))
        return false;
    while (take_last(&cut.after, '*') || take_last(&cut.after, '#'))
        amount->traits |= AMOUNT_FOOTNOTE;
    take_multiple(&cut, amount);
    if (cut.before.length + cut.after.length >= UNIT_SIZE ||
        !(cut.before.length ? judge_currency : judge_suffix)(&cut, amount))
        return false;
    char *end = mempcpy(amount->unit, cut.before.bytes, cut.before.length);
    *(char *)mempcpy(end, cut.after.bytes, cut.after.length) = '\0';

    amount->numeral[0] = '-';
    memcpy(amount->numeral + cut.negative, cut.digits.bytes, cut.digits.length);
    amount->length = cut.negative + cut.digits.length;
    amount->kind = numeral_classify((Text){amount->numeral, amount->length}) | CELL_REWRITTEN;
    /* Where these signs stand in front, a comma sets off thousands. */
    if (amount->kind & CELL_DOUBT_COMMA && cut.before.length &&
        g_strv_contains((const char *const[]){"$", "US$", "£", "¥", "￥", "₹", "₩", NULL},
                        amount->unit))
        amount->kind = CELL_POINT | CELL_REWRITTEN;
    return amount->kind & CELL_NUMBERS;
}

bool amount_read(const Amount *amount, char mark, bool multiply, char buffer[NUMERAL_BYTES_MAX],
                 Cell *number)
{
    if (!numeral_read((Text){amount->numeral, amount->length}, mark, buffer, number))
        return false;
    if (!multiply || !amount->exponent)
        return true;
    char printed[CELL_PRINT_MAX], scaled[NUMERAL_BYTES_MAX];
    Text digits = cell_text(*number, printed);
    int length = g_snprintf(scaled, sizeof scaled, "%.*se%d", (int)digits.length, digits.bytes,
                            amount->exponent);
    char *end = number_print_plain(buffer, NUMERAL_BYTES_MAX, cell_of_text(scaled, length));
    *number = cell_parse(buffer, end ? end - buffer : 0);
    return end;
}

bool text_is_amount(Text text)
{
    Amount amount;
    return text_is_numeral(text) ||
           (amount_parse(numeral_trim(text), &amount) && !(amount.traits & AMOUNT_LABEL));
}
