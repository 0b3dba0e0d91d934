#include "store/input/typing/time_evidence.h"

enum {
    TURN_MONTHS = 6,      /* from a year's second half back to its first */
    SEAM_SECONDS = 3600,  /* rows this close run on, whatever their usual step */
    MONTH_STEP = 1 << 24, /* sets steps of whole months apart from those of days */
};

void time_evidence_clear(TimeEvidence *evidence)
{
    for (DateOrder order = 0; order < ORDER_COUNT; order++)
        g_free(evidence->doubt[order].cell);
    g_free(evidence->short_year.cell);
    g_free(evidence->month_and_number.cell);
    g_clear_pointer(&evidence->days, g_array_unref);
    *evidence = (TimeEvidence){0};
}

static void move_zones(TimeEvidence *evidence, TimeEvidence *later)
{
    evidence->offsets |= later->offsets;
    evidence->nonzero_offsets |= later->nonzero_offsets;
    evidence->written_zero |= later->written_zero;
    evidence->region = evidence->region ?: later->region;
    evidence->other_zones |=
        later->other_zones || (later->region && later->region != evidence->region);
    if (!later->days)
        return;
    if (evidence->days_reading != later->days_reading)
        g_clear_pointer(&evidence->days, g_array_unref);
    evidence->days_reading = later->days_reading;
    for (size_t i = 0; i < later->days->len; i++)
        offset_days_add(&evidence->days, g_array_index(later->days, OffsetRun, i));
    g_array_unref(later->days);
}

void time_evidence_move(TimeEvidence *evidence, TimeEvidence *later)
{
    evidence->precision = MAX(evidence->precision, later->precision);
    move_zones(evidence, later);
    evidence->traits |= later->traits;
    evidence->first_numbers |= later->first_numbers;
    evidence->last_numbers |= later->last_numbers;
    evidence->steps |= later->steps;
    evidence->seamless |= later->seamless;
    evidence->steady |= later->steady;
    evidence->uneven |= later->uneven;
    for (DateOrder order = 0; order < ORDER_COUNT; order++) {
        if (!evidence->ruled_out_at[order])
            evidence->ruled_out_at[order] = later->ruled_out_at[order];
        example_move(&evidence->doubt[order], &later->doubt[order]);
    }
    for (size_t i = 0; i < 4; i++)
        evidence->short_years[i / 2].bits[i % 2] |= later->short_years[i / 2].bits[i % 2];
    example_move(&evidence->short_year, &later->short_year);
    example_move(&evidence->month_and_number, &later->month_and_number);
    *later = (TimeEvidence){0};
}

static unsigned padding_traits(const Written *written, TimeComponent component)
{
    return written->values[component] >= 10        ? 0
           : written->digits[component].width == 1 ? TRAIT_UNPADDED
                                                   : TRAIT_PADDED;
}

static bool dates_equal(Date a, Date b)
{
    return a.day == b.day && a.month == b.month && a.year == b.year;
}

/* Equal for the steps of a regular series: of days, working days, months or months' ends. */
static int64_t step_between(int64_t from, int64_t to)
{
    const int64_t friday = 1;
    if (ABS(to - from) == 3 && (MIN(from, to) - friday) % 7 == 0)
        return (to - from) / 3;
    if (ABS(to - from) < 28)
        return to - from;
    Date one = date_from_days(from), other = date_from_days(to);
    bool ends = date_from_days(from + 1).day == 1 && date_from_days(to + 1).day == 1;
    int64_t months = 12 * (other.year - one.year) + other.month - one.month;
    return one.day == other.day || ends ? months * MONTH_STEP : to - from;
}

static void weigh_step(TimeEvidence *evidence, DateTrail *trail, const Written *written,
                       DateOrder order, int64_t day)
{
    int64_t before = trail->days[order], step = step_between(before, day);
    if (trail->steps[order])
        *(step == trail->steps[order] ? &evidence->steady : &evidence->uneven) |= 1U << order;
    trail->steps[order] = step;

    int clock;
    if (!(written->traits & TRAIT_CLOCK) || !written_seconds(written, &clock))
        return;
    int64_t gap = (day - before) * SECONDS_PER_DAY + clock - trail->clock;
    if (ABS(gap) <= SEAM_SECONDS ||
        (trail->clock_before >= 0 && gap == trail->clock - trail->clock_before))
        evidence->seamless |= 1U << order;
}

