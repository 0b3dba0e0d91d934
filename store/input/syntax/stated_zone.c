#include "store/input/syntax/stated_zone.h"

#include <math.h>

#include "store/input/split/fields.h"
#include "store/input/syntax/time_pattern.h"
#include "store/input/syntax/words.h"

enum {
    ZONE_NAME_BYTES = 48,
    RECENTLY = 1700000000 /* a moment at which to ask what a zone calls its time */
};

/* One with several meanings has a row for each, with a zone that uses it so. */
static const struct {
    const char *name;
    int minutes;
    const char *zone;
} ABBREVIATIONS[] = {
    {"CST", -360, "America/Chicago"},
    {"CST", 480, "Asia/Shanghai"},
    {"CST", -300, "America/Havana"},
    {"CDT", -300, "America/Chicago"},
    {"CDT", -240, "America/Havana"},
    {"PST", -480, "America/Los_Angeles"},
    {"PST", 480, "Asia/Manila"},
    {"IST", 330, "Asia/Kolkata"},
    {"IST", 60, "Europe/Dublin"},
    {"IST", 120, "Asia/Jerusalem"},
    {"BST", 60, "Europe/London"},
    {"BST", 360, "Asia/Dhaka"},
    {"AST", -240, "America/Halifax"},
    {"AST", 180, "Asia/Riyadh"},
    {"GST", 240, "Asia/Dubai"},
    {"GST", 600, "Pacific/Guam"},
    {"SST", -660, "Pacific/Pago_Pago"},
    {"SST", 480, "Asia/Singapore"},
#define ONLY(name, minutes) \
    {                       \
        name, minutes, NULL \
    }
    ONLY("EST", -300),
    ONLY("EDT", -240),
    ONLY("MST", -420),
    ONLY("MDT", -360),
    ONLY("PDT", -420),
    ONLY("AKST", -540),
    ONLY("AKDT", -480),
    ONLY("HST", -600),
    ONLY("HDT", -540),
    ONLY("ADT", -180),
    ONLY("NST", -210),
    ONLY("NDT", -150),
    ONLY("BRT", -180),
    ONLY("ART", -180),
    ONLY("CLT", -240),
    ONLY("CLST", -180),
    ONLY("WET", 0),
    ONLY("WEST", 60),
    ONLY("CET", 60),
    ONLY("CEST", 120),
    ONLY("MEZ", 60),
    ONLY("MESZ", 120),
    ONLY("EET", 120),
    ONLY("EEST", 180),
    ONLY("MSK", 180),
    ONLY("IDT", 180),
    ONLY("WAT", 60),
    ONLY("CAT", 120),
    ONLY("SAST", 120),
    ONLY("EAT", 180),
    ONLY("PKT", 300),
    ONLY("NPT", 345),
    ONLY("ICT", 420),
    ONLY("WIB", 420),
    ONLY("WITA", 480),
    ONLY("WIT", 540),
    ONLY("SGT", 480),
    ONLY("HKT", 480),
    ONLY("MYT", 480),
    ONLY("PHT", 480),
    ONLY("JST", 540),
    ONLY("KST", 540),
    ONLY("AWST", 480),
    ONLY("ACST", 570),
    ONLY("ACDT", 630),
    ONLY("AEST", 600),
    ONLY("AEDT", 660),
    ONLY("ChST", 600),
    ONLY("NZST", 720),
    ONLY("NZDT", 780),
};

/* Each is known by its two abbreviations together, or by any of the words. */
static const struct {
    const char *winter, *summer, *words, *zone;
} REGIONS[] = {
    {"CET", "CEST", " ", "Europe/Brussels"},
    {"MEZ", "MESZ", " ", "Europe/Berlin"},
    {"WET", "WEST", " ", "Europe/Lisbon"},
    {"EET", "EEST", " ", "Europe/Athens"},
    {"GMT", "BST", " ", "Europe/London"},
    {"EST", "EDT", " et ept ", "America/New_York"},
    {"CST", "CDT", " cpt ", "America/Chicago"},
    {"MST", "MDT", " mpt ", "America/Denver"},
    {"PST", "PDT", " pt ppt ", "America/Los_Angeles"},
    {"AKST", "AKDT", " ", "America/Anchorage"},
    {"AST", "ADT", " ", "America/Halifax"},
    {"AEST", "AEDT", " ", "Australia/Sydney"},
    {"ACST", "ACDT", " ", "Australia/Adelaide"},
    {"NZST", "NZDT", " nzt ", "Pacific/Auckland"},
};

