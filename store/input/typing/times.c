/* From the text of a time to ticks. All that depends only on the date is done once a day. */
#include "store/input/typing/times.h"

#include "store/base/vectorize.h"
#include "store/value/number.h"

enum {
    JOINED_BYTES = 128
};

static const char NEEDS_ZONED[] = "is a moment in UTC or with an offset, but this dataset's times "
                                  "have no zone; say which they are in, as in `timezone = UTC`";

static const char *explain_date(const TimeReader *reader)
{
    static const char *const orders[ORDER_COUNT] = {
        "is not a date with the day first, as other rows have it",
        "is not a date with the month first, as other rows have it",
        "is not a date with the year first, as other rows have it",
    };
    int64_t days;
    for (DateOrder order = 0; order < ORDER_COUNT; order++) {
        if (written_days(&reader->written, order, &days))
            return orders[reader->rule->order];
    }
    /* Buddhist 2567 is the leap year 2024. */
    if (!reader->rule->buddhist && reader->written.values[COMPONENT_YEAR] > FIRST_FAR_YEAR)
        return "is not a day of the calendar; correct it, or set `years = buddhist`";
    return "is not a day of the calendar; correct it, or set `time_format`";
}

/* The nearest statement counts: the time's own, then its row's, then its column's. */
static const StatedZone *stated_zone(const TimeReader *reader)
{
    if (reader->in_time.kind || !(reader->written.traits & TRAIT_CLOCK))
        return &reader->in_time;
    return reader->zone_cell.length ? &reader->in_column : &reader->rule->named;
}

/* Sets the day's zone or its offset. This and all that give a text return why they refuse. */
static const char *take_stated_zone(TimeReader *reader, const StatedZone *stated)
{
    const TimeFormat *format = &reader->rule->format;
    TimeEvidence *evidence = reader->evidence;
    reader->day_zone = stated->region;
    reader->day_offset = stated->offset;
    evidence->offsets = true;
    evidence->region = evidence->region ?: stated->region;
    evidence->other_zones |= !stated->region || stated->region != evidence->region;
    if (stated->kind == STATED_ABBREVIATION &&
        !abbreviation_offset(stated->abbreviation, format->zone, reader->day_start,
                             &reader->day_offset)) {
        g_autofree char *advice = abbreviation_advice(stated->abbreviation);
        g_snprintf(reader->message, sizeof reader->message,
                   "is in %s, which stands for several zones; %s", stated->abbreviation, advice);
        return reader->message;
    }
    evidence->nonzero_offsets |= reader->day_offset || stated->region;
    return format->zoned ? NULL : NEEDS_ZONED;
}

static const char *find_day_zone(TimeReader *reader)
{
    const TimeFormat *format = &reader->rule->format;
    const StatedZone *stated = stated_zone(reader);
    if (stated->kind)
        return take_stated_zone(reader, stated);
    reader->day_zone = format->zone;
    reader->day_offset = 0;
    if (stated == &reader->in_column || reader->written.traits & TRAIT_ZONE_WORD)
        return "is in a zone that is not known; correct it";
    if (format->zoned && !format->zone)
        return "has no offset, though other times have; say which zone it is in, as in "
               "`timezone = Europe/Berlin`";
    return NULL;
}

static const char *explain_missing_zone(TimeReader *reader)
{
    g_snprintf(reader->message, sizeof reader->message,
               "has no offset, and the zone %s is not in this machine's tz database; install it, "
               "or name another, as in `timezone = Europe/Berlin`",
               zone_name(reader->day_zone));
    return reader->message;
}

/* Adds the rows since the last call to the offsets that the dataset follows. */
static inline void note_offset(TimeReader *reader)
{
    int64_t midnight = reader->day_start - reader->day_offset;
    if (reader->day_is_noted && reader->earliest <= reader->latest) {
        const TimeRule *rule = reader->rule;
        reader->evidence->days_reading = rule->century.first * ORDER_COUNT + (int)rule->order;
        offset_days_add(&reader->evidence->days,
                        (OffsetRun){midnight + reader->earliest, midnight + reader->latest,
                                    reader->day_offset});
    }
    reader->earliest = INT_MAX;
    reader->latest = 0;
}

