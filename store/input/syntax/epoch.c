/* Times that are written as a count since 1970, read by integers so that no digit is rounded. */
#include <glib.h>

#include "store/input/syntax/time_syntax.h"
#include "store/value/time.h"

/* In seconds. The span is too narrow for one count to fall within it in two units. */
static const int64_t PLAUSIBLE_FROM = 100000000, PLAUSIBLE_TO = 4133980800;

const char *epoch_unit_name(int64_t per_second)
{
    return per_second == 1         ? "epoch_s"
           : per_second == 1000    ? "epoch_ms"
           : per_second == 1000000 ? "epoch_us"
                                   : "epoch_ns";
}

int64_t epoch_guess_unit(Text text)
{
    TimeSyntax syntax = {.epoch_guessed = true};
    int64_t seconds;
    int32_t nanos;
    for (int digits = 0; digits <= 9; digits += 3) {
        syntax.epoch_per_second = POWERS_OF_TEN[digits];
        if (epoch_parse(&syntax, text, &seconds, &nanos))
            return syntax.epoch_per_second;
    }
    return 0;
}

bool epoch_parse(const TimeSyntax *syntax, Text text, int64_t *seconds, int32_t *nanos)
{
    const char *at = text.bytes, *end = at + text.length;
    bool negative = at < end && *at == '-';
    const char *first = at += negative;
    uint64_t count = 0;
    for (; at < end && g_ascii_isdigit(*at); at++)
        count = count * 10 + (*at - '0');
    if (at == first || at - first > 19 || count > INT64_MAX)
        return false;

    int64_t step = NANOS_PER_SECOND / syntax->epoch_per_second;
    *seconds = (int64_t)count / syntax->epoch_per_second;
    int64_t fraction = (int64_t)count % syntax->epoch_per_second * step;
    if (at < end && (*at == '.' || *at == ',')) {
        for (at++; at < end && g_ascii_isdigit(*at) && (step > 1 || *at == '0'); at++)
            fraction += (*at - '0') * (step /= 10);
    }
    if (negative) {
        *seconds = -*seconds - (fraction > 0);
        fraction = (NANOS_PER_SECOND - fraction) % NANOS_PER_SECOND;
    }
    *nanos = (int32_t)fraction;
    return at == end &&
           (!syntax->epoch_guessed || (*seconds >= PLAUSIBLE_FROM && *seconds < PLAUSIBLE_TO));
}