static const char AREAS[] = " africa america antarctica arctic asia atlantic australia europe"
                            " indian pacific etc us canada ";
static const char ORDINARY_WORDS[] =
    " et pt ppt est west wet cat eat art wat wit ist ast sst gst ict ";

static bool word_is(Text word, const char *name)
{
    return word.length == strlen(name) && !g_ascii_strncasecmp(word.bytes, name, word.length);
}

static StatedZone region_named(const char *name, const char *abbreviation)
{
    /* A column that misspells its zone does so in every row, and a miss is slow. */
    static _Thread_local char unknown[ZONE_NAME_BYTES];
    const Zone *region = g_str_equal(name, unknown) ? NULL : zone_find(name);
    if (!region)
        g_strlcpy(unknown, name, sizeof unknown);
    return (StatedZone){region ? STATED_REGION : STATED_NOTHING, 0, abbreviation, region};
}

static const char *abbreviation_named(Text word)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ABBREVIATIONS); i++)
        if (word_is(word, ABBREVIATIONS[i].name))
            return ABBREVIATIONS[i].name;
    return NULL;
}

static int region_with_word(Text word)
{
    for (size_t i = 0; i < G_N_ELEMENTS(REGIONS); i++)
        if (words_have(REGIONS[i].words, word))
            return (int)i;
    return -1;
}

size_t zone_word_length(Text text)
{
    Text word = {text.bytes, 0};
    while (word.length < text.length && g_ascii_isalpha(text.bytes[word.length]))
        word.length++;
    size_t end = word.length;
    if (end < text.length && text.bytes[end] == '/' && words_have(AREAS, word)) {
        while (end < text.length && text.bytes[end] &&
               (g_ascii_isalnum(text.bytes[end]) || strchr("/_+-", text.bytes[end])))
            end++;
        return end < ZONE_NAME_BYTES ? end : 0;
    }
    return end > 1 && (abbreviation_named(word) || region_with_word(word) >= 0) ? end : 0;
}

bool zone_word_is_ordinary(Text word)
{
    return words_have(ORDINARY_WORDS, word);
}

static StatedZone parse_hours(Text text)
{
    g_autofree char *copy = g_strndup(text.bytes, text.length);
    char *end;
    double quarters = 4 * g_ascii_strtod(g_strdelimit(copy, ",", '.'), &end);
    if (*end || end == copy || fabs(quarters) > 4 * 14 || quarters != floor(quarters))
        return (StatedZone){0};
    return (StatedZone){.kind = STATED_OFFSET, .offset = (int32_t)quarters * 900};
}

StatedZone stated_zone_parse(Text text, bool bare_hours)
{
    if (text.length && zone_word_length(text) == text.length) {
        const char *abbreviation = abbreviation_named(text);
        if (abbreviation)
            return (StatedZone){.kind = STATED_ABBREVIATION, .abbreviation = abbreviation};
        int region = region_with_word(text);
        if (region >= 0)
            return region_named(REGIONS[region].zone, REGIONS[region].summer);
        g_autofree char *name = g_strndup(text.bytes, text.length);
        return region_named(name, NULL);
    }
    Match match = match_start(text, true);
    if (match_pattern(&match, "%z") && match.at == match.end)
        return (StatedZone){.kind = STATED_OFFSET, .offset = match.written.offset_seconds};
    return bare_hours ? parse_hours(text) : (StatedZone){0};
}

/* In a name, a word that may be an everyday one counts only in capitals. */
static bool stands_for_zone(Text word)
{
    return zone_word_length(word) &&
           (!zone_word_is_ordinary(word) || g_ascii_isupper(word.bytes[word.length - 1]));
}

static StatedZone offset_in_name(const char *name)
{
    g_autoptr(GRegex) regex =
        g_regex_new("(?:(?<![a-z])(?:UTC|GMT) ?|(?<![\\d:])(?=[+-]\\d\\d:\\d\\d))"
                    "(\\+|-|−) ?(\\d\\d?)(?::?(\\d\\d))?(?!\\.?\\d)",
                    G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, name, 0, &match))
        return (StatedZone){0};
    g_auto(GStrv) groups = g_match_info_fetch_all(match);
    int64_t minutes =
        strtol(groups[2], NULL, 10) * 60 + (groups[3] ? strtol(groups[3], NULL, 10) : 0);
    /* UTC+1/UTC+2 does not say when each holds. */
    if (minutes > 14 * 60 || g_match_info_next(match, NULL))
        return (StatedZone){0};
    return (StatedZone){.kind = STATED_OFFSET,
                        .offset = (int32_t)minutes * (*groups[1] == '+' ? 60 : -60)};
}

