#include "store/table/unit.h"

#include <string.h>

enum {
    WORD_LETTERS_LEAST = 3 /* below that, a last s is no plural: ms is not m */
};

/* In any letter case. A lone letter is not among them, since c is not C. */
static const struct {
    const char *symbol, *words;
} SYNONYMS[] = {
    {"C", " °c degc degreec degreesc celsius degreecelsius degreescelsius "},
    {"F", " °f degf degreef degreesf fahrenheit "},
    {"K", " degk kelvin "},
    {"°", " deg degree degrees "},
    {"%", " pct percent "},
    {"V", " volt volts "},
    {"hPa", " mbar "},
    {"$", " usd us$ "},
    {"€", " eur euro "},
    {"£", " gbp "},
};

/* W/m² and W/m^2 become W/m2. */
static char *unit_simplify(const char *unit)
{
    g_autofree char *plain = g_utf8_normalize(unit, -1, G_NORMALIZE_NFKC) ?: g_strdup(unit);
    char *end = plain;
    for (const char *at = plain; *at; at++)
        if (!strchr(" _^", *at))
            *end++ = *at;
    *end = '\0';
    g_autofree char *lower = g_ascii_strdown(plain, -1);
    g_autofree char *word = g_strconcat(" ", lower, " ", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(SYNONYMS); i++)
        if (strstr(SYNONYMS[i].words, word))
            return g_strdup(SYNONYMS[i].symbol);
    return g_steal_pointer(&plain);
}

static bool words_match(const char *a, const char *b)
{
    size_t same = 0;
    while (a[same] && a[same] == b[same])
        same++;
    if (a[same] && b[same])
        return false;
    const char *rest = a[same] ? a + same : b + same;
    return !*rest || (same >= WORD_LETTERS_LEAST && g_str_equal(rest, "s"));
}

bool units_match(const char *a, const char *b)
{
    if (words_match(a, b))
        return true;
    g_autofree char *one = unit_simplify(a);
    g_autofree char *other = unit_simplify(b);
    return words_match(one, other);
}

bool units_differ(const Schema *a, const Schema *b)
{
    for (size_t i = 0; i < MIN(a->count, b->count); i++)
        if (column_unit(&a->columns[i]) != column_unit(&b->columns[i]))
            return true;
    return false;
}

bool units_clash(const Column *a, const Column *b)
{
    return column_unit(a) && column_unit(b) && !units_match(a->unit, b->unit);
}
