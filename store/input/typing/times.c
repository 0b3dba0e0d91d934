/* From the text of a time to ticks. All that depends only on the date is done once a day. */
#include "store/input/typing/times.h"

#include "store/base/vectorize.h"
#include "store/value/number.h"

enum {
    JOINED_BYTES = 128,
    TURN_MONTHS = 6, /* from a year's second half back to its first */
};

void time_evidence_clear(TimeEvidence *evidence)
{
    for (DateOrder order = 0; order < ORDER_COUNT; order++)
        g_free(evidence->doubt[order].cell);
    *evidence = (TimeEvidence){0};
}

void time_evidence_move(TimeEvidence *evidence, TimeEvidence *later)
{
    evidence->precision = MAX(evidence->precision, later->precision);
    evidence->offsets |= later->offsets;
    evidence->nonzero_offsets |= later->nonzero_offsets;
    evidence->traits |= later->traits;
    evidence->first_numbers |= later->first_numbers;
    evidence->last_numbers |= later->last_numbers;
    evidence->steps |= later->steps;
    for (DateOrder order = 0; order < ORDER_COUNT; order++) {
        if (!evidence->ruled_out_at[order])
            evidence->ruled_out_at[order] = later->ruled_out_at[order];
        example_move(&evidence->doubt[order], &later->doubt[order]);
    }
    *later = (TimeEvidence){0};
}

static unsigned padding_traits(const Written *written, TimeComponent component)
{
    return written->values[component] >= 10        ? 0
           : written->digits[component].width == 1 ? TRAIT_UNPADDED
                                                   : TRAIT_PADDED;
}

static void weigh_orders(TimeEvidence *evidence, const Written *written, int64_t line, Text text)
{
    int64_t days[ORDER_COUNT];
    bool valid[ORDER_COUNT], any = false;
    for (DateOrder order = 0; order < ORDER_COUNT; order++)
        any |= valid[order] = written_days(written, order, &days[order]);
    for (DateOrder order = 0; any && order < ORDER_COUNT; order++) {
        DateOrder one = (order + 1) % ORDER_COUNT, other = (order + 2) % ORDER_COUNT;
        if (!valid[order] && !evidence->ruled_out_at[order])
            evidence->ruled_out_at[order] = line;
        if (valid[one] && valid[other] && days[one] != days[other])
            example_set(&evidence->doubt[order], line, text);
    }
    evidence->first_numbers |= (uint64_t)1 << written->values[COMPONENT_DAY] % 64;
    evidence->last_numbers |= (uint64_t)1 << written->values[COMPONENT_YEAR] % 64;
    evidence->traits |= (written->traits & ~TRAIT_AFTERNOON) |
                        padding_traits(written, COMPONENT_DAY) |
                        padding_traits(written, COMPONENT_MONTH);
}

static bool turns_like_year(int change, int months)
{
    return abs(change) == 1 && change * months <= -TURN_MONTHS;
}

static unsigned steps_between(Date from, Date to)
{
    int first = to.day - from.day, middle = to.month - from.month, last = to.year - from.year;
    if (!middle)
        return (first && !last ? STEP_FIRST_ALONE : 0) | (last && !first ? STEP_LAST_ALONE : 0);
    return (turns_like_year(first, middle) && !last ? STEP_FIRST_TURNS : 0) |
           (turns_like_year(last, middle) && first != last ? STEP_LAST_TURNS : 0);
}

static void weigh_step(TimeReader *reader)
{
    const int *values = reader->written.values;
    Date date = {values[COMPONENT_YEAR], values[COMPONENT_MONTH], values[COMPONENT_DAY]};
    if (reader->previous.month)
        reader->evidence->steps |= steps_between(reader->previous, date);
    reader->previous = date;
}

