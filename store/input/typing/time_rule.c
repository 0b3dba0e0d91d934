#include "store/input/typing/time_rule.h"

#include "store/input/typing/date_order.h"

/* In the dataset's memory: its rows were read by any zone that their column's name states. */
static const char NAME_OBEYED[] = "named-zone";

static TimeFormat decide_format(const Layout *layout, const ReadContext *context,
                                const TimeEvidence *evidence)
{
    const Zone *zone = context->settings->timezone ?: context->known ? NULL : layout->zone;
    if (!context->known || !context->known->time_name)
        return (TimeFormat){evidence->precision, evidence->precision == PRECISION_NANOS,
                            zone || evidence->offsets, zone, NULL};
    TimeFormat format = context->known->time;
    format.precision = evidence->precision;
    format.zone = format.zoned ? zone ?: format.zone : NULL;
    format.offsets = zone ? NULL : format.offsets;
    return format;
}

/* Release 0.1.0 took no zone from a name. To do so now would shift a feed against its own rows. */
static bool name_was_ignored(const Layout *layout, const ReadContext *context)
{
    const Schema *known = context->known;
    if (!known || !known->time_name)
        return false;
    g_auto(GStrv) names = settings_split(layout->time_source, NULL);
    bool same_column = names_find_column(layout->time.count > 1 ? (char *[]){"time", NULL} : names,
                                         context->settings, known->time_name) >= 0;
    return !known->time.zoned || (known->time.zone && same_column && !context->retype &&
                                  !strstr(context->date_orders ?: "", NAME_OBEYED));
}

TimeRule time_rule_decide(const Layout *layout, const ReadContext *context,
                          const TimeEvidence *evidence)
{
    TimeRule rule = {.format = decide_format(layout, context, evidence),
                     .order = order_decide(evidence, layout, context),
                     .buddhist = context->settings->years.buddhist,
                     .named = stated_zone_in_name(layout->time_source ?: "")};
    rule.century = century_decide(evidence, rule.order, context);
    rule.stays_plain = context->known && !rule.format.zoned;
    rule.name_ignored = rule.named.kind && name_was_ignored(layout, context);
    if (rule.name_ignored)
        rule.named = (StatedZone){0};
    const Zone *zone = rule.format.zone;
    if (rule.named.kind == STATED_REGION && zone && stated_zone_is(&rule.named, zone))
        rule.named.region = zone;
    return rule;
}

bool time_rules_differ(const TimeRule *a, const TimeRule *b)
{
    return a->order != b->order || a->century.first != b->century.first ||
           a->format.nanos != b->format.nanos || a->format.zoned != b->format.zoned;
}

/* Whether zero offsets are UTC, as in data.csv, which says nothing of the rows' own days. */
static bool zero_is_utc(const TimeEvidence *evidence, const Zone *earlier, OffsetRun stored)
{
    for (size_t i = 0; earlier && i < evidence->days->len; i++) {
        OffsetRun day = g_array_index(evidence->days, OffsetRun, i);
        if (!day.offset && day.first <= stored.last && day.last >= stored.first &&
            zone_offset(earlier, MAX(day.first, stored.first)))
            return true;
    }
    return !evidence->written_zero && !evidence->nonzero_offsets;
}

static bool days_span(const GArray *days, OffsetRun stored)
{
    bool before = false, after = false;
    for (size_t i = 0; i < days->len; i++) {
        before |= g_array_index(days, OffsetRun, i).first <= stored.first;
        after |= g_array_index(days, OffsetRun, i).last >= stored.last;
    }
    return before && after;
}

