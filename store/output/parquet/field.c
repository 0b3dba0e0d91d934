/* Chooses the fields of a Parquet file, and converts cells to their values. */
#include "store/output/parquet/field.h"

#include <math.h>
#include <string.h>

#include "store/base/problems.h"
#include "store/base/vectorize.h"
#include "store/table/hash.h"
#include "store/value/number.h"

enum {
    NANOS_PER_MICRO = 1000,
    INT32_DIGITS = 10,
    INT64_DIGITS = 19,
    KEY_DIGITS_BITS = 46,
    SEEN_BITS = 8,
};

/* No value is a NaN, so the key of any other number can be its double. */
static const uint64_t KEY_MARK = 0x7FF8000000000000;
static const uint64_t KEY_DIGITS_BIAS = (uint64_t)1 << (KEY_DIGITS_BITS - 1);

/* By form. A double holds these exactly. */
static const double DIVISORS[] = {1,    1,    1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
                                  1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20};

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

static bool convert_integer(const Field *field, Cell cell, int64_t *word)
{
    bool narrow = field->type == FIELD_INT32;
    __int128_t value = 0;
    if (!number_to_scaled(cell, narrow ? INT32_DIGITS : INT64_DIGITS, 0, &value))
        return false;
    *word = narrow ? (int32_t)value : (int64_t)value;
    return *word == value;
}

VECTORIZED static bool are_plain_integers(const uint8_t *forms, size_t rows)
{
    uint8_t others = 0;
    for (size_t row = 0; row < rows; row++)
        others |= forms[row] ^ FORM_INTEGER;
    return !others;
}

static bool read_integers(const Field *field, const Vector *vector, size_t rows, int64_t *words,
                          size_t *count, GError **error)
{
    if (field->type == FIELD_INT64 && are_plain_integers(vector->forms, rows)) {
        memcpy(words, vector->values, rows * sizeof *words);
        *count += rows;
        return true;
    }
    uint8_t last_quick_form = field->type == FIELD_INT64 ? FORM_INTEGER : FORM_EMPTY;
    size_t filled = 0;
    for (size_t row = 0; row < rows; row++) {
        uint8_t form = vector->forms[row];
        if (G_LIKELY(form <= last_quick_form))
            words[filled] = vector->values[row];
        else if (!convert_integer(field, vector_get(vector, row), &words[filled]))
            return refuse_cell(field, vector_get(vector, row), error);
        filled += form != FORM_EMPTY;
    }
    *count += filled;
    return true;
}

/*
 * The nearest double, also of more digits than a double holds. The remainder is exact, and with at
 * most 20 decimals no quotient comes so close to a tie that rounding its correction could matter.
 */
static inline double divide_exactly(int64_t digits, double divisor)
{
    double high = (double)digits, low = (double)(digits - (int64_t)high);
    double quotient = high / divisor;
    return quotient + (fma(-quotient, divisor, high) + low) / divisor;
}

G_ALWAYS_INLINE static inline bool convert_double(const Vector *vector, size_t row, int64_t *word)
{
    uint8_t form = vector->forms[row];
    bool quick = form < G_N_ELEMENTS(DIVISORS) &&
                 (form != FORM_INTEGER || digits_fit_double(vector->values[row]));
    double value = G_LIKELY(quick) ? divide_exactly(vector->values[row], DIVISORS[form])
                                   : number_to_double(vector_get(vector, row));
    memcpy(word, &value, sizeof value);
    return quick || double_keeps_number(value, vector_get(vector, row));
}

/* The key of a short plain decimal is its form and digits, among the bits of a NaN. */
static inline uint64_t key_digits(int64_t digits)
{
    return (uint64_t)digits + KEY_DIGITS_BIAS;
}

static inline int64_t key_of(int64_t digits, uint8_t form)
{
    return (int64_t)(KEY_MARK | (uint64_t)form << KEY_DIGITS_BITS | key_digits(digits));
}

