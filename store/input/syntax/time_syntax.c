/*
 * A time is a date from one table, then perhaps a clock from another, an offset and a period's end.
 */
#include "store/input/syntax/time_syntax.h"

#include <glib.h>
#include <string.h>

#include "store/input/syntax/words.h"
#include "store/value/number.h"
#include "store/value/time.h"

enum {
    TIME_BYTES_MAX = 120,
    ZONE_TRAITS = TRAIT_OFFSET | TRAIT_ZONE_WORD,
};

typedef struct {
    const char *pattern;
    unsigned traits;
} DateSpelling;

/* Of two that start alike, the longer comes first. */
static const DateSpelling DATES[] = {
    {"%Y-%m-%d", 0},
    {"%Y/%m/%d", 0},
    {"%Y.%m.%d", 0},
    {"%d. %m. %Y", TRAIT_DOTS},
    {"%d.%m.%y", TRAIT_DOTS},
    {"%d/%m/%Y", TRAIT_SLASHES},
    {"%d/%m/%y", TRAIT_SLASHES},
    {"%d-%m-%Y", TRAIT_DASHES},
    {"%d-%m-%y", TRAIT_DASHES},
    {"%Y%m%d%H%M%S", TRAIT_COMPACT},
    {"%Y%m%d%H%M", TRAIT_COMPACT},
    {"%Y%m%d%H", TRAIT_COMPACT},
    {"%Y%m%d", TRAIT_COMPACT},
    {"%d_%b_%Y", 0},
    {"%d_%b_%y", 0},
    {"%b %d %T %Y", 0},
    {"%b %d %T %z %Y", 0},
    {"%b_%d_%Y", 0},
    {"%b_%d_%y", 0},
    {"%Y_%b_%d", 0},
    {"%Y年%m月%d日", 0},
    {"%Y-W%V-%u", 0},
    {"%YW%V%u", 0},
    {"%Y-W%V", 0},
    {"%YW%V", 0},
    {"%Y-%j", 0},
    {"%Y-%m", 0},
    {"%Y/%m", 0},
    {"%YM%m", 0},
    {"%m/%Y", 0},
    {"%m-%Y", 0},
    {"%b_%Y", 0},
    {"%b_%y", TRAIT_MONTH_AND_NUMBER},
    {"%Y_%b", 0},
    {"%Y_Q%q", 0},
    {"Q%q_%Y", 0},
};
static const char *const JOINED_DATES[] = {"%Y %m %d", "%Y %m", "%Y M%m", NULL};

static const char *const CLOCKS[] = {"%H:%M:%S", "%H:%M", "%H.%M.%S", NULL};
static const char *const PACKED_CLOCKS[] = {"%H%M%S", "%H%M", NULL};
static const char *const JOINED_CLOCKS[] = {"%H %M %S", "%H %M", "%H", NULL};
static const char *const BEFORE_CLOCK[] = {"T", "_ at ", " @ ", ", ", ":", " ", NULL};
static const char *const FRACTIONS[] = {".%f", ",%f", NULL};
static const char *const WHOLE_HOURS[] = {".0", ",0", NULL}, *const HALF_HOURS[] = {".5", ",5",
                                                                                    NULL};
static const char *const PERIOD_MARKS[] = {" - ", " – ", "/", " as of ", NULL};

static bool at_end(const Match *match)
{
    return match->at == match->end;
}

static bool comes_next(const Match *match, const char *text)
{
    size_t length = strlen(text);
    return (size_t)(match->end - match->at) >= length && !memcmp(match->at, text, length);
}

static bool match_date(Match *match, const TimeSyntax *syntax)
{
    if (syntax->year_day)
        return match_pattern(match, "%Y %j");
    if (syntax->joined && match_any(match, JOINED_DATES))
        return true;
    match_pattern(match, "%a_");
    for (size_t i = 0; i < G_N_ELEMENTS(DATES); i++) {
        if (match_pattern(match, DATES[i].pattern)) {
            match->written.traits |= DATES[i].traits;
            return true;
        }
    }
    return (syntax->bare_month && match_pattern(match, "%Y%m")) ||
           (syntax->bare_year && match_pattern(match, "%Y"));
}