static inline void note_clock(TimeReader *reader, int clock)
{
    reader->trail.clock_before = reader->trail.clock;
    reader->trail.clock = clock;
    reader->earliest = MIN(reader->earliest, clock);
    reader->latest = MAX(reader->latest, clock);
}

static void start_day(TimeReader *reader, int64_t line, Text text)
{
    const Written *written = &reader->written;
    const TimeFormat *format = &reader->rule->format;
    note_offset(reader);
    int64_t days = 0;
    bool is_valid = written_days(written, reader->rule->order, &days);
    if (date_may_tell(&reader->trail, written, reader->rule->order, is_valid))
        time_evidence_add_date(reader->evidence, &reader->trail, written, line, text);
    reader->trail.clock = -1;

    reader->day_start = days * SECONDS_PER_DAY;
    reader->day_fault = find_day_zone(reader);
    reader->day_is_even = true;
    const Zone *zone = reader->day_zone;
    if (zone) {
        /* No offset reaches a whole day, so these moments enclose all of this one. */
        reader->day_offset = zone_offset(zone, reader->day_start - SECONDS_PER_DAY);
        reader->day_is_even =
            reader->day_offset == zone_offset(zone, reader->day_start + 2 * SECONDS_PER_DAY);
        if (zone_is_missing(zone))
            reader->day_fault = explain_missing_zone(reader);
    }
    if (!is_valid)
        reader->day_fault = explain_date(reader);
    int64_t midnight = reader->day_start - reader->day_offset, next;
    reader->day_is_simple = !reader->day_fault && reader->day_is_even &&
                            time_from_seconds(format, midnight, 0, &reader->midnight) &&
                            time_from_seconds(format, midnight + SECONDS_PER_DAY, 0, &next);
    reader->day_is_noted =
        reader->day_is_simple && format->zoned && (!format->zone || format->offsets);
}

static StatedZone zone_in_time(TimeReader *reader, Text text)
{
    Written *written = &reader->written;
    if (!(written->traits & TRAIT_ZONE_WORD))
        return (StatedZone){.kind = written->traits & TRAIT_OFFSET ? STATED_OFFSET : STATED_NOTHING,
                            .offset = written->offset_seconds};
    Text word = {text.bytes + written->zone_word.at, written->zone_word.width};
    /* Plain periods may be labelled (CEST) at a clock change, as release 0.1.0 allowed. */
    if (reader->rule->stays_plain && written->zone_word.at && word.bytes[-1] == '(') {
        written->traits &= ~TRAIT_ZONE_WORD;
        return (StatedZone){0};
    }
    return stated_zone_parse(word, false);
}

static bool parse_anew(TimeReader *reader, Text text)
{
    const TimeSyntax *syntax = &reader->layout->time.syntax;
    Written *written = &reader->written;
    TimeEvidence *evidence = reader->evidence;
    reader->any_day.length = 0;
    if ((syntax->epoch_per_second && !syntax->typed) || !time_syntax_parse(syntax, text, written))
        return false;
    if (syntax->utc)
        written->traits |= TRAIT_OFFSET | TRAIT_CLOCK;
    written->traits |= reader->rule->buddhist ? TRAIT_BUDDHIST : 0;
    written->first_year = reader->rule->century.first;
    reader->in_time = zone_in_time(reader, text);
    if (written->traits & TRAIT_CLOCK)
        evidence->precision = MAX(evidence->precision, PRECISION_SECONDS);
    evidence->written_zero |= written->traits & TRAIT_SIGNED && !written->offset_seconds;
    mask_make(&reader->any_day, text, written, COMPONENT_YEAR);
    return true;
}

static bool read_components(TimeReader *reader, int64_t line, Text text)
{
    Written *written = &reader->written;
    bool fits = mask_fits(&reader->any_day, text), same_day = fits;
    reader->same_day.length = 0;
    if (!fits && !parse_anew(reader, text))
        return false;
    for (TimeComponent component = 0; fits && component < COMPONENT_COUNT; component++) {
        int value = mask_component(text.bytes, written, component);
        same_day &= component > COMPONENT_DAY || value == written->values[component];
        written->values[component] = value;
    }
    if (!same_day)
        start_day(reader, line, text);
    else if (reader->day_is_simple)
        mask_make(&reader->same_day, text, written, COMPONENT_HOUR);
    return true;
}

