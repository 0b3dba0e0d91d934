/*
 * Turns arrays of binary values into cells, for Parquet, Arrow and frames alike. A cell is what
 * the value would give in a CSV file, so the same rows are stored alike by every route.
 */
#pragma once

#include "store/base/limits.h"
#include "store/table/block.h"

typedef enum {
    VALUE_NULL,      /* has no data */
    VALUE_BOOLEAN,   /* a bit each or, with a width of 1, a byte: true or false */
    VALUE_SIGNED,    /* 1, 2, 4 or 8 bytes */
    VALUE_UNSIGNED,  /* likewise */
    VALUE_FLOAT,     /* 2, 4 or 8 bytes: see shortest_cell() */
    VALUE_DECIMAL,   /* two's complement of up to 32 bytes, with all of its decimals: 1.50 */
    VALUE_DURATION,  /* 8 bytes: a number of seconds */
    VALUE_INTERVAL,  /* Parquet's months, days and milliseconds: likewise, if it has no months */
    VALUE_CLOCK,     /* 4 or 8 bytes since midnight: 13:00:00 */
    VALUE_DATE,      /* 4 bytes of days, or 8 of milliseconds, since 1970 */
    VALUE_TIMESTAMP, /* 8 bytes since 1970: 2024-03-01 13:00:00 */
    VALUE_INT96,     /* 8 bytes of nanoseconds since midnight, and 4 of the Julian day */
    VALUE_TEXT,      /* UTF-8 */
    VALUE_BINARY,    /* text if it is plainly that, and otherwise as in \x00ff */
    VALUE_UUID,      /* 16 bytes */
} BinaryKind;

typedef struct {
    BinaryKind kind;
    size_t width;     /* in bytes; 0 for bits, and for values of varying length */
    int scale;        /* a decimal's decimals; for a unit of time, those of a second: 0, 3, 6, 9 */
    int precision;    /* a decimal's digits, or the bits of an integer that is stored wider; or 0 */
    bool big_endian;  /* of a decimal */
    bool zoned;       /* a timestamp counts in UTC, and not in wall time */
    const Zone *zone; /* where it is shown; NULL if the file does not say */
} ValueType;

/* Laid out as in Arrow. Nothing need be aligned, and a null may hold any value. */
typedef struct {
    ValueType type;
    size_t first, count;     /* which of the arrays' values are meant */
    const uint8_t *validity; /* a bit each, from the lowest, that is 0 for a null; may be NULL */
    const void *data;
    /* For a varying length, either where each starts and the last ends among @data_bytes, */
    const void *offsets;
    size_t offset_width, data_bytes;
    const Text *texts; /* or each by itself */
} Values;

/* Why a value is refused, as in "is not valid UTF-8", and which, counting from Values.first. */
typedef struct {
    size_t index;
    const char *reason;
} ValueFault;

/* The functions below set the cells of @vector from the row @at on, and run on any thread. */
typedef bool (*ValuesReader)(const Values *values, Vector *vector, size_t at, ValueFault *fault);

bool values_read(const Values *values, Vector *vector, size_t at, ValueFault *fault);

/*
 * For a type that has times: gives ticks of value_type_time_format(), as whole numbers. To fill a
 * block's times, pass a Vector with those as its `values`; its `forms` then show the nulls.
 */
bool values_read_ticks(const Values *values, Vector *vector, size_t at, ValueFault *fault);

/* Copies the cells that the integers @indexes pick from the @size cells of @dictionary. */
bool values_look_up(const Values *indexes, const Vector *dictionary, size_t size, Vector *vector,
                    size_t at, ValueFault *fault);

static inline bool value_type_has_times(const ValueType *type)
{
    return type->kind == VALUE_DATE || type->kind == VALUE_TIMESTAMP || type->kind == VALUE_INT96;
}

/* Counts nanoseconds if the scale is 9. Its precision is the type's, not the least that will do. */
TimeFormat value_type_time_format(const ValueType *type);
