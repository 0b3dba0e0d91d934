/* What where/ and except/ ask of one column. Columns go by name, so that it suits every version. */
#pragma once

#include "store/table/schema.h"

/* Numbers are compared by value, keys in NFC, and other text byte for byte. */
typedef struct {
    char *column; /* NULL for the time, whose values are all intervals */
    GStrv values; /* a cell must have any of these; "" is the empty cell */
    /* A value with ".." is a range of this type. With TYPE_TEXT, none is a range. */
    ColumnType range_type;
    bool is_negated;
    const char *value; /* lent by @values, if the condition is just that one value; else NULL */
} Condition;

/* An array of Condition that owns them. */
GArray *conditions_new(void);

/* That @column has exactly @value. */
void conditions_add(GArray *conditions, const char *column, const char *value);

/* Copies the other fields of @model, and sets `value`. */
void conditions_add_like(GArray *conditions, const Condition *model);

/* Whether @value, one of the condition's, is FROM..TO. */
bool condition_has_range(const Condition *condition, const char *value);

/* The canonical spelling of @value, one of the condition's, in that @column of @schema. */
char *condition_spell(const char *value, const Schema *schema, size_t column);
