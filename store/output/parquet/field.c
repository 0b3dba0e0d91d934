/* Chooses the fields of a Parquet file, and converts cells to their values. */
#include "store/output/parquet/field.h"

#include <string.h>

#include "store/base/problems.h"
#include "store/base/vectorize.h"
#include "store/output/values/convert.h"
#include "store/value/number.h"

enum {
    NANOS_PER_MICRO = 1000,
    KEY_DIGITS_BITS = 46,
    PADDING_MAX = 5, /* zeros after so many bits of digits, which 64 bits still hold */
};

/* No value is a NaN, so the key of any other number can be its double. */
static const uint64_t KEY_MARK = 0x7FF8000000000000;
static const uint64_t KEY_DIGITS_BIAS = (uint64_t)1 << (KEY_DIGITS_BITS - 1);

/* Dates are local midnights rather than Parquet's dates, which pandas would read as objects. */
static Field field_of_time(const Schema *schema)
{
    bool in_utc = schema->time.zoned && schema->time.precision != PRECISION_DATE;
    return (Field){.name = schema->time_name,
                   .column = FIELD_OF_TIME,
                   .type = in_utc ? FIELD_UTC_TIME : FIELD_WALL_TIME,
                   .nanos = schema->time.nanos,
                   .required = true};
}

bool field_parse_decimal(Field *field, const char *name)
{
    g_auto(GStrv) parts = g_regex_split_simple("^decimal\\((\\d\\d?), *(\\d\\d?)\\)$", name, 0, 0);
    if (g_strv_length(parts) < 3)
        return false;
    field->type = FIELD_DECIMAL;
    field->precision = (int)g_ascii_strtoll(parts[1], NULL, 10);
    field->scale = (int)g_ascii_strtoll(parts[2], NULL, 10);
    return field->scale <= field->precision && field->precision <= PROFILE_DECIMAL_DIGITS;
}

static void choose_number_type(Field *field, const Column *column, const ValueProfile *profile)
{
    static const FieldType TYPES[] = {[KIND_INTEGER] = FIELD_INT64,
                                      [KIND_DOUBLE] = FIELD_DOUBLE,
                                      [KIND_DECIMAL] = FIELD_DECIMAL,
                                      [KIND_TEXT] = FIELD_TEXT};
    if (column->origin && field_parse_decimal(field, column->origin) &&
        profile_fits_decimal(profile, field->precision, field->scale))
        return;
    field->type = TYPES[profile_kind(profile, column->type)];
    field->precision = PROFILE_DECIMAL_DIGITS;
    field->scale = profile->decimals;
}

static Field field_of_column(const Schema *schema, size_t index, const ValueProfile *profile)
{
    const Column *column = &schema->columns[index];
    Field field = {.name = column->name,
                   .column = (int)index,
                   .type = FIELD_TEXT,
                   .nanos = column->time.precision == PRECISION_NANOS};
    if (type_is_numeric(column->type))
        choose_number_type(&field, column, profile);
    else if (column->type == TYPE_BOOLEAN)
        field.type = FIELD_BOOLEAN;
    else if (column->type == TYPE_TIMESTAMP && !(field.nanos && profile->far_times))
        field.type = column->time.zoned ? FIELD_UTC_TIME : FIELD_WALL_TIME;
    return field;
}

GArray *fields_of_schema(const Schema *schema, const ValueProfile *profiles)
{
    GArray *fields = g_array_new(false, false, sizeof(Field));
    for (size_t i = 0; i < schema->count; i++) {
        Field field = field_of_column(schema, i, profiles ? &profiles[i] : &(ValueProfile){0});
        g_array_append_val(fields, field);
    }
    if (schema->time_name) {
        Field field = field_of_time(schema);
        g_array_insert_val(fields, schema->leading, field);
    }
    return fields;
}

