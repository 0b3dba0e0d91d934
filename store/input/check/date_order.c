/* Checks that the order of day, month and year was not a guess. */
#include "store/input/typing/date_order.h"

#include "store/input/check/check.h"

/* The `time_format` that reads dates like these in @order. */
static char *format_for(unsigned traits, DateOrder order)
{
    char mark = traits & TRAIT_SLASHES ? '/' : traits & TRAIT_DOTS ? '.' : '-';
    char year = traits & TRAIT_SHORT_YEAR ? 'y' : 'Y';
    const char letters[ORDER_COUNT][3] = {{'d', 'm', year}, {'m', 'd', year}, {year, 'm', 'd'}};
    const char *clock = !(traits & TRAIT_CLOCK)   ? ""
                        : traits & TRAIT_MERIDIEM ? " %I:%M"
                                                  : " %H:%M";
    return g_strdup_printf("%%%c%c%%%c%c%%%c%s%s%s%s", letters[order][0], mark, letters[order][1],
                           mark, letters[order][2], clock, traits & TRAIT_SECONDS ? ":%S" : "",
                           traits & TRAIT_MERIDIEM ? " %p" : "",
                           traits & TRAIT_OFFSET ? " %z" : "");
}

void check_date_order(const Reading *reading, Faults *faults)
{
    const TimeEvidence *evidence = &reading->evidence->time;
    unsigned possible = order_candidates(evidence, reading->context->date_orders);
    for (DateOrder third = ORDER_COUNT; third-- > 0;) {
        DateOrder one = third == 0, other = third == 2 ? 1 : 2;
        const Example *doubt = &evidence->doubt[third];
        if (!doubt->cell || !(possible >> one & 1) || !(possible >> other & 1))
            continue;
        g_autofree char *one_format = format_for(evidence->traits, one);
        g_autofree char *other_format = format_for(evidence->traits, other);
        faults_add(faults, doubt->line, reading->layout->time_source, text_of(doubt->cell),
                   "is ambiguous: it may be %s or %s, and no row decides; set `time_format = %s` "
                   "or `time_format = %s`",
                   order_name(one), order_name(other), one_format, other_format);
        return;
    }
}
