/*
 * The C library's strptime() has no fractions, refuses 24:00, and does not say where each component
 * stood, which reading a million times of one shape needs.
 */
#include "store/input/syntax/time_pattern.h"

#include <glib.h>
#include <string.h>

#include "store/input/syntax/stated_zone.h"
#include "store/input/syntax/words.h"

enum {
    FRACTION_DIGITS = 9
};

Match match_start(Text text, bool strict)
{
    return (Match){text.bytes, text.bytes, text.bytes + text.length, strict,
                   .written.values = {[COMPONENT_MONTH] = 1, [COMPONENT_DAY] = 1}};
}

static bool at_digit(const Match *match)
{
    return match->at < match->end && g_ascii_isdigit(*match->at);
}

static bool take(Match *match, const char *word)
{
    size_t length = strlen(word);
    if ((size_t)(match->end - match->at) < length || g_ascii_strncasecmp(match->at, word, length))
        return false;
    match->at += length;
    return true;
}

/* Also the no-break spaces that newer systems put before AM and PM. */
static void skip_spaces(Match *match)
{
    while (take(match, " ") || take(match, "\t") || take(match, "\u00A0") || take(match, "\u202F"))
        continue;
}

static bool take_digits(Match *match, int least, int most, int *value)
{
    int width = 0;
    for (*value = 0; width < most && at_digit(match); width++)
        *value = *value * 10 + (*match->at++ - '0');
    return width >= least;
}

/* @joined says that another number follows with nothing in between. */
static bool take_component(Match *match, TimeComponent component, int least, int most, bool joined)
{
    if (!match->strict)
        skip_spaces(match);
    const char *start = match->at;
    if (match->strict && (joined || (start > match->start && g_ascii_isdigit(start[-1]))))
        least = most;
    if (!take_digits(match, least, most, &match->written.values[component]) ||
        (match->strict && !joined && at_digit(match)))
        return false;
    match->written.digits[component].at = start - match->start;
    match->written.digits[component].width = match->at - start;
    return true;
}

static bool take_fraction(Match *match)
{
    const char *start = match->at;
    int *nanos = &match->written.values[COMPONENT_FRACTION];
    if (!take_digits(match, 1, FRACTION_DIGITS, nanos))
        return false;
    match->written.digits[COMPONENT_FRACTION].at = start - match->start;
    match->written.digits[COMPONENT_FRACTION].width = match->at - start;
    *nanos *= (int)POWERS_OF_TEN[FRACTION_DIGITS - (match->at - start)];
    while (take(match, "0"))
        continue;
    return true;
}

static Text take_word(Match *match)
{
    const char *start = match->at;
    while (match->at < match->end && (g_ascii_isalpha(*match->at) || *match->at & 0x80))
        match->at++;
    return (Text){start, match->at - start};
}

/* The "th" of "15th". Always true. */
static bool skip_ordinal(Match *match)
{
    Match after = *match;
    if (match->strict &&
        (take(&after, "st") || take(&after, "nd") || take(&after, "rd") || take(&after, "th")))
        match->at = after.at;
    return true;
}

static bool take_meridiem(Match *match)
{
    bool afternoon = take(match, "pm") || take(match, "p.m.") || take(match, "p. m.");
    match->written.traits |= TRAIT_MERIDIEM | (afternoon ? TRAIT_AFTERNOON : 0);
    return afternoon || take(match, "am") || take(match, "a.m.") || take(match, "a. m.");
}

static bool take_packed_clock(Match *match)
{
    Written *written = &match->written;
    if (!take_component(match, COMPONENT_MINUTE, 1, 4, false))
        return false;
    int hour_width = MAX(written->digits[COMPONENT_MINUTE].width - 2, 0);
    written->digits[COMPONENT_HOUR].at = written->digits[COMPONENT_MINUTE].at;
    written->digits[COMPONENT_HOUR].width = hour_width;
    written->digits[COMPONENT_MINUTE].at += hour_width;
    written->digits[COMPONENT_MINUTE].width -= hour_width;
    written->values[COMPONENT_HOUR] = written->values[COMPONENT_MINUTE] / 100;
    written->values[COMPONENT_MINUTE] %= 100;
    written->traits |= TRAIT_CLOCK;
    return true;
}

static bool take_offset(Match *match)
{
    size_t word = zone_word_length((Text){match->at, match->end - match->at});
    if (word) {
        match->written.traits |= TRAIT_ZONE_WORD;
        match->written.zone_word.at = match->at - match->start;
        match->written.zone_word.width = word;
        match->at += word;
        return true;
    }
    match->written.traits |= TRAIT_OFFSET;
    if (take(match, "Z"))
        return true;
    bool named = take(match, "UTC") || take(match, "GMT");
    int sign = take(match, "+") ? 1 : take(match, "-") ? -1 : 0;
    int hours, minutes = 0, seconds = 0;
    if (!sign)
        return named;
    if (!take_digits(match, named ? 1 : 2, 2, &hours) ||
        ((take(match, ":") || at_digit(match)) && !take_digits(match, 2, 2, &minutes)) ||
        (take(match, ":") && !take_digits(match, 2, 2, &seconds)))
        return false;
    match->written.traits |= TRAIT_SIGNED;
    match->written.offset_seconds = sign * (hours * 3600 + minutes * 60 + seconds);
    return hours <= 18 && minutes < 60 && seconds < 60;
}