/* Moves @seconds from wall time to UTC. */
static void apply_zone(TimeReader *reader, size_t row, int64_t *seconds)
{
    const TimeFormat *format = &reader->rule->format;
    int64_t moments[2];
    int showings = zone_resolve(reader->day_zone, *seconds, moments);
    *seconds = moments[0];
    /* A date is its day's first moment, wherever that falls. */
    if (showings != 1 && reader->written.traits & TRAIT_CLOCK) {
        OddTime odd = {row, (moments[1] - moments[0]) * time_ticks_per_second(format),
                       reader->day_zone,
                       MIN(reader->day_offset, zone_offset(reader->day_zone, moments[1]))};
        g_array_append_val(reader->odd_times, odd);
    }
}

char *odd_time_advice(const OddTime *odd)
{
    g_autofree char *winter = offset_dup(odd->winter_offset);
    return g_strdup_printf("if the file keeps its winter time all year, set `timezone = %s`",
                           winter);
}

static bool is_day_serial(Text text)
{
    double days = number_to_double(cell_parse(text.bytes, text.length));
    return days > 20000 && days < 70000;
}

static const char *explain_syntax(const TimeSyntax *syntax, Text text)
{
    if (is_day_serial(text))
        return "is not a time; if it is a spreadsheet's count of days, format the column as dates "
               "there";
    if (syntax->epoch_guessed)
        return "is not an epoch time in the unit of the first rows; correct it, or name the unit, "
               "as in `time_format = epoch_ms`";
    if (syntax->format || syntax->epoch_per_second)
        return "does not fit `time_format`";
    return "is not a time in a known spelling; correct it, or describe it, as in "
           "`time_format = %d/%m/%Y %H:%M`, or choose another column with `time`";
}

static inline const char *to_ticks(TimeReader *reader, int64_t seconds, int32_t nanos,
                                   int64_t *time)
{
    const TimeFormat *format = &reader->rule->format;
    if (nanos)
        reader->evidence->precision =
            MAX(reader->evidence->precision, time_precision_needed(nanos));
    if (time_from_seconds(format, seconds, nanos, time))
        return NULL;
    if (format->nanos)
        return "is outside the years 1678 to 2261, which a dataset with nanoseconds holds";
    return nanos % 1000
               ? "is finer than the microseconds that this dataset holds, and would be rounded"
               : "is outside the years 1 to 9999";
}

static const char *read_written(TimeReader *reader, size_t row, int64_t line, Text text,
                                int64_t *time)
{
    const Written *written = &reader->written;
    if (!read_components(reader, line, text))
        return explain_syntax(&reader->layout->time.syntax, text);
    int clock;
    if (!written_seconds(written, &clock))
        return "is not a time of day";
    note_clock(reader, clock);
    if (reader->day_fault)
        return reader->day_fault;

    int64_t seconds = reader->day_start + clock;
    if (reader->day_is_even)
        seconds -= reader->day_offset;
    else
        apply_zone(reader, row, &seconds);
    return to_ticks(reader, seconds, written->values[COMPONENT_FRACTION], time);
}

G_GNUC_NO_INLINE static const char *read_time(TimeReader *reader, size_t row, int64_t line,
                                              Text text, int64_t *time)
{
    const TimeSyntax *syntax = &reader->layout->time.syntax;
    int64_t seconds;
    int32_t nanos;
    if (!syntax->epoch_per_second || !epoch_parse(syntax, text, &seconds, &nanos))
        return read_written(reader, row, line, text, time);
    reader->evidence->precision = MAX(reader->evidence->precision, PRECISION_SECONDS);
    reader->evidence->offsets = true;
    const char *cause = to_ticks(reader, seconds, nanos, time);
    return reader->rule->format.zoned ? cause : NEEDS_ZONED;
}

