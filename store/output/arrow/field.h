/* The columns of an Arrow table or a data frame: their types, and their values. */
#pragma once

#include "store/table/source.h"

typedef enum {
    ARROW_BOOLEAN,
    ARROW_SIGNED,
    ARROW_UNSIGNED,
    ARROW_FLOAT,
    ARROW_DECIMAL,
    ARROW_TIMESTAMP,
    ARROW_TEXT,
} ArrowKind;

enum {
    ARROW_TIME_COLUMN = -1
};

typedef struct {
    const char *name; /* lent from the schema */
    int column;       /* where its cells are: a column of the blocks, or ARROW_TIME_COLUMN */
    ArrowKind kind;
    size_t width;     /* of a value, in bytes; 1 for a boolean, and 0 for text */
    int precision;    /* of a decimal */
    int scale;        /* the decimals of a number, or those of a second */
    TimeFormat time;  /* in which its timestamps are stored */
    const char *zone; /* of a timestamp that counts in UTC; NULL for wall time */
    bool is_category; /* text that has a dictionary for each batch */
} ArrowField;

/*
 * An ArrowField for the time and for each column, in the order of data.csv. The types go by the
 * schema alone, so a rare value, such as 1e999 or 300 among int8, may not fit.
 */
GArray *arrow_fields_of(const Schema *schema);

/* Widens those that do not hold all values of the rows. Slow: for when one has not fitted. */
bool arrow_fields_widen(GArray *fields, RowsOpener open, void *data, GError **error);

/* The same after a quick reading, which mostly shows that there is no need. */
bool arrow_fields_fit(GArray *fields, RowsOpener open, void *data, GError **error);

/*
 * For all but text: writes a value of its width for each row. An empty cell gives NaN or 0. False
 * if a value does not fit.
 */
bool arrow_field_convert(const ArrowField *field, const Block *block, void *out);

/* As in Arrow's C interface, such as "tsu:UTC". For a category, that of its dictionary. */
char *arrow_field_format(const ArrowField *field);

/* In which zoned times are shown. */
const char *arrow_zone_name(const TimeFormat *time);