static void start_day(TimeReader *reader, int64_t line, Text text)
{
    const Written *written = &reader->written;
    int64_t days = 0;
    if (written_needs_order(written)) {
        weigh_orders(reader->evidence, written, line, text);
        weigh_step(reader);
    }
    reader->day_is_valid = written_days(written, reader->rule->order, &days);
    reader->day_start = days * SECONDS_PER_DAY;

    const TimeFormat *format = &reader->rule->format;
    bool has_offset = written->traits & TRAIT_OFFSET;
    reader->day_is_even = has_offset == format->zoned;
    reader->day_offset = written->offset_seconds;
    if (format->zone && !has_offset) {
        /* No offset reaches a whole day, so these moments enclose all of this one. */
        reader->day_offset = zone_offset(format->zone, reader->day_start - SECONDS_PER_DAY);
        reader->day_is_even = reader->day_offset ==
                              zone_offset(format->zone, reader->day_start + 2 * SECONDS_PER_DAY);
    }
    int64_t midnight = reader->day_start - reader->day_offset, next;
    reader->day_is_simple = reader->day_is_valid && reader->day_is_even &&
                            time_from_seconds(format, midnight, 0, &reader->midnight) &&
                            time_from_seconds(format, midnight + SECONDS_PER_DAY, 0, &next);
}

static void note_shape(TimeEvidence *evidence, const Written *written)
{
    if (written->traits & TRAIT_CLOCK)
        evidence->precision = MAX(evidence->precision, PRECISION_SECONDS);
    evidence->offsets |= (written->traits & TRAIT_OFFSET) != 0;
    evidence->nonzero_offsets |= written->offset_seconds != 0;
}

static bool parse_anew(TimeReader *reader, Text text)
{
    const TimeSyntax *syntax = &reader->layout->time.syntax;
    reader->any_day.length = 0;
    if ((syntax->epoch_per_second && !syntax->typed) ||
        !time_syntax_parse(syntax, text, &reader->written))
        return false;
    if (syntax->utc)
        reader->written.traits |= TRAIT_OFFSET | TRAIT_CLOCK;
    note_shape(reader->evidence, &reader->written);
    mask_make(&reader->any_day, text, &reader->written, COMPONENT_YEAR);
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
    int showings = zone_resolve(format->zone, *seconds, moments);
    *seconds = moments[0];
    /* A date is its day's first moment, wherever that falls. */
    if (showings != 1 && reader->written.traits & TRAIT_CLOCK) {
        OddTime odd = {row, (moments[1] - moments[0]) * time_ticks_per_second(format)};
        g_array_append_val(reader->odd_times, odd);
    }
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
    return "is not a day of the calendar; correct it, or set `time_format`";
}

/* These return NULL, or why the text is refused. */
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

static const char NEEDS_ZONED[] = "is a moment in UTC or with an offset, but this dataset's times "
                                  "have no zone; say which they are in, as in `timezone = UTC`";

static const char *read_written(TimeReader *reader, size_t row, int64_t line, Text text,
                                int64_t *time)
{
    const Written *written = &reader->written;
    const TimeFormat *format = &reader->rule->format;
    if (!read_components(reader, line, text))
        return explain_syntax(&reader->layout->time.syntax, text);
    if (!reader->day_is_valid)
        return explain_date(reader);
    int clock;
    if (!written_seconds(written, &clock))
        return "is not a time of day";

    int64_t seconds = reader->day_start + clock;
    if (written->traits & TRAIT_OFFSET) {
        if (!format->zoned)
            return NEEDS_ZONED;
        seconds -= written->offset_seconds;
    } else if (format->zoned) {
        if (!format->zone)
            return "has no offset, though other times have; say which zone it is in, as in "
                   "`timezone = Europe/Berlin`";
        if (reader->day_is_even)
            seconds -= reader->day_offset;
        else
            apply_zone(reader, row, &seconds);
    }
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
    note_shape(reader->evidence, &(Written){.traits = TRAIT_CLOCK | TRAIT_OFFSET});
    const char *cause = to_ticks(reader, seconds, nanos, time);
    return reader->rule->format.zoned ? cause : NEEDS_ZONED;
}

/* The usual case: another time of the last row's day, with nothing to note. */
static inline bool read_same_day(const TimeReader *reader, Text text, int64_t *time)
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

VECTORIZED void times_read(TimeReader *reader, const RowRun *run, int64_t *times)
{
    const Layout *layout = reader->layout;
    const TimeFields *time = &layout->time;
    char joined[JOINED_BYTES] = {0};
    Text before = {0}; /* the last row's text, if it was the usual case */
    memset(times + run->first, 0, run->count * sizeof *times);
    for (size_t i = 0; time->count && i < run->count; i++) {
        const Row *row = &run->rows[i];
        size_t index = run->first + i;
        Text text = time->count == 1 ? text_trim(fields_get(run->fields, row, time->fields[0]))
                                     : join_fields(time, run, row, joined);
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
}