static bool refuse_cell(const Field *field, Cell cell, GError **error)
{
    g_autofree char *whole = cell_dup(cell);
    g_autofree char *value = text_excerpt(whole, strlen(whole));
    return fail(error, ERROR_REFUSED, "column \"%s\": its type cannot hold %s exactly", field->name,
                value);
}

/* Times that the field counts otherwise than the dataset does. */
static bool convert_time(const Field *field, const TimeFormat *format, int64_t time, int64_t *word,
                         GError **error)
{
    if (field->type != FIELD_UTC_TIME)
        time = time_to_wall(format, time);
    *word = time;
    if (field->type == FIELD_DATE)
        *word = floor_divide(time, SECONDS_PER_DAY * time_ticks_per_second(format));
    if (field->type == FIELD_DATE || field->nanos == format->nanos)
        return true;
    *word = time / NANOS_PER_MICRO;
    if (time % NANOS_PER_MICRO == 0)
        return true;
    g_autofree char *text = time_dup(format, time);
    return fail(error, ERROR_REFUSED,
                "column \"%s\": %s would be rounded, as the table counts in microseconds; "
                "a .parquet file keeps nanoseconds",
                field->name, text);
}

static bool read_times(const Field *field, const TimeFormat *format, const Block *block,
                       int64_t *words, GError **error)
{
    if (field->type == (format->zoned ? FIELD_UTC_TIME : FIELD_WALL_TIME) &&
        field->nanos == format->nanos) {
        memcpy(words, block->times, block->rows * sizeof *words);
        return true;
    }
    for (size_t row = 0; row < block->rows; row++)
        if (!convert_time(field, format, block->times[row], &words[row], error))
            return false;
    return true;
}

/* A word for each row, whether or not its cell is filled. */
static bool convert_cells(const Field *field, const Vector *vector, size_t rows, int64_t *words)
{
    if (field->type == FIELD_DOUBLE) {
        g_autofree double *values = g_new(double, rows);
        bool fit = vector_to_doubles(vector, rows, values);
        memcpy(words, values, rows * sizeof *words);
        return fit;
    }
    if (field->type == FIELD_BOOLEAN) {
        g_autofree uint8_t *truths = g_malloc(rows);
        bool fit = vector_to_booleans(vector, rows, truths);
        for (size_t row = 0; fit && row < rows; row++)
            words[row] = truths[row];
        return fit;
    }
    const TimeFormat format = {.nanos = field->nanos};
    bool fit = field_has_times(field)
                   ? vector_to_ticks(vector, rows, &format, words)
                   : vector_to_integers(vector, rows, sizeof *words, true, 0, words);
    for (size_t row = 0; fit && field->type == FIELD_INT32 && row < rows; row++)
        fit = words[row] == (int32_t)words[row];
    const int64_t day = SECONDS_PER_DAY * time_ticks_per_second(&format);
    for (size_t row = 0; fit && field->type == FIELD_DATE && row < rows; row++) {
        fit = words[row] % day == 0;
        words[row] /= day;
    }
    return fit;
}

/* Moves the words of the filled cells to the front, and counts them. */
static size_t drop_empty(const Vector *vector, size_t rows, int64_t *words)
{
    if (!memchr(vector->forms, FORM_EMPTY, rows))
        return rows;
    size_t filled = 0;
    for (size_t row = 0; row < rows; row++) {
        words[filled] = words[row];
        filled += vector->forms[row] != FORM_EMPTY;
    }
    return filled;
}

static bool read_cells(const Field *field, const Vector *vector, size_t rows, int64_t *words,
                       size_t *count, GError **error)
{
    bool all_fit = !rows || convert_cells(field, vector, rows, words);
    for (size_t row = 0; !all_fit && row < rows; row++) {
        const Vector cell = {vector->values + row, vector->forms + row, .text = vector->text};
        if (!convert_cells(field, &cell, 1, &words[row]))
            return refuse_cell(field, vector_get(vector, row), error);
    }
    *count += drop_empty(vector, rows, words);
    return true;
}

