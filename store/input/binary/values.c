#include "store/input/binary/values.h"

#include "store/base/vectorize.h"
#include "store/input/binary/arrays.h"

static bool nulls_read(const Values *values, Vector *vector, size_t at,
                       G_GNUC_UNUSED ValueFault *fault)
{
    vector_clear(&(Vector){.values = vector->values + at, .forms = vector->forms + at},
                 values->count);
    return true;
}

static bool booleans_read(const Values *values, Vector *vector, size_t at,
                          G_GNUC_UNUSED ValueFault *fault)
{
    int64_t cells[2];
    cells[false] = vector_add_text(vector, "false", strlen("false"));
    cells[true] = vector_add_text(vector, "true", strlen("true"));
    const uint8_t *data = values->data;
    int64_t *out = vector->values + at;
    for (size_t i = 0, first = values->first, count = values->count; i < count; i++)
        out[i] = cells[values->type.width ? data[first + i] != 0 : bit_get(data, first + i)];
    memset(vector->forms + at, FORM_TEXT, values->count);
    values_clear_nulls(values, vector, at);
    return true;
}

bool values_read(const Values *values, Vector *vector, size_t at, ValueFault *fault)
{
    static const ValuesReader READERS[] = {
        [VALUE_NULL] = nulls_read,        [VALUE_BOOLEAN] = booleans_read,
        [VALUE_SIGNED] = integers_read,   [VALUE_UNSIGNED] = integers_read,
        [VALUE_DECIMAL] = integers_read,  [VALUE_FLOAT] = floats_read,
        [VALUE_DURATION] = moments_read,  [VALUE_INTERVAL] = moments_read,
        [VALUE_CLOCK] = moments_read,     [VALUE_DATE] = moments_read,
        [VALUE_TIMESTAMP] = moments_read, [VALUE_INT96] = moments_read,
        [VALUE_TEXT] = strings_read,      [VALUE_BINARY] = strings_read,
        [VALUE_UUID] = strings_read,
    };
    return !values->count || READERS[values->type.kind](values, vector, at, fault);
}

/* These cells point into the text of @dictionary. Makes them point into that of @vector. */
VECTORIZED static bool texts_adopt(const Vector *dictionary, size_t count, Vector *vector,
                                   size_t at, ValueFault *fault)
{
    int64_t *restrict values = vector->values + at;
    const uint8_t *restrict forms = vector->forms + at;
    size_t picked_bytes = 0;
    for (size_t i = 0; i < count && picked_bytes < dictionary->text_bytes; i++)
        picked_bytes += forms[i] == FORM_TEXT ? (uint32_t)values[i] : 0;
    if (dictionary->text_bytes <= picked_bytes && !text_room_fault(vector, 0)) {
        int64_t shift = vector_add_text(vector, dictionary->text, dictionary->text_bytes) &
                        ~(int64_t)UINT32_MAX;
        for (size_t i = 0; shift && i < count; i++)
            values[i] += shift & -(int64_t)(forms[i] == FORM_TEXT);
        return true;
    }
    for (size_t i = 0; i < count; i++) {
        if (forms[i] != FORM_TEXT)
            continue;
        const char *reason = text_room_fault(vector, 0);
        if (reason)
            return value_refuse(fault, i, reason);
        values[i] =
            vector_add_text(vector, dictionary->text + (values[i] >> 32), (uint32_t)values[i]);
    }
    return true;
}

VECTORIZED static uint64_t greatest_of(const int64_t *indexes, size_t count)
{
    uint64_t greatest = 0;
    for (size_t i = 0; i < count; i++)
        greatest = MAX(greatest, (uint64_t)indexes[i]);
    return greatest;
}

/* Replaces each index in @values by its entry. */
static void entries_pick(const Vector *dictionary, size_t count, int64_t *restrict values,
                         uint8_t *restrict forms)
{
    const int64_t *restrict entries = dictionary->values;
    const uint8_t *restrict entry_forms = dictionary->forms;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        int64_t index = values[i];
        forms[i] = entry_forms[index];
        values[i] = entries[index];
    }
}

bool values_look_up(const Values *indexes, const Vector *dictionary, size_t size, Vector *vector,
                    size_t at, ValueFault *fault)
{
    size_t count = indexes->count;
    if (!count)
        return true;
    int64_t *values = vector->values + at;
    values_widen(indexes, 0, count, values);
    bool are_within = greatest_of(values, count) < size;
    for (size_t i = 0; !are_within && i < count; i++) {
        if ((uint64_t)values[i] >= size && values_has(indexes, i))
            return value_refuse(fault, i, "is not in its dictionary");
    }
    if (are_within)
        entries_pick(dictionary, count, values, vector->forms + at);
    values_clear_nulls(indexes, vector, at);
    return !are_within || !dictionary->text_bytes ||
           texts_adopt(dictionary, count, vector, at, fault);
}