static void weigh_orders(TimeEvidence *evidence, DateTrail *trail, const Written *written,
                         bool stepped, int64_t line, Text text)
{
    int64_t days[ORDER_COUNT];
    unsigned open = 0, valid = 0;
    for (DateOrder order = 0; order < ORDER_COUNT; order++) {
        open |= !evidence->ruled_out_at[order] << order;
        if (open >> order & 1 && written_days(written, order, &days[order]))
            valid |= 1U << order;
    }
    /* A date that is none in any order is a typing error, and rules out nothing. */
    bool any = valid;
    for (DateOrder order = 0; !any && order < ORDER_COUNT; order++)
        any = written_days(written, order, &days[order]);
    for (DateOrder order = 0; any && open != valid && order < ORDER_COUNT; order++)
        if ((open & ~valid) >> order & 1)
            evidence->ruled_out_at[order] = line;

    for (DateOrder order = 0; valid & (valid - 1) && order < ORDER_COUNT; order++) {
        DateOrder one = (order + 1) % ORDER_COUNT, other = (order + 2) % ORDER_COUNT;
        if (valid >> one & valid >> other & 1 && days[one] != days[other])
            example_set(&evidence->doubt[order], line, text);
        if (!(valid >> order & 1))
            continue;
        if (stepped)
            weigh_step(evidence, trail, written, order, days[order]);
        trail->days[order] = days[order];
    }
    evidence->first_numbers |= (uint64_t)1 << written->values[COMPONENT_DAY] % 64;
    evidence->last_numbers |= (uint64_t)1 << written->values[COMPONENT_YEAR] % 64;
    evidence->traits |= (written->traits & ~TRAIT_AFTERNOON) |
                        padding_traits(written, COMPONENT_DAY) |
                        padding_traits(written, COMPONENT_MONTH);
    /* With the year first, a new year shows in another number than the one that is watched. */
    bool is_shown = evidence->traits & (TRAIT_PADDED | TRAIT_UNPADDED);
    trail->settled = is_shown && !(valid >> ORDER_YEAR_FIRST) ? valid : 0;
}

static bool turns_like_year(int change, int months)
{
    return abs(change) == 1 && change * months <= -TURN_MONTHS;
}

static unsigned numbers_step(Date from, Date to)
{
    int first = to.day - from.day, middle = to.month - from.month, last = to.year - from.year;
    if (!middle)
        return (first && !last ? STEP_FIRST_ALONE : 0) | (last && !first ? STEP_LAST_ALONE : 0);
    return (turns_like_year(first, middle) && !last ? STEP_FIRST_TURNS : 0) |
           (turns_like_year(last, middle) && first != last ? STEP_LAST_TURNS : 0) |
           (!first && !last ? STEP_MIDDLE_ALONE : 0);
}

static void short_years_add(ShortYears *years, int year)
{
    years->bits[year / 64 % 2] |= (uint64_t)1 << year % 64;
}

void time_evidence_add_date(TimeEvidence *evidence, DateTrail *trail, const Written *written,
                            int64_t line, Text text)
{
    const int *values = written->values;
    Date date = {values[COMPONENT_YEAR], values[COMPONENT_MONTH], values[COMPONENT_DAY]};
    if (written->traits & TRAIT_SHORT_YEAR) {
        short_years_add(&evidence->short_years[0], date.year);
        short_years_add(&evidence->short_years[1], date.day);
        example_set(&evidence->short_year, line, text);
    }

    if (written->traits & TRAIT_MONTH_AND_NUMBER)
        example_set(&evidence->month_and_number, line, text);
    else if (!written_needs_order(written))
        return;
    bool follows = trail->previous.month;
    if (follows)
        evidence->steps |= numbers_step(trail->previous, date);
    else
        trail->first = date;
    /* Where the first date comes again, another series starts. */
    bool stepped = !dates_equal(date, trail->first) && !dates_equal(date, trail->previous);
    if (written_needs_order(written))
        weigh_orders(evidence, trail, written, stepped, line, text);
    trail->previous = date;
}
