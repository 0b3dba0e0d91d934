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
    TIME_BYTES_MAX = 120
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
    {"%d. %m. %Y", 0},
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
    {"%Y_%b", 0},
    {"%Y_Q%q", 0},
    {"Q%q_%Y", 0},
};
static const char *const JOINED_DATES[] = {"%Y %m %d", "%Y %m", NULL};

static const char *const CLOCKS[] = {"%H:%M:%S", "%H:%M", "%H.%M.%S", NULL};
static const char *const PACKED_CLOCKS[] = {"%H%M%S", "%H%M", NULL};
static const char *const JOINED_CLOCKS[] = {"%H %M %S", "%H %M", "%H", NULL};
static const char *const BEFORE_CLOCK[] = {"T", "_ at ", ", ", " ", NULL};
static const char *const FRACTIONS[] = {".%f", ",%f", NULL};
static const char *const PERIOD_MARKS[] = {" - ", " – ", "/", NULL};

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
    if (!match_pattern(match, " %z"))
        return;
    /* The offset may be followed by its zone's name, which adds nothing. */
    if (comes_next(match, "[") && match->end[-1] == ']')
        match->at = match->end;
    else
        match_pattern(match, " UTC");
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
        if (match_any(&clock, BEFORE_CLOCK) && match_clock(&clock, bare))
            *match = clock;
    }
    if (match->written.traits & TRAIT_CLOCK && !(traits & TRAIT_OFFSET))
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

/*
 * Around a clock change, periods may carry labels such as (CEST). The order of the rows says as
 * much.
 */
static void skip_season_label(Match *match)
{
    static const char *const labels[] = {" (CET)", " (CEST)", " (EET)", " (EEST)",
                                         " (WET)", " (WEST)", NULL};
    match_any(match, labels);
}

/* Whether the rest is the end of a period: a mark, then a time, a clock or an ISO duration. */
static bool ends_period(Match match, const TimeSyntax *syntax)
{
    skip_season_label(&match);
    if (comes_next(&match, "-") || !match_any(&match, PERIOD_MARKS))
        return false;
    Text rest = {match.at, match.end - match.at};
    Match end = match_start(rest, !syntax->format);
    bool timed = match_time(&end, syntax);
    skip_season_label(&end);
    if (timed && at_end(&end))
        return true;
    return (match.written.traits & TRAIT_CLOCK && text_is_clock(rest)) || comes_next(&match, "P");
}

static bool finish(const Match *match, const TimeSyntax *syntax, Written *written)
{
    *written = match->written;
    return (written->traits & TRAIT_YEAR) && (at_end(match) || ends_period(*match, syntax));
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
    if (text.length > TIME_BYTES_MAX || !match_clock(&match, false))
        return false;
    match_offset(&match, true);
    return at_end(&match) || ends_period(match, &(TimeSyntax){0});
}

/* Digits alone are a date only in years that no count or code is likely to imitate. */
static bool compact_year_is_plausible(const Written *written)
{
    bool ten_digits =
        written->digits[COMPONENT_HOUR].at == 8 && !written->digits[COMPONENT_MINUTE].width;
    int year = written->values[COMPONENT_YEAR];
    return year >= (ten_digits ? 1900 : 1600) && year < 2300;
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
    if (traits & TRAIT_DOTS && order == ORDER_MONTH_FIRST)
        return false;
    if (written_needs_order(written) && order == ORDER_MONTH_FIRST)
        date = (Date){date.year, date.day, date.month};
    if (written_needs_order(written) && order == ORDER_YEAR_FIRST) {
        if (!(traits & TRAIT_SHORT_YEAR) || written->digits[COMPONENT_DAY].width != 2)
            return false;
        date = (Date){date.day, date.month, date.year};
    }
    if (traits & TRAIT_SHORT_YEAR)
        date.year += date.year < 69 ? 2000 : 1900;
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
