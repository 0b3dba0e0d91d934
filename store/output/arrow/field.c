#include "store/output/arrow/field.h"

#include "store/output/values/convert.h"
#include "store/table/profile.h"
#include "store/table/source_map.h"

const char *arrow_zone_name(const TimeFormat *time)
{
    return time->zone && !zone_is_missing(time->zone) ? zone_name(time->zone) : "UTC";
}

/* Dates are local midnights rather than Arrow's dates, which pandas would read as objects. */
static void field_set_time(ArrowField *field, TimeFormat time)
{
    field->kind = ARROW_TIMESTAMP;
    field->scale = time.nanos ? 9 : 6;
    field->time = time;
    if (time.zoned && time.precision != PRECISION_DATE)
        field->zone = arrow_zone_name(&time);
}

static void field_set_decimal(ArrowField *field, int precision, int scale)
{
    *field = (ArrowField){field->name,        field->column, ARROW_DECIMAL,
                          sizeof(__int128_t), precision,     .scale = scale};
}

static void field_follow_origin(ArrowField *field, const char *origin)
{
    char *end;
    if (field->kind == ARROW_TEXT) {
        field->is_category = g_str_equal(origin, "category");
    } else if (field->kind == ARROW_FLOAT && g_str_equal(origin, "float32")) {
        field->width = sizeof(float);
    } else if (field->kind == ARROW_SIGNED && strstr(origin, "int")) {
        field->kind = *origin == 'u' ? ARROW_UNSIGNED : ARROW_SIGNED;
        long bits = strtol(strstr(origin, "int") + strlen("int"), NULL, 10);
        field->width = bits == 8 || bits == 16 || bits == 32 ? bits / 8 : 8;
    } else if (field->kind == ARROW_FLOAT && g_str_has_prefix(origin, "decimal(")) {
        long precision = strtol(origin + strlen("decimal("), &end, 10);
        long scale = *end ? strtol(end + 1, NULL, 10) : -1;
        precision = MIN(precision, PROFILE_DECIMAL_DIGITS);
        if (precision > 0 && scale >= 0 && scale <= precision)
            field_set_decimal(field, (int)precision, (int)scale);
    }
}

static ArrowField field_of_column(const Column *column, size_t index)
{
    ArrowField field = {column->name, (int)index, ARROW_FLOAT, .width = 8};
    if (column->type == TYPE_TIMESTAMP)
        field_set_time(&field, timestamp_time_format(&column->time));
    else if (column->type == TYPE_INTEGER)
        field.kind = ARROW_SIGNED;
    else if (column->type == TYPE_BOOLEAN)
        field = (ArrowField){column->name, (int)index, ARROW_BOOLEAN, .width = 1};
    else if (column->type == TYPE_TEXT)
        field = (ArrowField){column->name, (int)index, .kind = ARROW_TEXT};
    if (column->origin)
        field_follow_origin(&field, column->origin);
    return field;
}

GArray *arrow_fields_of(const Schema *schema)
{
    GArray *fields = g_array_new(false, false, sizeof(ArrowField));
    for (size_t i = 0; i < schema->count; i++) {
        ArrowField field = field_of_column(&schema->columns[i], i);
        g_array_append_val(fields, field);
    }
    if (schema->time_name) {
        ArrowField field = {schema->time_name, ARROW_TIME_COLUMN, .width = 8};
        field_set_time(&field, schema->time);
        g_array_insert_val(fields, schema->leading, field);
    }
    return fields;
}

static bool times_convert(const ArrowField *field, const Block *block, int64_t *out)
{
    bool is_column = field->column != ARROW_TIME_COLUMN;
    if (is_column &&
        !vector_to_ticks(&block->columns[field->column], block->rows, &field->time, out))
        return false;
    const int64_t *ticks = is_column ? out : block->times;
    if (field->time.zoned && !field->zone) {
        for (size_t row = 0; row < block->rows; row++)
            out[row] = time_to_wall(&field->time, ticks[row]);
        ticks = out;
    }
    return ticks_to_unit(ticks, block->rows, &field->time, field->scale, out);
}

bool arrow_field_convert(const ArrowField *field, const Block *block, void *out)
{
    if (field->kind == ARROW_TIMESTAMP)
        return times_convert(field, block, out);
    const Vector *vector = &block->columns[field->column];
    switch (field->kind) {
    case ARROW_BOOLEAN:
        return vector_to_booleans(vector, block->rows, out);
    case ARROW_FLOAT:
        return field->width == sizeof(float) ? vector_to_floats(vector, block->rows, out)
                                             : vector_to_doubles(vector, block->rows, out);
    case ARROW_DECIMAL:
        return vector_to_decimals(vector, block->rows, field->precision, field->scale, out);
    default:
        return vector_to_integers(vector, block->rows, field->width, field->kind == ARROW_SIGNED,
                                  field->scale, out);
    }
}