static const Zone *follow_offsets(const TimeFormat *format, const ReadContext *context,
                                  const TimeEvidence *evidence)
{
    Interval times = context->stored_times;
    int64_t ticks = time_ticks_per_second(format);
    OffsetRun stored = {floor_divide(times.from, ticks), floor_divide(times.to, ticks), 0};
    bool has_rows = context->known && !interval_is_empty(times);
    const Zone *earlier = has_rows ? format->offsets : NULL;
    bool without_zero = zero_is_utc(evidence, earlier, stored);

    g_autoptr(GArray) days = g_array_new(false, false, sizeof(OffsetRun));
    for (size_t i = 0; i < evidence->days->len; i++) {
        OffsetRun day = g_array_index(evidence->days, OffsetRun, i);
        if (day.offset || !without_zero)
            g_array_append_val(days, day);
    }
    if (!days->len)
        return format->offsets;
    if (!has_rows || (context->retype && days->len == evidence->days->len))
        return offsets_follow(NULL, stored, days);
    /* Release 0.1.0 kept no offsets, and those of new rows say nothing of the old ones. */
    if (!earlier && !days_span(days, stored)) {
        OffsetRun unknown = {stored.first, stored.last, OFFSET_MIXED};
        g_array_append_val(days, unknown);
    }
    return offsets_follow(earlier, stored, days);
}

/* For a dataset that is in UTC only since all its offsets have been +00:00. */
static TimeFormat reconsider_utc(TimeFormat format, const ReadContext *context,
                                 const TimeEvidence *evidence)
{
    const Zone *offsets = evidence->days ? follow_offsets(&format, context, evidence) : NULL;
    if (!offsets || offsets_conflict(offsets, INT64_MIN, INT64_MAX))
        return format;
    format.offsets = offsets;
    format.zone = evidence->nonzero_offsets ? NULL : format.zone;
    return format;
}

TimeFormat time_rule_format(const TimeRule *rule, const Layout *layout, const ReadContext *context,
                            const TimeEvidence *evidence)
{
    TimeFormat format = layout->time_name ? rule->format : (TimeFormat){0};
    if (!format.zoned || format.zone)
        return format.offsets ? reconsider_utc(format, context, evidence) : format;
    if (!context->known && !evidence->nonzero_offsets)
        format.zone = zone_find("UTC");
    else if (!context->known && evidence->region && !evidence->other_zones)
        format.zone = evidence->region;
    if (evidence->days && !(format.zone && evidence->nonzero_offsets))
        format.offsets = follow_offsets(&format, context, evidence);
    return format;
}

void time_rule_report(const TimeRule *rule, const Layout *layout, const ReadContext *context,
                      const TimeEvidence *evidence, Source *source)
{
    bool usual_dots = evidence->traits & TRAIT_DOTS && !(evidence->traits & TRAIT_SHORT_YEAR) &&
                      rule->order == ORDER_DAY_FIRST;
    if (evidence->traits && !usual_dots)
        source_note(source, "%s", order_name(rule->order));
    if (rule->buddhist)
        source_note(source, "Buddhist years");
    else if (rule->century.first && evidence->short_year.cell)
        source_note(source, "years from %d", rule->century.first);
    if (layout->time.has_zone_field)
        source_note(source, "zone from column %zu", layout->time.zone_field + 1);
    else if (rule->named.kind && evidence->offsets)
        source_note(source, "zone from the column's name");
    else if (rule->name_ignored && evidence->precision > PRECISION_DATE && !evidence->offsets)
        source_note(source, "the zone in the column's name is not used, as for the stored rows");

    g_autofree char *memory = g_strdup(context->date_orders ?: "");
    g_autofree char *order = order_word(evidence, layout, context);
    const char *words[] = {
        order, rule->named.kind || (layout->time_name && !context->known) ? NAME_OBEYED : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        g_auto(GStrv) known = g_strsplit(memory, " ", -1);
        if (!words[i] || g_strv_contains((const char *const *)known, words[i]))
            continue;
        g_free(source->date_orders);
        source->date_orders = g_strconcat(memory, *memory ? " " : "", words[i], NULL);
        g_free(memory);
        memory = g_strdup(source->date_orders);
    }
}
