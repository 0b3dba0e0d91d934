/*
 * The memory is a list of words such as dmy:137, each an order and the traits that it came with. A
 * word ends in ? if its file told day from month, but might as well have had the year first.
 */
#include "store/input/typing/date_order.h"

static const char *const ORDER_CODES[ORDER_COUNT] = {"dmy:", "mdy:", "ymd:"};

enum {
    PADDING = TRAIT_PADDED | TRAIT_UNPADDED,
    REMEMBERED = (TRAIT_UNPADDED << 1) - 1
};

const char *order_name(DateOrder order)
{
    static const char *const names[ORDER_COUNT] = {"day first", "month first", "year first"};
    return names[order];
}

/* Positive if the last numbers of the dates vary more than the first, and negative if less. */
static int last_variety(const TimeEvidence *evidence)
{
    return __builtin_popcountll(evidence->last_numbers) -
           __builtin_popcountll(evidence->first_numbers);
}

/* Whether the last number behaves like a day, or the first like a year. */
static bool points_to_year_first(const TimeEvidence *evidence)
{
    unsigned steps = evidence->steps;
    /* The years of a monthly file vary more than its days too, but they wait for the months. */
    bool last_waits = steps & STEP_LAST_TURNS && !(steps & STEP_LAST_ALONE);
    return (last_variety(evidence) > 0 && !last_waits) ||
           (steps & STEP_FIRST_TURNS && !(steps & STEP_FIRST_ALONE));
}

/* Whether the first number behaves like a day, or the last like a year. */
static bool points_to_year_last(const TimeEvidence *evidence)
{
    /* 10.01.01 and 11.01.01 are as likely two New Year's Days. */
    bool year_ends = evidence->last_numbers == 1U << 1 || evidence->last_numbers == 1U << 31;
    return (last_variety(evidence) < 0 && !year_ends) || evidence->steps & STEP_LAST_TURNS;
}

static bool remembers(const ReadContext *context, DateOrder order)
{
    return strstr(context->date_orders ?: "", ORDER_CODES[order]);
}

static bool year_first_is_likely(const TimeEvidence *evidence, const ReadContext *context)
{
    return points_to_year_first(evidence) || evidence->traits & TRAIT_DASHES ||
           remembers(context, ORDER_YEAR_FIRST);
}

/*
 * Returns a bit for each order, as do the next two. Nearly any date with a short year is also one
 * backwards. That is never the last resort, or one mistyped 30-02-24 would turn the column around.
 */
static unsigned possible_orders(const TimeEvidence *evidence, const ReadContext *context)
{
    unsigned orders = 0;
    for (DateOrder order = 0; order < ORDER_COUNT; order++)
        orders |= !evidence->ruled_out_at[order] << order;
    unsigned others = orders & ~(1U << ORDER_YEAR_FIRST);
    bool is_rival = year_first_is_likely(evidence, context) || !points_to_year_last(evidence);
    return points_to_year_first(evidence) || (others && is_rival) ? orders : others;
}

static bool is_single(unsigned orders)
{
    return orders && !(orders & (orders - 1));
}

/* The one of @possible in which the rows go on regularly, or 0. */
static unsigned regular_order(const TimeEvidence *evidence, unsigned possible)
{
    unsigned seamless = possible & evidence->seamless, even = possible & ~evidence->uneven;
    return is_single(seamless) ? seamless : is_single(even) ? even & evidence->steady : 0;
}

static unsigned remembered_orders(const char *date_orders, unsigned traits, bool only_certain)
{
    g_auto(GStrv) words = g_strsplit(date_orders ?: "", " ", -1);
    unsigned orders = 0;
    for (GStrv word = words; *word; word++) {
        for (DateOrder order = 0; order < ORDER_COUNT; order++) {
            if (!g_str_has_prefix(*word, ORDER_CODES[order]) ||
                (only_certain && g_str_has_suffix(*word, "?")))
                continue;
            unsigned earlier = strtoul(*word + strlen(ORDER_CODES[order]), NULL, 10);
            /* 12/11/2024 does not show whether its producer pads. */
            bool both_show = earlier & PADDING && traits & PADDING;
            unsigned compared = both_show ? REMEMBERED : REMEMBERED & ~PADDING;
            orders |= !((earlier ^ traits) & compared) << order;
        }
    }
    return orders;
}

unsigned order_candidates(const TimeEvidence *evidence, const Layout *layout,
                          const ReadContext *context)
{
    unsigned possible = possible_orders(evidence, context);
    unsigned regular = regular_order(evidence, possible);
    bool only_certain = possible >> ORDER_YEAR_FIRST && year_first_is_likely(evidence, context);
    unsigned remembered =
        possible & remembered_orders(context->date_orders, evidence->traits, only_certain);
    if (regular || is_single(remembered))
        return regular | (is_single(remembered) ? remembered : 0);

    /*
     * Dots with the month first are rare, and unheard of between semicolons. A dataset of release
     * 0.1.0 took them day first without remembering it.
     */
    bool day_is_usual = evidence->traits & TRAIT_DOTS && possible >> ORDER_DAY_FIRST & 1 &&
                        (layout->dialect.separator == ';' || context->known) &&
                        !remembers(context, ORDER_MONTH_FIRST);
    return day_is_usual ? possible & ~(1U << ORDER_MONTH_FIRST) : possible;
}

DateOrder order_decide(const TimeEvidence *evidence, const Layout *layout,
                       const ReadContext *context)
{
    unsigned candidates = order_candidates(evidence, layout, context);
    if (candidates)
        return __builtin_ctz(candidates);
    /* The rows contradict each other. Those that break the first pattern are the ones named. */
    DateOrder longest = 0;
    for (DateOrder order = 1; order < ORDER_COUNT; order++)
        longest = evidence->ruled_out_at[order] > evidence->ruled_out_at[longest] ? order : longest;
    return longest;
}

char *order_word(const TimeEvidence *evidence, const Layout *layout, const ReadContext *context)
{
    /* No file has these traits, so they settle nothing, and only warn of a rare order. */
    const char *format = layout->time.syntax.format ?: "";
    if (g_str_has_prefix(format, "%y") || g_str_has_prefix(format, "%m."))
        return g_strconcat(ORDER_CODES[format[1] == 'y' ? ORDER_YEAR_FIRST : ORDER_MONTH_FIRST],
                           "0", NULL);
    unsigned candidates = order_candidates(evidence, layout, context);
    if (!evidence->traits || !is_single(candidates))
        return NULL;
    DateOrder order = __builtin_ctz(candidates);
    bool is_assumed = order != ORDER_YEAR_FIRST && !evidence->ruled_out_at[ORDER_YEAR_FIRST] &&
                      last_variety(evidence) >= 0;
    return g_strdup_printf("%s%u%s", ORDER_CODES[order], evidence->traits & REMEMBERED,
                           is_assumed ? "?" : "");
}