bool field_read_words(const Field *field, const TimeFormat *format, const Block *block,
                      int64_t *words, size_t *count, GError **error)
{
    if (field->column == FIELD_OF_TIME) {
        *count += block->rows;
        return read_times(field, format, block, words, error);
    }
    return read_cells(field, &block->columns[field->column], block->rows, words, count, error);
}

/* The key of a short plain decimal is its form and digits, among the bits of a NaN. */
static inline uint64_t key_digits(uint64_t digits)
{
    return digits + KEY_DIGITS_BIAS;
}

/*
 * Pads all to the same decimals, so that 12.3 lies beside 12.31, and a dictionary need not hash.
 * False unless every cell is a short plain decimal, or empty.
 */
VECTORIZED static bool read_padded_keys(const int64_t *restrict digits,
                                        const uint8_t *restrict forms, size_t rows,
                                        int64_t *restrict keys)
{
    uint8_t most = FORM_INTEGER, least = UINT8_MAX;
    for (size_t row = 0; row < rows; row++) {
        most = MAX(most, forms[row]);
        least = MIN(least, (uint8_t)(forms[row] - FORM_INTEGER));
    }
    if (most > FORM_INTEGER + DECIMALS_MAX || most - FORM_INTEGER - least > PADDING_MAX)
        return false;
    uint64_t seen = 0, mark = KEY_MARK | (uint64_t)most << KEY_DIGITS_BITS;
    for (size_t row = 0; row < rows; row++)
        keys[row] = most - forms[row];
    for (size_t row = 0; row < rows; row++) {
        int64_t zeros = keys[row];
        uint64_t padded = (uint64_t)digits[row] * (zeros & 1 ? 10 : 1) * (zeros & 2 ? 100 : 1) *
                          (zeros & 4 ? 10000 : 1);
        seen |= key_digits(padded) | key_digits(digits[row]);
        keys[row] = (int64_t)(mark | key_digits(padded));
    }
    return !(seen >> KEY_DIGITS_BITS);
}

bool field_read_keys(const Field *field, const Block *block, int64_t *keys, size_t *count,
                     GError **error)
{
    const Vector *vector = &block->columns[field->column];
    size_t rows = block->rows;
    if (field->type != FIELD_DOUBLE || !read_padded_keys(vector->values, vector->forms, rows, keys))
        return read_cells(field, vector, rows, keys, count, error);
    *count += drop_empty(vector, rows, keys);
    return true;
}

void field_convert_keys(const Field *field, int64_t *keys, size_t count)
{
    if (field->type != FIELD_DOUBLE)
        return;
    g_autoptr(Block) cells = block_new(1, count);
    for (size_t i = 0; i < count; i++) {
        uint64_t key = (uint64_t)keys[i];
        cells->columns->values[i] = (int64_t)(key % (2 * KEY_DIGITS_BIAS) - KEY_DIGITS_BIAS);
        cells->columns->forms[i] = (key >> KEY_DIGITS_BITS) % FORM_TEXT;
    }
    g_autofree double *values = g_new(double, count);
    vector_to_doubles(cells->columns, count, values);
    for (size_t i = 0; i < count; i++)
        if (((uint64_t)keys[i] & KEY_MARK) == KEY_MARK)
            memcpy(&keys[i], &values[i], sizeof *keys);
}

bool field_read_bytes(const Field *field, Cell cell, char buffer[CELL_PRINT_MAX], Text *bytes,
                      GError **error)
{
    if (field->type == FIELD_TEXT) {
        *bytes = cell_text(cell, buffer);
        return true;
    }
    __int128_t value = 0;
    if (!number_to_scaled(cell, field->precision, field->scale, &value))
        return refuse_cell(field, cell, error);
    uint64_t halves[] = {GUINT64_TO_BE((uint64_t)(value >> 64)), GUINT64_TO_BE((uint64_t)value)};
    *bytes = (Text){memcpy(buffer, halves, sizeof halves), sizeof halves};
    return true;
}