/* @bare allows the forms without colons, which alone would be mere numbers. */
static bool match_clock(Match *match, bool bare)
{
    if (!match_any(match, CLOCKS) && !match_pattern(match, "%I %p") &&
        !(bare && (match_any(match, PACKED_CLOCKS) || match_any(match, JOINED_CLOCKS))))
        return false;
    if (match->written.traits & TRAIT_SECONDS)
        match_any(match, FRACTIONS);
    match_pattern(match, " %p");
    return true;
}

/* Outside ISO, 10:00-11:00 is as likely a period as an offset, so it is neither. */
static void match_offset(Match *match, bool iso)
{
    if (comes_next(match, "-") && !iso && !(match->written.traits & TRAIT_SECONDS))
        return;
    if (!match_pattern(match, " %z") && !match_pattern(match, " (%z)"))
        return;
    /* The offset may be followed by its zone's name, which adds nothing. */
    Match named = *match;
    if ((comes_next(match, "[") && match->end[-1] == ']') ||
        (comes_next(match, " (") &&
         memchr(match->at, ')', match->end - match->at) == match->end - 1))
        match->at = match->end;
    else if (match_pattern(&named, " %z") && g_ascii_isalpha(named.at[-1]))
        match->at = named.at;
}

static bool match_clock_after_date(Match *match, const TimeSyntax *syntax, bool bare)
{
    if (syntax->packed_clock)
        return match_pattern(match, "%K");
    if (!match_clock(match, bare))
        return false;
    /* Flux towers count half hours so. */
    if (syntax->year_day && !match->written.digits[COMPONENT_MINUTE].width &&
        !match_any(match, WHOLE_HOURS) && match_any(match, HALF_HOURS))
        match->written.values[COMPONENT_MINUTE] = 30;
    return true;
}

/* Whatever may follow a date. */
static void match_after_date(Match *match, const TimeSyntax *syntax)
{
    unsigned traits = match->written.traits;
    if ((traits & TRAIT_DAY) && !(traits & TRAIT_CLOCK)) {
        Match clock = *match;
        bool bare = syntax->joined || comes_next(match, "T") || (traits & TRAIT_COMPACT);
        clock.strict = true;
        clock.at += comes_next(match, "_");
        if (match_any(&clock, BEFORE_CLOCK) && match_clock_after_date(&clock, syntax, bare))
            *match = clock;
    }
    if (syntax->joined && match->written.traits & TRAIT_CLOCK) {
        match_pattern(match, " %p");
        match->written.traits |= TRAIT_LOOSE_MERIDIEM;
    }
    if (match->written.traits & TRAIT_CLOCK && !(traits & ZONE_TRAITS))
        match_offset(match, match->written.digits[COMPONENT_YEAR].at == 0 && !syntax->joined);
}

/* A format may describe only the date, to settle its order. */
static bool match_time(Match *match, const TimeSyntax *syntax)
{
    if (match->strict ? !match_date(match, syntax) : !match_pattern(match, syntax->format))
        return false;
    match_after_date(match, syntax);
    return true;
}

static bool match_lone_clock(Match *match)
{
    if (!match_clock(match, false))
        return false;
    match_offset(match, true);
    return true;
}

/* Whether the rest is the end of a period: a mark, then a time, a clock or an ISO duration. */
static bool ends_period(Match *match, const TimeSyntax *syntax)
{
    if (comes_next(match, "-") || !match_any(match, PERIOD_MARKS))
        return false;
    Text rest = {match->at, match->end - match->at};
    Match end = match_start(rest, !syntax->format);
    if (!match_time(&end, syntax) || !at_end(&end)) {
        end = match_start(rest, true);
        if (!(match->written.traits & TRAIT_CLOCK) || !match_lone_clock(&end) || !at_end(&end))
            return comes_next(match, "P");
    }
    /* 10:00 - 11:00 CET is in that zone. In brackets, it labels only the end, at a clock change. */
    Written *written = &match->written;
    if (end.written.traits & TRAIT_ZONE_WORD && !(written->traits & ZONE_TRAITS) &&
        end.end[-1] != ')') {
        written->traits |= TRAIT_ZONE_WORD;
        written->zone_word = end.written.zone_word;
        written->zone_word.at += end.start - match->start;
    }
    return true;
}

static bool finish(Match *match, const TimeSyntax *syntax, Written *written)
{
    bool whole =
        (match->written.traits & TRAIT_YEAR) && (at_end(match) || ends_period(match, syntax));
    *written = match->written;
    return whole;
}