/* The next run of letters from @at on. timeUTC and UTCTime are two each. */
static Text next_word(const char *at)
{
    while (*at && !g_ascii_isalpha(*at) && !(*at & 0x80))
        at++;
    const char *end = at + (*at != '\0');
    for (; g_ascii_isalpha(*end) || *end & 0x80; end++)
        if (g_ascii_isupper(*end) &&
            (g_ascii_islower(end[-1]) || (g_ascii_isupper(end[-1]) && g_ascii_islower(end[1]))))
            break;
    return (Text){at, end - at};
}

static StatedZone words_state(Text first, Text second)
{
    for (size_t i = 0; i < G_N_ELEMENTS(REGIONS); i++) {
        const char *winter = REGIONS[i].winter, *summer = REGIONS[i].summer;
        if ((word_is(first, winter) && word_is(second, summer)) ||
            (word_is(first, summer) && word_is(second, winter)))
            return region_named(REGIONS[i].zone, summer);
        /* These three name whole zones in the tz database, and exporters mean them so. */
        if (!second.length && word_is(first, winter) && words_have(" cet wet eet ", first))
            return region_named(REGIONS[i].zone, winter);
    }
    if (second.length)
        return (StatedZone){0};
    return stated_zone_parse(word_is(first, "zulu") ? text_of("Z") : first, false);
}

StatedZone stated_zone_in_name(const char *name)
{
    Text words[2] = {{0}};
    bool garbled = false;
    for (Text word = next_word(name); word.length; word = next_word(word.bytes + word.length)) {
        Text whole = {word.bytes, zone_word_length(text_of(word.bytes))};
        if (whole.length > word.length && word.bytes[word.length] == '/')
            return stated_zone_parse(whole, false);
        const char *after = word.bytes + word.length;
        after += strspn(after, " ._");
        bool universal = words_have(" utc gmt zulu ", word);
        if (!universal && !stands_for_zone(word))
            continue;
        /* As in GMT.04.00, where a program has dropped the sign. */
        garbled |= g_ascii_isdigit(after[*after == '+' || *after == '-']) ||
                   words_have(" plus minus offset ", next_word(after));
        if (!words[0].length)
            words[0] = word;
        else if (word.length != words[0].length ||
                 g_ascii_strncasecmp(word.bytes, words[0].bytes, word.length))
            words[1] = word;
    }
    StatedZone offset = text_has_digit(text_of(name)) ? offset_in_name(name) : (StatedZone){0};
    if (offset.kind || garbled || !words[0].length)
        return offset;
    return words_state(words[0], words[1]);
}

bool abbreviation_offset(const char *abbreviation, const Zone *timezone, int64_t near,
                         int32_t *offset)
{
    if (timezone && zone_abbreviates(timezone, abbreviation, near, offset))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(ABBREVIATIONS); i++) {
        const char *zone = ABBREVIATIONS[i].zone;
        if (!g_str_equal(ABBREVIATIONS[i].name, abbreviation))
            continue;
        *offset = ABBREVIATIONS[i].minutes * 60;
        if (!zone ||
            (timezone && (g_str_equal(zone_name(timezone), zone) ||
                          (zone_is_fixed(timezone) && zone_offset(timezone, 0) == *offset))))
            return true;
    }
    return false;
}

char *abbreviation_advice(const char *abbreviation)
{
    GString *advice = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(ABBREVIATIONS); i++)
        if (g_str_equal(ABBREVIATIONS[i].name, abbreviation))
            g_string_append_printf(advice, "%s`timezone = %s`", advice->len ? " or " : "set ",
                                   ABBREVIATIONS[i].zone);
    return g_string_free(advice, false);
}

bool stated_zone_is(const StatedZone *stated, const Zone *zone)
{
    int32_t offset = stated->offset;
    if (stated->kind == STATED_REGION &&
        (stated->region == zone ||
         (stated->abbreviation && zone_abbreviates(zone, stated->abbreviation, RECENTLY, &offset))))
        return true;
    if (stated->abbreviation ? !abbreviation_offset(stated->abbreviation, zone, RECENTLY, &offset)
                             : stated->kind != STATED_OFFSET)
        return false;
    return zone_is_fixed(zone) && zone_offset(zone, 0) == offset;
}