char *arrow_field_format(const ArrowField *field)
{
    int size = g_bit_nth_lsf(field->width, -1);
    switch (field->kind) {
    case ARROW_BOOLEAN:
        return g_strdup("b");
    case ARROW_SIGNED:
        return g_strndup(&"csil"[size], 1);
    case ARROW_UNSIGNED:
        return g_strndup(&"CSIL"[size], 1);
    case ARROW_FLOAT:
        return g_strdup(field->width == sizeof(float) ? "f" : "g");
    case ARROW_DECIMAL:
        return g_strdup_printf("d:%d,%d", field->precision, field->scale);
    case ARROW_TIMESTAMP:
        return g_strdup_printf("ts%c:%s", "smun"[field->scale / 3], field -> zone ?: "");
    default:
        return g_strdup("U");
    }
}

/* What some rows show of one field. */
typedef struct {
    bool misfits;
    ValueProfile profile;
} Trial;

typedef struct {
    const GArray *fields;
    bool takes_profiles; /* which is slow, and needed only once a value has not fitted */
    Trial *trials;
} Trials;

static bool field_has_numbers(const ArrowField *field)
{
    return field->kind >= ARROW_SIGNED && field->kind <= ARROW_DECIMAL;
}

static bool field_always_fits(const ArrowField *field)
{
    return field->kind == ARROW_TEXT ||
           (field->column == ARROW_TIME_COLUMN && field->scale == (field->time.nanos ? 9 : 6));
}

static void *block_try(const Block *block, const void *data, G_GNUC_UNUSED GError **error)
{
    const Trials *all = data;
    const GArray *fields = all->fields;
    Trial *trials = g_new0(Trial, fields->len);
    g_autofree __int128_t *values = g_new(__int128_t, block->rows);
    for (size_t i = 0; i < fields->len; i++) {
        const ArrowField *field = &g_array_index(fields, ArrowField, i);
        trials[i].misfits = !field_always_fits(field) && !arrow_field_convert(field, block, values);
        if (!all->takes_profiles)
            continue;
        if (field_has_numbers(field))
            profile_add_cells(&trials[i].profile, TYPE_NUMBER, &block->columns[field->column],
                              block->rows);
        else if (trials[i].misfits && field->kind == ARROW_TIMESTAMP &&
                 field->column != ARROW_TIME_COLUMN)
            profile_add_cells(&trials[i].profile, TYPE_TIMESTAMP, &block->columns[field->column],
                              block->rows);
    }
    return trials;
}

static bool trials_merge(void *result, void *data, G_GNUC_UNUSED GError **error)
{
    const Trial *next = result;
    Trials *all = data;
    for (size_t i = 0; i < all->fields->len; i++) {
        all->trials[i].misfits |= next[i].misfits;
        profile_merge(&all->trials[i].profile, &next[i].profile);
    }
    return true;
}

static void field_widen(ArrowField *field, const ValueProfile *profile)
{
    int own_scale = field->time.nanos ? 9 : 6;
    bool was_integer = field->kind == ARROW_SIGNED || field->kind == ARROW_UNSIGNED;
    bool fits_decimal =
        !profile->infinite && profile->digits + profile->decimals <= PROFILE_DECIMAL_DIGITS;
    if (field->kind == ARROW_TIMESTAMP && field->scale != own_scale &&
        !(field->time.nanos && profile->far_times))
        field->scale = own_scale;
    else if (was_integer && !field->scale && !profile->fraction && !profile->past_64_bits)
        *field = (ArrowField){field->name, field->column, ARROW_SIGNED, .width = 8};
    else if (field_has_numbers(field) && fits_decimal &&
             (field->kind != ARROW_FLOAT || profile->inexact))
        field_set_decimal(field, PROFILE_DECIMAL_DIGITS, profile->decimals);
    else if (field_has_numbers(field) && !profile->inexact)
        *field = (ArrowField){field->name, field->column, ARROW_FLOAT, .width = 8};
    else
        *field = (ArrowField){field->name, field->column, .kind = ARROW_TEXT};
}

static bool trials_run(Trials *all, RowsOpener open, void *data, GError **error)
{
    g_autoptr(Source) rows = open(data, error);
    if (!rows)
        return false;
    g_autoptr(SourceMap) blocks = source_map(rows, block_try, all, g_free);
    return source_map_drain(blocks, trials_merge, all, error);
}

bool arrow_fields_widen(GArray *fields, RowsOpener open, void *data, GError **error)
{
    g_autofree Trial *trials = g_new0(Trial, fields->len);
    if (!trials_run(&(Trials){fields, true, trials}, open, data, error))
        return false;
    for (size_t i = 0; i < fields->len; i++)
        if (trials[i].misfits)
            field_widen(&g_array_index(fields, ArrowField, i), &trials[i].profile);
    return true;
}

bool arrow_fields_fit(GArray *fields, RowsOpener open, void *data, GError **error)
{
    bool is_certain = true;
    for (size_t i = 0; i < fields->len; i++)
        is_certain &= field_always_fits(&g_array_index(fields, ArrowField, i));
    if (is_certain)
        return true;

    g_autofree Trial *trials = g_new0(Trial, fields->len);
    if (!trials_run(&(Trials){fields, false, trials}, open, data, error))
        return false;
    for (size_t i = 0; i < fields->len; i++)
        if (trials[i].misfits)
            return arrow_fields_widen(fields, open, data, error);
    return true;
}
