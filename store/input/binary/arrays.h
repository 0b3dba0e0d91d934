/* What the readers of each kind of value share. Only values.h is for other folders. */
#pragma once

#include "store/input/binary/values.h"

enum {
    VALUES_RUN = 256 /* values that are widened together, on the stack */
};

static inline bool bit_get(const uint8_t *bits, size_t index)
{
    return bits[index / 8] >> index % 8 & 1;
}

static inline bool values_has(const Values *values, size_t index)
{
    return !values->validity || bit_get(values->validity, values->first + index);
}

/* Where a value of fixed width is. */
static inline const char *values_at(const Values *values, size_t index)
{
    return (const char *)values->data + (values->first + index) * values->type.width;
}

/* Returns false, for `return value_refuse(...)`. */
static inline bool value_refuse(ValueFault *fault, size_t index, const char *reason)
{
    *fault = (ValueFault){index, reason};
    return false;
}

/* Why @vector cannot take a text of @length bytes, or NULL. A cell has 31 bits for its offset. */
static inline const char *text_room_fault(const Vector *vector, size_t length)
{
    if (length > LIMIT_CELL_BYTES)
        return "is longer than the limit of 1 MiB";
    return vector->text_bytes > INT32_MAX - LIMIT_CELL_BYTES ? "follows too much text" : NULL;
}

/* Copies @count integers of 1, 2, 4 or 8 bytes, from @index on. Nulls become 0. */
void values_widen(const Values *values, size_t index, size_t count, int64_t *out);

/* Empties the cells of the nulls. */
void values_clear_nulls(const Values *values, Vector *vector, size_t at);

/* The bytes of a value of any width. False if its offsets are not in order within the data. */
bool values_bytes(const Values *values, size_t index, Text *bytes);

/* Spells the value at @index, which is not null. Returns why it is refused, or NULL. */
typedef const char *(*ValueSpeller)(const Values *values, size_t index, GString *buffer,
                                    Cell *cell);

/* The slow and general way: one value at a time. */
bool values_spell(const Values *values, ValueSpeller spell, Vector *vector, size_t at,
                  ValueFault *fault);

/* Each is a ValuesReader for some kinds. */
bool floats_read(const Values *values, Vector *vector, size_t at, ValueFault *fault);
bool integers_read(const Values *values, Vector *vector, size_t at, ValueFault *fault);
bool strings_read(const Values *values, Vector *vector, size_t at, ValueFault *fault);
bool moments_read(const Values *values, Vector *vector, size_t at, ValueFault *fault);