bool time_syntax_parse(const TimeSyntax *syntax, Text text, Written *written)
{
    if (text.length > TIME_BYTES_MAX)
        return false;
    if (syntax->format) {
        Match match = match_start(text, false);
        if (match_time(&match, syntax) && finish(&match, syntax, written))
            return true;
    }
    Match match = match_start(text, true);
    Match iso = match;
    if (syntax->format && !(syntax->typed && match_pattern(&iso, "%F")))
        return false;
    return match_time(&match, syntax) && finish(&match, syntax, written);
}

bool time_syntax_fits(const TimeSyntax *syntax, Text text)
{
    int64_t days, epoch_seconds;
    int32_t nanos;
    int seconds;
    Written written;
    if (syntax->epoch_per_second && epoch_parse(syntax, text, &epoch_seconds, &nanos))
        return true;
    if (!text_has_digit(text) || (syntax->epoch_per_second && !syntax->typed))
        return false;
    if (syntax->format || !number_is_valid(cell_of_text(text.bytes, text.length)))
        return time_syntax_parse(syntax, text, &written);
    return text.length >= 4 && !memchr(text.bytes, '.', text.length) &&
           time_syntax_parse(syntax, text, &written) &&
           written_days(&written, ORDER_DAY_FIRST, &days) && written_seconds(&written, &seconds);
}

bool text_is_clock(Text text)
{
    Match match = match_start(text, true);
    return text.length <= TIME_BYTES_MAX && match_lone_clock(&match) &&
           (at_end(&match) || ends_period(&match, &(TimeSyntax){0}));
}

/* Digits alone are a date only in years that no count or code is likely to imitate. */
static bool compact_year_is_plausible(const Written *written)
{
    bool ten_digits =
        written->digits[COMPONENT_HOUR].at == 8 && !written->digits[COMPONENT_MINUTE].width;
    int year = written->values[COMPONENT_YEAR];
    return (year >= (ten_digits ? 1900 : 1600) && year < 2300) || (year >= 2500 && year < 2600);
}

static bool week_days(Date date, int64_t *days)
{
    int64_t fourth = date_to_days((Date){date.year, 1, 4});
    int64_t first_monday = floor_divide(fourth + 3, 7) * 7 - 3;
    int64_t monday = first_monday + 7 * (date.month - 1);
    *days = monday + date.day - 1;
    return date.day >= 1 && date.day <= 7 && date_from_days(monday + 3).year == date.year;
}

bool written_days(const Written *written, DateOrder order, int64_t *days)
{
    const int *values = written->values;
    unsigned traits = written->traits;
    Date date = {values[COMPONENT_YEAR], values[COMPONENT_MONTH], values[COMPONENT_DAY]};
    if (written_needs_order(written) && order == ORDER_MONTH_FIRST)
        date = (Date){date.year, date.day, date.month};
    if (written_needs_order(written) && order == ORDER_YEAR_FIRST) {
        if (!(traits & TRAIT_SHORT_YEAR) || written->digits[COMPONENT_DAY].width != 2)
            return false;
        date = (Date){date.day, date.month, date.year};
    }
    if (traits & TRAIT_SHORT_YEAR) {
        int first = written->first_year ?: USUAL_FIRST_YEAR;
        date.year = first + (date.year + 100 - first % 100) % 100;
    }
    /* Files mix the two eras, where a spreadsheet has converted some of the rows. */
    if (traits & TRAIT_BUDDHIST && date.year >= 1800 + BUDDHIST_ERA)
        date.year -= BUDDHIST_ERA;
    if (date.year < 1 || (traits & TRAIT_COMPACT && !compact_year_is_plausible(written)))
        return false;
    if (traits & TRAIT_WEEK)
        return week_days(date, days);
    if (traits & TRAIT_YEAR_DAY) {
        *days = date_to_days((Date){date.year, 1, 1}) + date.day - 1;
        return date_from_days(*days).year == date.year;
    }
    if (!date_is_valid(date))
        return false;
    *days = date_to_days(date);
    return true;
}

void time_syntax_set_format(TimeSyntax *syntax, const char *time_format)
{
    for (int digits = 0; time_format && digits <= 9; digits += 3) {
        if (g_str_equal(time_format, epoch_unit_name(POWERS_OF_TEN[digits])) ||
            g_str_equal(time_format, "%s")) {
            syntax->epoch_per_second = POWERS_OF_TEN[digits];
            return;
        }
    }
    syntax->format = time_format;
}