/* The usual case: another time of the last row's day, with nothing to note. */
static inline bool read_same_day(TimeReader *reader, Text text, int64_t *time)
{
    const Written *written = &reader->written;
    if (!mask_fits(&reader->same_day, text))
        return false;
    Written clock;
    clock.traits = written->traits;
    clock.values[COMPONENT_HOUR] = mask_component(text.bytes, written, COMPONENT_HOUR);
    clock.values[COMPONENT_MINUTE] = mask_component(text.bytes, written, COMPONENT_MINUTE);
    clock.values[COMPONENT_SECOND] = mask_component(text.bytes, written, COMPONENT_SECOND);
    clock.values[COMPONENT_FRACTION] = mask_component(text.bytes, written, COMPONENT_FRACTION);
    int seconds, nanos = clock.values[COMPONENT_FRACTION];
    if (!written_seconds(&clock, &seconds) ||
        (nanos && time_precision_needed(nanos) > reader->evidence->precision))
        return false;
    note_clock(reader, seconds);
    bool in_nanos = reader->rule->format.nanos;
    *time = reader->midnight + seconds * time_ticks_per_second(&reader->rule->format) +
            (in_nanos ? nanos : nanos / 1000);
    return in_nanos || nanos % 1000 == 0;
}

/* In panel data, most rows repeat the time above them. False for long texts. */
static inline bool texts_match(Text a, Text b)
{
    uint64_t same = 0;
    for (size_t at = 0; at < 2 * sizeof(Lanes); at += sizeof(Lanes))
        same |= lane_bits(load_lanes(a.bytes + at) == load_lanes(b.bytes + at)) << at;
    return a.length == b.length && (size_t)__builtin_ctzll(~same) >= a.length;
}

/* Empty if any component is, since a date that has lost its time of day is not midnight. */
static Text join_fields(const TimeFields *time, const RowRun *run, const Row *row, char *joined)
{
    size_t length = 0;
    for (size_t i = 0; i < time->count; i++) {
        Text component = text_trim(fields_get(run->fields, row, time->fields[i]));
        if (!component.length || length + component.length >= JOINED_BYTES)
            return component.length ? (Text){joined, JOINED_BYTES} : component;
        memcpy(joined + length, component.bytes, component.length);
        length += component.length;
        joined[length++] = ' ';
    }
    return (Text){joined, length - 1};
}

/* Returns whether the row's zone is another than that of the row before. */
G_GNUC_NO_INLINE static bool read_zone_cell(TimeReader *reader, const RowRun *run, const Row *row)
{
    Text cell = text_trim(fields_get(run->fields, row, reader->layout->time.zone_field));
    Text last = reader->zone_cell;
    if (cell.length == last.length &&
        (!cell.length || !memcmp(cell.bytes, last.bytes, cell.length)))
        return false;
    reader->zone_cell = cell;
    reader->in_column = stated_zone_parse(cell, true);
    reader->any_day.length = reader->same_day.length = 0;
    return true;
}

VECTORIZED void times_read(TimeReader *reader, const RowRun *run, int64_t *times)
{
    const Layout *layout = reader->layout;
    const TimeFields *time = &layout->time;
    const bool has_zone_field = time->has_zone_field;
    char joined[JOINED_BYTES] = {0};
    Text before = {0}; /* the last row's text, if it was the usual case */
    memset(times + run->first, 0, run->count * sizeof *times);
    for (size_t i = 0; time->count && i < run->count; i++) {
        const Row *row = &run->rows[i];
        size_t index = run->first + i;
        Text text = time->count == 1 ? text_trim(fields_get(run->fields, row, time->fields[0]))
                                     : join_fields(time, run, row, joined);
        if (has_zone_field && read_zone_cell(reader, run, row))
            before.length = 0;
        if (before.length && texts_match(text, before)) {
            times[index] = times[index - 1];
            continue;
        }
        bool usual = text.length && read_same_day(reader, text, &times[index]);
        before = usual && time->count == 1 ? text : (Text){0};
        if (usual)
            continue;
        const char *cause = text.length ? read_time(reader, index, row->line, text, &times[index])
                                        : "a part of the time is empty; fill it, or choose the "
                                          "columns with `time`";
        if (cause)
            faults_add(run->faults, row->line, layout->time_source, text.length ? text : NO_CELL,
                       "%s", cause);
    }
    note_offset(reader);
}
