/* A time, a zone, an interval or a period; after a line end, the `time_format` to read it by. */
#include "store/input/syntax/stated_zone.h"
#include "store/input/syntax/time_syntax.h"
#include "store/value/stamp.h"
#include "tests/fuzz/support.h"

static void syntax_try(const char *time_format, Text text)
{
    TimeSyntax syntax = {.joined = text.length % 2, .bare_year = true, .bare_month = true};
    time_syntax_set_format(&syntax, time_format);
    int64_t count;
    int seconds;
    Written written;
    if (syntax.epoch_per_second) {
        epoch_parse(&syntax, text, &count, &seconds);
    } else if (time_syntax_parse(&syntax, text, &written)) {
        written_seconds(&written, &seconds);
        for (DateOrder order = 0; order < ORDER_COUNT; order++)
            written_days(&written, order, &count);
    }
    text_is_clock(text);
    epoch_guess_unit(text);
}

/* What is printed reads back as the same time. */
static void stamp_try(Text text)
{
    const TimeFormat format = {.precision = PRECISION_MICROS};
    Stamp stamp, again;
    int64_t time;
    if (!stamp_parse_iso(text.bytes, text.length, &stamp) ||
        !time_from_seconds(&format, stamp.wall_seconds, stamp.nanos, &time))
        return;
    g_autofree char *printed = time_dup(&format, time);
    g_assert(stamp_parse_iso(printed, strlen(printed), &again));
    g_assert(again.wall_seconds == stamp.wall_seconds && again.nanos == stamp.nanos);
}

static void interval_try(const char *text, const char *grid)
{
    g_autoptr(Settings) settings = settings_new();
    settings_set(settings, "timezone", "Europe/Berlin", NULL);
    const TimeFormat format = {PRECISION_SECONDS, strlen(text) % 2, true, settings->timezone};
    Interval interval;
    Period period;
    if (interval_parse(text, &format, &interval, NULL) && grid && period_parse(grid, &period, NULL))
        interval_check_grid(interval, period, &format, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autofree char *input = g_strndup((const char *)bytes, size);
    g_auto(GStrv) lines = g_strsplit(input, "\n", 2);
    if (!lines[0] || !*lines[0])
        return 0;
    g_autoptr(Settings) settings = settings_new();
    settings_set(settings, "time_format", lines[1], NULL);
    Text text = {lines[0], strlen(lines[0])};
    syntax_try(settings->time_format, text);
    stamp_try(text);
    stated_zone_parse(text, true);
    if (g_utf8_validate(lines[0], -1, NULL))
        stated_zone_in_name(lines[0]);
    interval_try(lines[0], lines[1]);
    return 0;
}
