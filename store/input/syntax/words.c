/* Each list is lower case, with a space on both sides of every word. */
#include "store/input/syntax/words.h"

#include <glib.h>
#include <string.h>

#include "store/input/split/fields.h"

enum {
    WORD_BYTES_MAX = 24,
    ABBREVIATION_BYTES = 3,
    UNIT_BYTES_MAX = 6,
};

static const char TIME_WORDS[] =
    " time date datetime timestamp stamp ts dt tm epoch unix unixtime utc gmt period when"
    " zeit datum zeitpunkt zeitstempel zeitraum uhrzeit heure horodatage horodate fecha hora"
    " ora tiempo tijd tid dato aika czas yyyymmdd yyyymm yyyymmddhh yyyymmddhhmm"
    " 日期 时间 日付 日時 時刻 дата время ";
/* These sound like a time only where they are the whole name. */
static const char LONE_TIME_WORDS[] = " t ds data tag dag start begin beginn anfang from von ";
static const char QUALIFIERS[] =
    " local start begin end of the and s ms us ns sec millis iso obs observation mess valid ";
static const char EVENT_WORDS[] = " created updated modified recorded received ";

static const char *const COMPONENT_WORDS[COMPONENT_COUNT] = {
    [COMPONENT_YEAR] = " year years yr yyyy yy jahr année annee año ano anno jaar år rok vuosi ",
    [COMPONENT_MONTH] = " month mon mo mm mth monat mois mes mês mese maand ",
    [COMPONENT_DAY] = " day dd dy da tag jour día dia giorno dag ",
    [COMPONENT_HOUR] = " hour hr hh stunde heure hora ora uur ",
    [COMPONENT_MINUTE] = " minute min mi mn mm minuto minuut ",
    [COMPONENT_SECOND] = " second sec ss sekunde seconde segundo ",
    [COMPONENT_FRACTION] = " ",
};

static const char MEASURED_CLOCK_WORDS[] =
    " duration elapsed length total pace lap sunrise sunset moonrise moonset daylight dauer durée"
    " duree duración avg average mean max min peak spent sleep ";

static const char UNIT_WORDS[] = " - unit units einheit utc deg degc degf kw kwh mw mwh hpa ppm ";

static const char SUMMARY_WORDS[] =
    " total totals subtotal sum summary mean average avg median min max minimum maximum count std"
    " rows records all overall summe gesamt gesamtergebnis insgesamt mittel mittelwert"
    " durchschnitt ergebnis somme moyenne totale totaal totalt suma promedio media 合计 合計 "
    "итого ";

static const char *const MONTHS[12] = {
    " january januar jänner janvier enero gennaio januari janeiro ",
    " february februar février febrero febbraio februari fevereiro ",
    " march märz mrz maerz mars marzo maart mrt março ",
    " april avril abril aprile ",
    " may mai mayo maggio mei maio maj ",
    " june juni juin junio giugno junho ",
    " july juli juillet julio luglio julho ",
    " august août agosto augustus ",
    " september septembre septiembre settembre setembro ",
    " october oktober octobre octubre ottobre outubro ",
    " november novembre noviembre novembro ",
    " december dezember décembre diciembre dicembre dezembro ",
};

static const char WEEKDAYS[] = " monday tuesday wednesday thursday friday saturday sunday montag"
                               " dienstag mittwoch donnerstag freitag samstag sonntag ";

/* Whether @list has @word, in any ASCII letter case; unless @whole, as the start of one. */
static bool list_has(const char *list, Text word, bool whole)
{
    char sought[WORD_BYTES_MAX + 3] = " ";
    if (!word.length || word.length > WORD_BYTES_MAX)
        return false;
    for (size_t i = 0; i < word.length; i++)
        sought[i + 1] = word.bytes[i] == ' ' ? '_' : g_ascii_tolower(word.bytes[i]);
    sought[word.length + 1] = whole ? ' ' : '\0';
    return strstr(list, sought);
}

static bool list_has_word(const char *list, const char *word)
{
    return list_has(list, (Text){word, strlen(word)}, true);
}

bool words_have(const char *list, Text word)
{
    return list_has(list, word, true);
}

