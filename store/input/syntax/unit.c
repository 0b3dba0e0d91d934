/* Letter case matters here: mW is not MW, and "5 Min" or "12 Bar" may be a name. */
#include "store/input/syntax/unit.h"

#include <glib.h>

#include "store/input/syntax/words.h"

enum {
    WORD_BYTES_MAX = 12,
    COUNTRY_LETTERS_MAX = 2, /* US$ */
};

static const char CURRENCIES[] =
    " USD EUR GBP JPY CHF CAD AUD NZD CNY RMB HKD SGD TWD KRW INR IDR MYR THB PHP VND PKR BDT SEK "
    "NOK DKK ISK PLN CZK HUF RON BGN RSD UAH RUB TRY TL ILS AED SAR EGP ZAR NGN KES BRL MXN ARS "
    "CLP COP PEN BTC ETH USDT kr kr. Kr Kr. zł Kč Ft lei лв лв. руб руб. грн Fr. Rs Rs. Rp RM ct "
    "Euro euro 円 元 원 ";

/* These also come with a prefix such as k or µ. */
static const char METRIC[] = " m g s l L t W Wh Wp V VA VAh var varh VAr VArh VAR A Ah J Pa bar Hz "
                             "Ω Ohm ohm S Sv Bq mol cal bit bps Nm ";
static const char *const PREFIXES[] = {"",  "k", "K", "M", "G", "T", "h",
                                       "d", "c", "m", "µ", "μ", "u", "n"};

static const char OTHERS[] =
    " % ‰ ℃ ℉ K C F N h d x p pp ppm ppb ppt bp pct deg degC degF sec min hr hrs in inHg mmHg mb "
    "psi atm ft yd mi mph kph kmh kn kt kts lb lbs oz gal bbl ha rpm bpm dB dBA dBm lx lux Lux lm "
    "kB KB MB GB TB KiB MiB GiB TiB BTU Btu MMBtu cfs cfm gpm hp pcs NTU PSU CR DR Cr Dr ";

static bool is_listed(const char *list, Text word)
{
    char sought[WORD_BYTES_MAX + 3] = " ";
    if (!word.length || word.length > WORD_BYTES_MAX || memchr(word.bytes, ' ', word.length))
        return false;
    *(char *)mempcpy(sought + 1, word.bytes, word.length) = ' ';
    return strstr(list, sought);
}

bool text_is_currency(Text text)
{
    size_t letters = 0;
    while (letters < MIN(text.length, COUNTRY_LETTERS_MAX) && g_ascii_isupper(text.bytes[letters]))
        letters++;
    const char *sign = text.bytes + letters, *end = text.bytes + text.length;
    if (sign < end && g_utf8_next_char(sign) == end &&
        g_unichar_type(g_utf8_get_char(sign)) == G_UNICODE_CURRENCY_SYMBOL)
        return true;
    return is_listed(CURRENCIES, text);
}

static Text without_power(Text text)
{
    static const char *const powers[] = {"²", "³", "^2", "^3", "-1", "-2", "-3"};
    for (size_t i = 0; i < G_N_ELEMENTS(powers); i++) {
        size_t length = strlen(powers[i]);
        if (text.length > length && !memcmp(text.bytes + text.length - length, powers[i], length))
            return (Text){text.bytes, text.length - length};
    }
    /* m3 is a unit, but 1A2 is a code. */
    const char *last = text.bytes + text.length - 1;
    text.length -= text.length > 1 && last[-1] == 'm' && (*last == '2' || *last == '3');
    return text;
}

static bool is_simple_unit(Text text)
{
    const size_t degree = strlen("°");
    /* The hemisphere of 33.9°S is a sign, which must not be taken off. */
    if (text.length >= degree && !memcmp(text.bytes, "°", degree))
        return text.length == degree ||
               (!strchr("NSEW", text.bytes[degree]) &&
                is_simple_unit((Text){text.bytes + degree, text.length - degree}));
    text = without_power(text);
    for (size_t i = 0; i < G_N_ELEMENTS(PREFIXES); i++) {
        size_t length = strlen(PREFIXES[i]);
        if (text.length > length && !memcmp(text.bytes, PREFIXES[i], length) &&
            is_listed(METRIC, (Text){text.bytes + length, text.length - length}))
            return true;
    }
    return is_listed(OTHERS, text) || text_is_currency(text);
}

bool text_is_unit(Text text)
{
    for (const char *slash; (slash = memchr(text.bytes, '/', text.length));) {
        size_t length = slash - text.bytes;
        if (!is_simple_unit((Text){text.bytes, length}))
            return false;
        text = (Text){slash + 1, text.length - length - 1};
    }
    return is_simple_unit(text);
}

bool unit_may_be_sign(const char *unit, const char *column)
{
    /* S is south, or the Soll of a German statement. */
    return g_str_equal(unit, "S") ||
           words_have(" dr cr debit credit soll haben south west ", (Text){unit, strlen(unit)}) ||
           (g_str_equal(unit, "W") && name_has_word(column, " lon long lng longitude "));
}
