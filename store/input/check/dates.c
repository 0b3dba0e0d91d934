/* Checks that no part of a date was a guess: its order, its century or its calendar. */
#include "store/input/check/check.h"
#include "store/input/syntax/words.h"
#include "store/input/typing/date_order.h"

/* The `time_format` that reads dates like @cell in @order, with any clock after them. */
static char *format_for(unsigned traits, const char *cell, DateOrder order)
{
    char mark = traits & TRAIT_SLASHES ? '/' : traits & TRAIT_DOTS ? '.' : '-';
    char year = traits & TRAIT_SHORT_YEAR ? 'y' : 'Y';
    const char letters[ORDER_COUNT][3] = {{'d', 'm', year}, {'m', 'd', year}, {year, 'm', 'd'}};
    const char *after_weekday = cell;
    while (g_ascii_isalpha(*after_weekday))
        after_weekday++;
    int between = (int)strcspn(after_weekday, "0123456789");
    return g_strdup_printf("%s%.*s%%%c%c%%%c%c%%%c", after_weekday > cell ? "%a" : "", between,
                           after_weekday, letters[order][0], mark, letters[order][1], mark,
                           letters[order][2]);
}

/* False if the order is settled. */
static bool refuse_order(const Reading *reading, Faults *faults)
{
    const TimeEvidence *evidence = &reading->evidence->time;
    unsigned possible = order_candidates(evidence, reading->layout, reading->context);
    const Example *doubt = NULL;
    for (DateOrder third = 0; third < ORDER_COUNT; third++)
        if (evidence->doubt[third].cell && (possible | 1U << third) == (1U << ORDER_COUNT) - 1)
            doubt = &evidence->doubt[third];
    if (!doubt)
        return false;

    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) settings = g_string_new(NULL);
    for (DateOrder order = 0; order < ORDER_COUNT; order++) {
        if (!(possible >> order & 1))
            continue;
        const char *joint = names->len ? " or " : "";
        g_autofree char *format = format_for(evidence->traits, doubt->cell, order);
        g_string_append_printf(names, "%s%s", joint, order_name(order));
        g_string_append_printf(settings, "%s`time_format = %s`", joint, format);
    }
    faults_add(faults, doubt->line, reading->layout->time_source, text_of(doubt->cell),
               "is ambiguous: it may be %s, and no row decides; set %s", names->str, settings->str);
    return true;
}

/* Dec-21 is a month, unless it is the 21st of December with its year left out. */
static bool refuse_month(const Reading *reading, Faults *faults)
{
    const TimeEvidence *evidence = &reading->evidence->time;
    const Example *doubt = &evidence->month_and_number;
    if (!doubt->cell ||
        name_has_word(reading->layout->time_source, " month monat mois mes mese maand "))
        return false;
    const ShortYears *numbers = &evidence->short_years[0];
    bool no_day = numbers->bits[0] & 1 || numbers->bits[0] >> 32 || numbers->bits[1];
    bool monthly = evidence->steps & (STEP_MIDDLE_ALONE | STEP_LAST_TURNS);
    int stored[2];
    if (no_day || (!(evidence->steps & STEP_LAST_ALONE) &&
                   (monthly || stored_years(reading->context, stored))))
        return false;
    size_t digits = strcspn(doubt->cell, "0123456789"), mark = digits;
    while (mark && strchr(" -/.,_", doubt->cell[mark - 1]))
        mark--;
    faults_add(faults, doubt->line, reading->layout->time_source, text_of(doubt->cell),
               "is ambiguous: its number may be the year or the day, and no row decides; if it is "
               "the year, set `time_format = %%b%.*s%%y`",
               (int)(digits - mark), doubt->cell + mark);
    return true;
}

static void check_years(const Reading *reading, Faults *faults)
{
    const TimeEvidence *evidence = &reading->evidence->time;
    const char *column = reading->layout->time_source;
    int earliest = reading->rules->time.century.earliest;
    if (earliest >= 0)
        faults_add(faults, evidence->short_year.line, column, text_of(evidence->short_year.cell),
                   "is ambiguous: the years may start in %d or in %d, and no row decides; set "
                   "`years = %d..%d` or `years = %d..%d`",
                   1900 + earliest, 2000 + earliest, 1900 + earliest, 1999 + earliest,
                   2000 + earliest, 2099 + earliest);
}

void check_dates(const Reading *reading, Faults *faults)
{
    if (!refuse_order(reading, faults) && !refuse_month(reading, faults))
        check_years(reading, faults);
}