/* "avgTemp_2m (C)" is "avg temp 2m". */
static GString *name_spaced(const char *name)
{
    GString *spaced = g_string_new(NULL);
    gunichar previous = ' ';
    for (const char *at = name; *at && !(spaced->len && strchr("([", *at));
         at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (spaced->len && g_unichar_isalnum(character) &&
            (!g_unichar_isalnum(previous) ||
             (g_unichar_islower(previous) && g_unichar_isupper(character))))
            g_string_append_c(spaced, ' ');
        if (g_unichar_isalnum(character))
            g_string_append_unichar(spaced, g_unichar_tolower(character));
        previous = character;
    }
    return spaced;
}

GStrv name_words(const char *name)
{
    g_autoptr(GString) spaced = name_spaced(name);
    return g_strsplit(spaced->str, " ", -1);
}

bool name_has_word(const char *name, const char *list)
{
    g_autoptr(GString) spaced = name_spaced(name);
    for (size_t at = 0, length; at < spaced->len; at += length + 1) {
        length = strcspn(spaced->str + at, " ");
        if (words_have(list, (Text){spaced->str + at, length}))
            return true;
    }
    return false;
}

Likeness name_time_likeness(const char *name)
{
    g_auto(GStrv) words = name_words(name);
    if (words[0] && !words[1] && list_has_word(LONE_TIME_WORDS, words[0]))
        return LIKENESS_FULL;
    bool timed = false, event = false, other = false;
    for (GStrv word = words; *word; word++) {
        if (list_has_word(TIME_WORDS, *word) || list_has_word(" year month day hour ", *word))
            timed = true;
        else if (!list_has_word(QUALIFIERS, *word))
            other = true;
        /* As in paid_at, but not in "Price at sale". */
        event |= list_has_word(EVENT_WORDS, *word) || (!word[1] && g_str_equal(*word, "at"));
    }
    return timed && !other ? LIKENESS_FULL : timed || event ? LIKENESS_SOME : LIKENESS_NONE;
}

bool name_is_component(const char *name, TimeComponent component)
{
    g_auto(GStrv) words = name_words(name);
    guint count = g_strv_length(words);
    if (!count || count > 2)
        return false;
    if (count == 1)
        return list_has_word(COMPONENT_WORDS[component], words[0]);
    const char *others = " utc gmt local obs calendar fiscal financial water survey ";
    return (list_has_word(COMPONENT_WORDS[component], words[0]) &&
            list_has_word(others, words[1])) ||
           (list_has_word(COMPONENT_WORDS[component], words[1]) && list_has_word(others, words[0]));
}

bool name_divides_year(const char *name)
{
    return name_has_word(name, " quarter quartal week woche doy ");
}

bool name_is_calendar(const char *name)
{
    for (TimeComponent component = 0; component < COMPONENT_COUNT; component++) {
        if (name_is_component(name, component))
            return true;
    }
    return name_time_likeness(name) || name_divides_year(name);
}

bool name_is_measured_clock(const char *name)
{
    return name_has_word(name, MEASURED_CLOCK_WORDS);
}

bool cell_is_unit(const char *cell)
{
    return *cell && (strchr("([%", *cell) || g_str_has_prefix(cell, "°") ||
                     (strchr(cell, '/') && strlen(cell) <= UNIT_BYTES_MAX) ||
                     list_has_word(UNIT_WORDS, cell));
}

bool label_is_summary(const char *label)
{
    return name_has_word(label, SUMMARY_WORDS);
}

int month_named(Text word)
{
    int found = 0;
    for (int i = 0; word.length >= ABBREVIATION_BYTES && i < 12; i++) {
        if (!list_has(MONTHS[i], word, false))
            continue;
        if (found)
            return 0;
        found = i + 1;
    }
    return found;
}

bool word_is_weekday(Text word)
{
    return word.length >= 2 && list_has(WEEKDAYS, word, false);
}

bool word_is_missing(Text word)
{
    return word.length <= 4 && list_has(" na n/a #n/a nan -nan null none ", word, true);
}

bool text_has_letter_or_digit(Text text)
{
    for (const char *at = text.bytes; at < text.bytes + text.length; at = g_utf8_next_char(at)) {
        if (g_ascii_isalnum(*at) || (*at & 0x80 && g_unichar_isalnum(g_utf8_get_char(at))))
            return true;
    }
    return false;
}

bool name_is(const char *name, const char *list)
{
    g_auto(GStrv) words = name_words(name);
    g_autofree char *joined = g_strjoinv("", words);
    return words_have(list, text_of(joined));
}
