/* Measures columns. Plain decimals, which nearly all numbers are, never pass through text. */
#include "store/table/profile.h"

#include <float.h>
#include <math.h>

#include "store/table/source_map.h"
#include "store/value/number.h"

/* The profiles of some rows, one for each column. */
typedef struct {
    size_t count;
    ValueProfile columns[];
} BlockProfile;

ValueKind profile_kind(const ValueProfile *profile, ColumnType type)
{
    if (type == TYPE_INTEGER && !profile->past_64_bits)
        return KIND_INTEGER;
    if (type != TYPE_INTEGER && !profile->inexact)
        return KIND_DOUBLE;
    return profile_fits_decimal(profile, PROFILE_DECIMAL_DIGITS, profile->decimals) ? KIND_DECIMAL
                                                                                    : KIND_TEXT;
}

bool double_keeps_number(double nearest, Cell cell)
{
    if (cell.form == FORM_INTEGER)
        return (int64_t)nearest == cell.digits;
    if (cell.form != FORM_TEXT)
        return true;

    NumberSize size = number_measure(cell);
    if (size.infinite || !size.significant)
        return true;
    if (!isfinite(nearest) || nearest == 0)
        return false;
    if (!size.whole)
        return true;
    char exact[DBL_MAX_10_EXP + sizeof "-1"];
    int length = g_snprintf(exact, sizeof exact, "%.0f", nearest);
    return number_equal(cell, cell_of_text(exact, length));
}

void profile_merge(ValueProfile *profile, const ValueProfile *other)
{
    profile->filled |= other->filled;
    profile->fraction |= other->fraction;
    profile->infinite |= other->infinite;
    profile->past_64_bits |= other->past_64_bits;
    profile->inexact |= other->inexact;
    profile->far_times |= other->far_times;
    profile->digits = MAX(profile->digits, other->digits);
    profile->decimals = MAX(profile->decimals, other->decimals);
    profile->text_bytes = MAX(profile->text_bytes, other->text_bytes);
}

static void add_number(ValueProfile *profile, Cell cell)
{
    NumberSize size = number_measure(cell);
    int64_t integer = 0;
    /* What is certain already is not tested again, as these two take long. */
    bool past_64_bits = !profile->past_64_bits && size.whole && !number_to_integer(cell, &integer);
    bool inexact = !profile->inexact && !double_keeps_number(number_to_double(cell), cell);
    profile_merge(profile, &(ValueProfile){.filled = true,
                                           .fraction = !size.whole,
                                           .infinite = size.infinite,
                                           .past_64_bits = past_64_bits,
                                           .inexact = inexact,
                                           .digits = size.digits,
                                           .decimals = size.decimals});
}

/* Of the plain decimals of one form, only the largest needs measuring, and integers past 2^53. */
static void add_numbers(ValueProfile *profile, const Vector *vector, size_t rows)
{
    int64_t largest[FORM_TEXT + 1];
    for (size_t form = 0; form <= FORM_TEXT; form++)
        largest[form] = -1;

    for (size_t row = 0; row < rows; row++) {
        uint8_t form = vector->forms[row];
        int64_t digits = ABS(vector->values[row]);
        if (G_LIKELY(digits <= largest[form]))
            continue;
        if (form == FORM_TEXT)
            add_number(profile, vector_get(vector, row));
        else
            largest[form] = digits;
    }
    for (uint8_t form = FORM_INTEGER; form_is_decimal(form); form++)
        if (largest[form] >= 0)
            add_number(profile, (Cell){.digits = largest[form], .form = form});

    for (size_t row = 0; !digits_fit_double(largest[FORM_INTEGER]) && row < rows; row++)
        if (vector->forms[row] == FORM_INTEGER)
            profile->inexact |=
                !double_keeps_number((double)vector->values[row], vector_get(vector, row));
}

static void add_texts(ValueProfile *profile, const Vector *vector, size_t rows)
{
    for (size_t row = 0; row < rows; row++) {
        Cell cell = vector_get(vector, row);
        size_t length = form_is_decimal(cell.form)
                            ? decimal_length(cell.digits, cell.form - FORM_INTEGER)
                            : cell.length;
        profile->text_bytes = MAX(profile->text_bytes, (int)length);
    }
    profile->filled = profile->text_bytes > 0;
}

void profile_add_cells(ValueProfile *profile, ColumnType type, const Vector *vector, size_t rows)
{
    (type_is_numeric(type) ? add_numbers : add_texts)(profile, vector, rows);
    for (size_t row = 0; type == TYPE_TIMESTAMP && row < rows; row++) {
        Cell cell = vector_get(vector, row);
        profile->far_times |= cell.length >= 4 && (memcmp(cell.text, "1678", 4) < 0 ||
                                                   memcmp(cell.text, "2261", 4) > 0);
    }
}

static void *profile_block(const Block *block, const void *data, G_GNUC_UNUSED GError **error)
{
    const Schema *schema = data;
    BlockProfile *profile = g_malloc0(sizeof *profile + schema->count * sizeof(ValueProfile));
    profile->count = schema->count;
    for (size_t i = 0; i < schema->count; i++)
        profile_add_cells(&profile->columns[i], schema->columns[i].type, &block->columns[i],
                          block->rows);
    return profile;
}

static bool merge_block(void *next, void *data, G_GNUC_UNUSED GError **error)
{
    const BlockProfile *profile = next;
    ValueProfile *profiles = data;
    for (size_t i = 0; i < profile->count; i++)
        profile_merge(&profiles[i], &profile->columns[i]);
    return true;
}

ValueProfile *profile_scan(Source *source, GError **error)
{
    g_autofree ValueProfile *profiles = g_new0(ValueProfile, MAX(source->schema->count, 1));
    g_autoptr(SourceMap) blocks = source_map(source, profile_block, source->schema, g_free);
    return source_map_drain(blocks, merge_block, profiles, error) ? g_steal_pointer(&profiles)
                                                                  : NULL;
}