static bool take_date_directive(Match *match, char letter, bool joined)
{
    Written *written = &match->written;
    int quarter;
    switch (letter) {
    case 'Y':
    case 'G':
        written->traits |= TRAIT_YEAR;
        return take_component(match, COMPONENT_YEAR, 4, 4, joined);
    case 'y':
        written->traits |= TRAIT_YEAR | TRAIT_SHORT_YEAR;
        return take_component(match, COMPONENT_YEAR, 2, 2, joined);
    case 'm':
        return take_component(match, COMPONENT_MONTH, 1, 2, joined);
    case 'b':
    case 'B':
    case 'h':
        return (written->values[COMPONENT_MONTH] = month_named(take_word(match)));
    case 'q':
        if (!take_digits(match, 1, 1, &quarter))
            return false;
        written->values[COMPONENT_MONTH] = 3 * quarter - 2;
        return true;
    case 'V':
        written->traits |= TRAIT_WEEK | TRAIT_DAY;
        return take_component(match, COMPONENT_MONTH, 1, 2, joined);
    case 'u':
        return take_component(match, COMPONENT_DAY, 1, 1, joined);
    case 'd':
    case 'e':
        written->traits |= TRAIT_DAY;
        return take_component(match, COMPONENT_DAY, 1, 2, joined) && skip_ordinal(match);
    case 'j':
        written->traits |= TRAIT_YEAR_DAY | TRAIT_DAY;
        return take_component(match, COMPONENT_DAY, match->strict && match->at[-1] != ' ' ? 3 : 1,
                              3, joined);
    case 'a':
    case 'A':
        return word_is_weekday(take_word(match));
    default:
        return false;
    }
}

static bool take_directive(Match *match, char letter, bool joined)
{
    bool after_mark = match->at > match->start && match->at[-1] != ' ';
    int least = match->strict && after_mark ? 2 : 1;
    switch (letter) {
    case 'H':
    case 'I':
    case 'k':
    case 'l':
        match->written.traits |= TRAIT_CLOCK;
        return take_component(match, COMPONENT_HOUR, 1, 2, joined);
    case 'K':
        return take_packed_clock(match);
    case 'M':
        return take_component(match, COMPONENT_MINUTE, least, 2, joined);
    case 'S':
        match->written.traits |= TRAIT_SECONDS;
        return take_component(match, COMPONENT_SECOND, least, 2, joined);
    case 'f':
        return take_fraction(match);
    case 'p':
    case 'P':
        return take_meridiem(match);
    case 'z':
    case 'Z':
        return take_offset(match);
    case '%':
        return take(match, "%");
    default:
        return take_date_directive(match, letter, joined);
    }
}

static bool take_literal(Match *match, char literal)
{
    if (literal == ' ') {
        skip_spaces(match);
        return true;
    }
    if (literal == '_' && match->strict) {
        while (match->at < match->end && strchr(" -/.,_", *match->at))
            match->at++;
        return true;
    }
    if (match->at == match->end || g_ascii_tolower(*match->at) != g_ascii_tolower(literal))
        return false;
    match->at++;
    return true;
}

/* What a directive such as %T stands for. */
static const char *const SHORTHANDS[UCHAR_MAX + 1] = {
    ['F'] = "%Y-%m-%d",    ['D'] = "%m/%d/%y", ['T'] = "%H:%M:%S", ['R'] = "%H:%M",
    ['r'] = "%I:%M:%S %p", ['n'] = " ",        ['t'] = " ",
};

static bool take_pattern(Match *match, const char *pattern)
{
    for (; *pattern; pattern++) {
        if (*pattern != '%') {
            if (!take_literal(match, *pattern))
                return false;
            continue;
        }
        pattern++;
        if (!match->strict)
            pattern += strspn(pattern, "-_0EO#:"); /* flags that only matter in printing */
        const char *meaning = SHORTHANDS[(unsigned char)*pattern];
        if (!*pattern || !(meaning ? take_pattern(match, meaning)
                                   : take_directive(match, *pattern, pattern[1] == '%')))
            return false;
    }
    return true;
}

bool match_pattern(Match *match, const char *pattern)
{
    Match attempt = *match;
    if (!take_pattern(&attempt, pattern))
        return false;
    *match = attempt;
    return true;
}

bool match_any(Match *match, const char *const *patterns)
{
    for (; *patterns; patterns++) {
        if (match_pattern(match, *patterns))
            return true;
    }
    return false;
}
