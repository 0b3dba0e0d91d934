#include "store/input/binary/arrays.h"

#include "store/base/vectorize.h"

#define WIDEN(Type)                                            \
    for (size_t i = 0; i < count; i++) {                       \
        Type value;                                            \
        memcpy(&value, data + i * sizeof value, sizeof value); \
        out[i] = (int64_t)value;                               \
    }

VECTORIZED static void widen(const char *restrict data, size_t width, bool is_signed, size_t count,
                             int64_t *restrict out)
{
    if (width == 8)
        memcpy(out, data, count * sizeof *out);
    else if (width == 4 && is_signed)
        WIDEN(int32_t)
    else if (width == 4)
        WIDEN(uint32_t)
    else if (width == 2 && is_signed)
        WIDEN(int16_t)
    else if (width == 2)
        WIDEN(uint16_t)
    else if (is_signed)
        WIDEN(int8_t) /* NOLINT(bugprone-signed-char-misuse): it is a number */
    else
        WIDEN(uint8_t)
}

/* Zeroes the nulls among @count values from @index on, and their forms too unless that is NULL. */
static void zero_nulls(const Values *values, size_t index, size_t count, int64_t *out,
                       uint8_t *forms)
{
    for (size_t i = 0; values->validity && i < count;) {
        size_t bit = values->first + index + i, taken = MIN(8 - bit % 8, count - i);
        unsigned nulls = ~(unsigned)values->validity[bit / 8] >> bit % 8 & ((1U << taken) - 1);
        for (; nulls; nulls &= nulls - 1) {
            out[i + __builtin_ctz(nulls)] = 0;
            if (forms)
                forms[i + __builtin_ctz(nulls)] = FORM_EMPTY;
        }
        i += taken;
    }
}

void values_widen(const Values *values, size_t index, size_t count, int64_t *out)
{
    bool is_signed = values->type.kind != VALUE_UNSIGNED && values->type.kind != VALUE_FLOAT;
    widen(values_at(values, index), values->type.width, is_signed, count, out);
    zero_nulls(values, index, count, out, NULL);
}

void values_clear_nulls(const Values *values, Vector *vector, size_t at)
{
    zero_nulls(values, 0, values->count, vector->values + at, vector->forms + at);
}

static inline uint64_t offset_get(const Values *values, size_t index)
{
    const char *at = (const char *)values->offsets + (values->first + index) * values->offset_width;
    uint32_t narrow;
    uint64_t wide;
    if (values->offset_width == sizeof narrow)
        return *(uint32_t *)memcpy(&narrow, at, sizeof narrow);
    return *(uint64_t *)memcpy(&wide, at, sizeof wide);
}

bool values_bytes(const Values *values, size_t index, Text *bytes)
{
    if (values->texts) {
        *bytes = values->texts[values->first + index];
    } else if (values->offsets) {
        uint64_t start = offset_get(values, index), end = offset_get(values, index + 1);
        if (start > end || end > values->data_bytes)
            return false;
        *bytes = (Text){start < end ? (const char *)values->data + start : "", end - start};
    } else {
        *bytes = (Text){values_at(values, index), values->type.width};
    }
    return true;
}

bool values_spell(const Values *values, ValueSpeller spell, Vector *vector, size_t at,
                  ValueFault *fault)
{
    g_autoptr(GString) buffer = g_string_sized_new(2 * (size_t)CELL_PRINT_MAX);
    for (size_t i = 0; i < values->count; i++) {
        Cell cell = cell_of_text(NULL, 0);
        const char *reason =
            values_has(values, i) ? spell(values, i, g_string_truncate(buffer, 0), &cell) : NULL;
        if (!reason && cell.form == FORM_TEXT)
            reason = text_room_fault(vector, cell.length);
        if (reason)
            return value_refuse(fault, i, reason);
        vector_set(vector, at + i, cell);
    }
    return true;
}
