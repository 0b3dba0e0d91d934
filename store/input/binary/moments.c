/* Dates, timestamps, times of day and durations. */
#include "store/base/vectorize.h"
#include "store/input/binary/arrays.h"

enum {
    JULIAN_1970 = 2440588,
    MILLIS_PER_DAY = SECONDS_PER_DAY * 1000,
};

static const int64_t FIRST_SECOND = -62135596800, LAST_SECOND = 253402300799; /* years 1 to 9999 */

typedef struct {
    int64_t seconds;
    int32_t nanos;
} Moment;

static Moment moment_of(int64_t count, int scale)
{
    int64_t unit = POWERS_OF_TEN[scale], rest = count % unit;
    return (Moment){floor_divide(count, unit),
                    (int32_t)((rest < 0 ? rest + unit : rest) * (NANOS_PER_SECOND / unit))};
}

static Moment moment_read(const Values *values, size_t index)
{
    const ValueType *type = &values->type;
    const char *at = values_at(values, index);
    int32_t narrow;
    int64_t count;
    if (type->width == sizeof narrow)
        count = *(int32_t *)memcpy(&narrow, at, sizeof narrow);
    else
        memcpy(&count, at, sizeof count);

    if (type->kind == VALUE_DATE) {
        int64_t days = type->width == sizeof narrow ? count : floor_divide(count, MILLIS_PER_DAY);
        return (Moment){days * SECONDS_PER_DAY, 0};
    }
    if (type->kind != VALUE_INT96)
        return moment_of(count, type->scale);
    memcpy(&narrow, at + sizeof count, sizeof narrow);
    Moment moment = moment_of(count, 9);
    moment.seconds += ((int64_t)narrow - JULIAN_1970) * SECONDS_PER_DAY;
    return moment;
}

TimeFormat value_type_time_format(const ValueType *type)
{
    return (TimeFormat){.precision = type->kind == VALUE_DATE ? PRECISION_DATE
                                                              : PRECISION_SECONDS + type->scale / 3,
                        .nanos = type->scale == 9,
                        .zoned = type->zoned,
                        .zone = type->zone};
}

static const char *moment_to_ticks(Moment moment, const TimeFormat *format, int64_t *ticks)
{
    if (time_from_seconds(format, moment.seconds, moment.nanos, ticks))
        return NULL;
    if (format->nanos)
        return "is outside the years 1678 to 2261, which nanoseconds can count";
    return moment.nanos % 1000 ? "is finer than a microsecond" : "is outside the years 1 to 9999";
}

static const char *spell_ticks(const Values *values, size_t index, G_GNUC_UNUSED GString *buffer,
                               Cell *cell)
{
    TimeFormat format = value_type_time_format(&values->type);
    cell->form = FORM_INTEGER;
    return moment_to_ticks(moment_read(values, index), &format, &cell->digits);
}

/* False if a count is outside @least to @most. */
VECTORIZED static bool counts_scale(int64_t *counts, size_t count, int64_t factor, int64_t least,
                                    int64_t most)
{
    uint64_t outside = 0;
    for (size_t i = 0; i < count; i++) {
        outside |= (counts[i] < least) | (counts[i] > most);
        counts[i] = (int64_t)((uint64_t)counts[i] * (uint64_t)factor);
    }
    return !outside;
}

bool values_read_ticks(const Values *values, Vector *vector, size_t at, ValueFault *fault)
{
    static const int64_t SAFE_NANOS = 9200000000000000000; /* the years 1679 to 2260 */
    const ValueType *type = &values->type;
    bool days = type->kind == VALUE_DATE && type->width == sizeof(int32_t);
    if (values->count && (days || type->kind == VALUE_TIMESTAMP)) {
        bool nanos = type->scale == 9;
        int64_t factor = days    ? MILLIS_PER_DAY * 1000LL
                         : nanos ? 1
                                 : POWERS_OF_TEN[6 - type->scale];
        values_widen(values, 0, values->count, vector->values + at);
        if (counts_scale(vector->values + at, values->count, factor,
                         nanos ? -SAFE_NANOS : (FIRST_SECOND + SECONDS_PER_DAY) * 1000000 / factor,
                         nanos ? SAFE_NANOS : (LAST_SECOND - SECONDS_PER_DAY) * 1000000 / factor)) {
            memset(vector->forms + at, FORM_INTEGER, values->count);
            values_clear_nulls(values, vector, at);
            return true;
        }
    }
    return values_spell(values, spell_ticks, vector, at, fault);
}

static const char *spell_time(const Values *values, size_t index, GString *buffer, Cell *cell)
{
    Moment moment = moment_read(values, index);
    TimeFormat format = value_type_time_format(&values->type);
    if (format.precision != PRECISION_DATE)
        format.precision = time_precision_needed(moment.nanos);
    format.nanos = format.precision == PRECISION_NANOS;
    int64_t ticks;
    const char *reason = moment_to_ticks(moment, &format, &ticks);
    if (!reason)
        *cell = cell_of_text(buffer->str, time_print(buffer->str, &format, ticks) - buffer->str);
    return reason;
}

static const char *spell_clock(const Values *values, size_t index, GString *buffer, Cell *cell)
{
    Moment moment = moment_read(values, index);
    if (moment.seconds < 0 || moment.seconds + (moment.nanos > 0) > SECONDS_PER_DAY)
        return "is not a time of day";
    int seconds = (int)moment.seconds;
    int decimals = 3 * (int)(time_precision_needed(moment.nanos) - PRECISION_SECONDS);
    g_string_printf(buffer, "%02d:%02d:%02d.%09d", seconds / 3600, seconds / 60 % 60, seconds % 60,
                    moment.nanos);
    *cell = cell_of_text(buffer->str, strlen("13:00:00") + decimals + (decimals > 0));
    return NULL;
}

static Cell seconds_spell(int64_t count, int scale, char buffer[CELL_PRINT_MAX])
{
    for (; scale && count % 10 == 0; scale--)
        count /= 10;
    if (magnitude(count) < (uint64_t)POWERS_OF_TEN[DIGITS_MAX])
        return (Cell){.digits = count, .form = (uint8_t)(FORM_INTEGER + scale)};
    int length = g_snprintf(buffer, CELL_PRINT_MAX, "%" G_GINT64_FORMAT, count);
    memmove(buffer + length - scale + 1, buffer + length - scale, scale);
    buffer[length - scale] = '.';
    return cell_of_text(buffer, length + (scale > 0));
}

static const char *spell_duration(const Values *values, size_t index, GString *buffer, Cell *cell)
{
    int64_t count;
    memcpy(&count, values_at(values, index), sizeof count);
    *cell = seconds_spell(count, values->type.scale, buffer->str);
    return NULL;
}

static const char *spell_interval(const Values *values, size_t index, GString *buffer, Cell *cell)
{
    struct {
        uint32_t months, days, millis;
    } parts;
    memcpy(&parts, values_at(values, index), sizeof parts);
    *cell = seconds_spell((int64_t)parts.days * MILLIS_PER_DAY + parts.millis, 3, buffer->str);
    return parts.months ? "is an interval of months, which is no number of seconds" : NULL;
}

bool moments_read(const Values *values, Vector *vector, size_t at, ValueFault *fault)
{
    BinaryKind kind = values->type.kind;
    ValueSpeller spell = kind == VALUE_DURATION   ? spell_duration
                         : kind == VALUE_INTERVAL ? spell_interval
                         : kind == VALUE_CLOCK    ? spell_clock
                                                  : spell_time;
    return values_spell(values, spell, vector, at, fault);
}