VECTORIZED static bool read_doubles(const Field *field, Vector vector, size_t rows, bool as_keys,
                                    int64_t *words, size_t *count, GError **error)
{
    size_t filled = 0;
    for (size_t row = 0; row < rows; row++) {
        uint8_t form = vector.forms[row];
        if (as_keys && form < FORM_TEXT && !(key_digits(vector.values[row]) >> KEY_DIGITS_BITS))
            words[filled] = key_of(vector.values[row], form);
        else if (!convert_double(&vector, row, &words[filled]))
            return refuse_cell(field, vector_get(&vector, row), error);
        filled += form != FORM_EMPTY;
    }
    *count += filled;
    return true;
}

static bool convert_word(const Field *field, Cell cell, int64_t *word)
{
    if (field->type == FIELD_BOOLEAN) {
        bool value, valid = boolean_parse(cell, &value);
        *word = value;
        return valid;
    }
    const TimeFormat format = {.nanos = field->nanos};
    int64_t unit = field->type == FIELD_DATE ? SECONDS_PER_DAY * time_ticks_per_second(&format) : 1,
            ticks;
    if (!timestamp_to_ticks(cell, &format, &ticks))
        return false;
    *word = ticks / unit;
    return ticks % unit == 0;
}

/* Booleans and timestamps. Equal cells mostly share their text, and are parsed once. */
static bool read_spelled(const Field *field, const Vector *vector, size_t rows, int64_t *words,
                         size_t *count, GError **error)
{
    struct {
        int64_t value, word;
    } seen[1 << SEEN_BITS] = {0};
    size_t filled = 0;
    for (size_t row = 0; row < rows; row++) {
        if (vector->forms[row] == FORM_EMPTY)
            continue;
        size_t slot = word_hash(vector->values[row]) >> (64 - SEEN_BITS);
        if ((vector->forms[row] != FORM_TEXT || seen[slot].value != vector->values[row]) &&
            !convert_word(field, vector_get(vector, row), &seen[slot].word))
            return refuse_cell(field, vector_get(vector, row), error);
        seen[slot].value = vector->values[row];
        words[filled++] = seen[slot].word;
    }
    *count += filled;
    return true;
}

bool field_read_words(const Field *field, const TimeFormat *format, const Block *block,
                      int64_t *words, size_t *count, GError **error)
{
    if (field->column == FIELD_OF_TIME) {
        *count += block->rows;
        return read_times(field, format, block, words, error);
    }
    const Vector *vector = &block->columns[field->column];
    if (field_has_times(field) || field->type == FIELD_BOOLEAN)
        return read_spelled(field, vector, block->rows, words, count, error);
    if (field->type == FIELD_DOUBLE)
        return read_doubles(field, *vector, block->rows, false, words, count, error);
    return read_integers(field, vector, block->rows, words, count, error);
}

/* The usual case, in a loop with no branch. False unless every cell is a short plain decimal. */
VECTORIZED static bool read_full_keys(Vector vector, size_t rows, int64_t *restrict keys)
{
    uint64_t digits = 0;
    uint8_t forms = 0;
    for (size_t row = 0; row < rows; row++) {
        keys[row] = key_of(vector.values[row], vector.forms[row]);
        digits |= key_digits(vector.values[row]);
        forms = MAX(forms, (uint8_t)(vector.forms[row] - FORM_INTEGER));
    }
    return forms <= DECIMALS_MAX && !(digits >> KEY_DIGITS_BITS);
}

bool field_read_keys(const Field *field, const Block *block, int64_t *keys, size_t *count,
                     GError **error)
{
    const Vector *vector = &block->columns[field->column];
    if (field->type != FIELD_DOUBLE)
        return read_integers(field, vector, block->rows, keys, count, error);
    if (!read_full_keys(*vector, block->rows, keys))
        return read_doubles(field, *vector, block->rows, true, keys, count, error);
    *count += block->rows;
    return true;
}

VECTORIZED void field_convert_keys(const Field *field, int64_t *keys, size_t count)
{
    for (size_t i = 0; field->type == FIELD_DOUBLE && i < count; i++) {
        uint64_t key = (uint64_t)keys[i];
        if ((key & KEY_MARK) != KEY_MARK)
            continue;
        int64_t digits = (int64_t)(key % (2 * KEY_DIGITS_BIAS) - KEY_DIGITS_BIAS);
        uint8_t form = (key >> KEY_DIGITS_BITS) % FORM_TEXT;
        convert_double(&(Vector){.values = &digits, .forms = &form}, 0, &keys[i]);
    }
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
