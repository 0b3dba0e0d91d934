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

/*
 * Returns a bit for each order, as does the next. Nearly any date with a short year is also one
 * backwards. Unless the rows point to that, it is a rival only between dashes or in a dataset that
 * has had it, and never the last resort, or one mistyped 30-02-24 would turn the column around.
 */
static unsigned possible_orders(const TimeEvidence *evidence, const char *date_orders)
{
    unsigned orders = 0;
    for (DateOrder order = 0; order < ORDER_COUNT; order++)
        orders |= !evidence->ruled_out_at[order] << order;
    unsigned others = orders & ~(1U << ORDER_YEAR_FIRST);
    bool is_usual =
        evidence->traits & TRAIT_DASHES || strstr(date_orders ?: "", ORDER_CODES[ORDER_YEAR_FIRST]);
    return points_to_year_first(evidence) || (others && is_usual) ? orders : others;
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

static bool is_single(unsigned orders)
{
    return orders && !(orders & (orders - 1));
}

unsigned order_candidates(const TimeEvidence *evidence, const char *date_orders)
{
    unsigned possible = possible_orders(evidence, date_orders);
    unsigned remembered =
        possible & remembered_orders(date_orders, evidence->traits, possible >> ORDER_YEAR_FIRST);
    return is_single(remembered) ? remembered : possible;
}

DateOrder order_decide(const TimeEvidence *evidence, const char *date_orders)
{
    unsigned candidates = order_candidates(evidence, date_orders);
    if (candidates)
        return __builtin_ctz(candidates);
    /* The rows contradict each other. Those that break the first pattern are the ones named. */
    DateOrder longest = 0;
    for (DateOrder order = 1; order < ORDER_COUNT; order++)
        longest = evidence->ruled_out_at[order] > evidence->ruled_out_at[longest] ? order : longest;
    return longest;
}

/* NULL if the file has shown nothing. */
static char *word_for(const TimeEvidence *evidence, const char *time_format,
                      const char *date_orders)
{
    /* No file has these traits, so this settles nothing, and only warns of a year in front. */
    if (time_format && g_str_has_prefix(time_format, "%y"))
        return g_strconcat(ORDER_CODES[ORDER_YEAR_FIRST], "0", NULL);
    unsigned possible = possible_orders(evidence, date_orders);
    if (!is_single(possible))
        return NULL;
    DateOrder order = __builtin_ctz(possible);
    bool is_assumed = order != ORDER_YEAR_FIRST && !evidence->ruled_out_at[ORDER_YEAR_FIRST] &&
                      last_variety(evidence) >= 0;
    return g_strdup_printf("%s%u%s", ORDER_CODES[order], evidence->traits & REMEMBERED,
                           is_assumed ? "?" : "");
}

char *order_remember(const TimeEvidence *evidence, const char *time_format, const char *date_orders)
{
    g_autofree char *word = word_for(evidence, time_format, date_orders);
    g_auto(GStrv) words = g_strsplit(date_orders ?: "", " ", -1);
    if (!word || g_strv_contains((const char *const *)words, word))
        return NULL;
    return *words ? g_strjoin(" ", date_orders, word, NULL) : g_steal_pointer(&word);
}
