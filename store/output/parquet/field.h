/* A column of a Parquet file, and how cells become its values. */
#pragma once

#include "store/table/profile.h"

typedef enum {
    FIELD_DATE,
    FIELD_WALL_TIME,
    FIELD_UTC_TIME,
    FIELD_INT32,
    FIELD_INT64,
    FIELD_DOUBLE,
    FIELD_BOOLEAN,
    FIELD_DECIMAL,
    FIELD_TEXT,
} FieldType;

enum {
    FIELD_OF_TIME = -1
};

typedef struct {
    const char *name; /* lent */
    int column;       /* where its cells are: a column of the blocks, or FIELD_OF_TIME */
    FieldType type;
    bool nanos;            /* the unit of a wall or UTC time, else microseconds */
    int precision, scale;  /* of a decimal */
    bool required;         /* an empty cell does not fit */
    bool lacks_annotation; /* a wall time as release 0.1.0 described it, in a file that is read */
} Field;

/*
 * A Field for the time and for each column, in the order of data.csv. Without @profiles, each has
 * the type that such a column normally has, which may refuse a value.
 */
GArray *fields_of_schema(const Schema *schema, const ValueProfile *profiles);

/* Makes it the decimal that @name spells, as in decimal(12,2). False if it spells none that fits.
 */
bool field_parse_decimal(Field *field, const char *name);

static inline bool field_has_times(const Field *field)
{
    return field->type <= FIELD_UTC_TIME;
}

static inline bool field_has_numbers(const Field *field)
{
    return !field_has_times(field) && field->type != FIELD_BOOLEAN && field->type != FIELD_TEXT;
}

/* Whether its values are held in 64 bits, as an integer or as the bits of a double. */
static inline bool field_has_words(const Field *field)
{
    return field->type < FIELD_DECIMAL;
}

/*
 * Converts the filled cells of @block, and adds their number to @count. @words has room for all of
 * its rows. These two refuse a value that the field would not hold as it is.
 */
bool field_read_words(const Field *field, const TimeFormat *format, const Block *block,
                      int64_t *words, size_t *count, GError **error);

/*
 * As field_read_words() for a number column, but cheaper: gives keys, of which equal ones have
 * equal words. So a dictionary needs to convert only its distinct keys.
 */
bool field_read_keys(const Field *field, const Block *block, int64_t *keys, size_t *count,
                     GError **error);
void field_convert_keys(const Field *field, int64_t *keys, size_t count);

/* Sets @bytes to a filled cell's text, or to its big-endian decimal, which may be in @buffer. */
bool field_read_bytes(const Field *field, Cell cell, char buffer[CELL_PRINT_MAX], Text *bytes,
                      GError **error);
