#include "store/value/spans.h"

#include <inttypes.h>

/* Unsigned, as nanoseconds can lie further apart than a signed number counts. */
static uint64_t gap_between(Interval earlier, Interval later)
{
    return later.from > earlier.to ? (uint64_t)later.from - (uint64_t)earlier.to : 0;
}

static bool spans_extend(Spans *spans, Interval span)
{
    if (!spans->count || gap_between(spans->all[spans->count - 1], span) > spans->closed)
        return false;
    spans->all[spans->count - 1] = interval_join(spans->all[spans->count - 1], span);
    return true;
}

static void spans_close_narrowest(Spans *spans)
{
    size_t count = spans->count;
    spans->closed = UINT64_MAX;
    for (size_t i = 1; i < count; i++)
        spans->closed = MIN(spans->closed, gap_between(spans->all[i - 1], spans->all[i]));
    spans->count = 0;
    for (size_t i = 0; i < count; i++)
        if (!spans_extend(spans, spans->all[i]))
            spans->all[spans->count++] = spans->all[i];
}

void spans_add(Spans *spans, Interval span)
{
    if (spans_extend(spans, span))
        return;
    if (spans->count == SPANS_MAX)
        spans_close_narrowest(spans);
    if (!spans_extend(spans, span))
        spans->all[spans->count++] = span;
}

bool spans_overlap(const Spans *spans, Interval interval)
{
    for (size_t i = 0; i < spans->count; i++)
        if (interval_overlaps(spans->all[i], interval))
            return true;
    return false;
}

Interval spans_extent(const Spans *spans)
{
    return spans->count ? interval_join(spans->all[0], spans->all[spans->count - 1])
                        : INTERVAL_NONE;
}

char *spans_print(const Spans *spans)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < spans->count; i++)
        g_string_append_printf(text, "%s%" PRId64 " %" PRId64, i ? " " : "", spans->all[i].from,
                               spans->all[i].to);
    return g_string_free(text, false);
}

Spans spans_parse(const char *text)
{
    Spans spans = {0};
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    for (char **word = words; word[0] && word[1]; word += 2)
        spans_add(&spans, (Interval){g_ascii_strtoll(word[0], NULL, 10),
                                     g_ascii_strtoll(word[1], NULL, 10)});
    return spans;
}

void spans_join(Spans *spans, const Spans *other)
{
    if (!other->count)
        return;
    const Spans own = *spans;
    *spans = (Spans){.closed = own.closed};
    for (size_t a = 0, b = 0; a < own.count || b < other->count;) {
        bool own_first =
            b == other->count || (a < own.count && own.all[a].from <= other->all[b].from);
        spans_add(spans, own_first ? own.all[a++] : other->all[b++]);
    }
}
