/*
 * What a column's type says about its cells: which it takes, and which are equal or come first.
 *
 * Each value has one canonical cell. Keys, integers and timestamps are stored as that, so their
 * bytes are equal just when their values are. Other numbers and booleans keep their spelling.
 *
 *     number      1.5, 1000           from 1.50, 1e3
 *     integer     3                   from 3.0, +3
 *     boolean     true, false         from any letter case, and from 1, 0, t and f
 *     timestamp   2024-03-01 13:00:00, or in UTC and with a Z if the column is zoned
 */
#pragma once

#include "store/value/cell.h"
#include "store/value/stamp.h"

typedef enum {
    TYPE_UNDECIDED, /* no value yet; shown as a number column */
    TYPE_NUMBER,
    TYPE_TEXT,
    TYPE_INTEGER,
    TYPE_BOOLEAN,
    TYPE_TIMESTAMP,
    TYPE_COUNT,
} ColumnType;

enum {
    INTEGER_DIGITS_MAX = 38
};

/* Of a timestamp column. Zero for the other types. */
typedef struct {
    /* A value prints to this, or finer if it needs to. It is fixed, so no stored key changes. */
    TimePrecision printed;
    TimePrecision precision; /* the finest that it has been given, as a value or as a unit */
    bool zoned;
    const Zone *zone; /* in which it is shown, and times without an offset are read; may be NULL */
} TimestampFormat;

/* Whether its cells can be added up and drawn. */
static inline bool type_is_numeric(ColumnType type)
{
    return type == TYPE_UNDECIDED || type == TYPE_NUMBER || type == TYPE_INTEGER;
}

/* The narrowest type that holds the cells of both. */
ColumnType type_join(ColumnType a, ColumnType b);

/* As users see it, which is also the name of its list in dataset.ini. */
const char *type_name(ColumnType type);

/*
 * Makes @cell canonical, with any new text in @buffer. Returns NULL, or else why the column cannot
 * take it, as in "is not a whole number". An empty cell suits every type.
 */
const char *type_canonical(ColumnType type, const TimestampFormat *format, Cell *cell,
                           char buffer[CELL_PRINT_MAX]);

/* For two cells of a column of this type, however they are spelled. */
bool type_values_equal(ColumnType type, Cell a, Cell b);

/* Bytes that sort as the values of canonical cells do, with the empty cell first. */
Text type_sort_bytes(ColumnType type, Cell cell, char buffer[CELL_PRINT_MAX]);

/* Orders canonical cells as those bytes do. */
int type_compare(ColumnType type, Cell a, Cell b);

/* False unless @cell is true or false, in any letter case. */
bool boolean_parse(Cell cell, bool *value);

/* False unless @cell is an ISO 8601 date, with or without a time of day. */
bool timestamp_parse(Cell cell, Stamp *stamp);

/* The least precision that prints @stamp as it was written: 00:00 is not a bare date. */
TimePrecision timestamp_precision(const Stamp *stamp);

/* The unit and zone in which typed outputs count such a column. */
TimeFormat timestamp_time_format(const TimestampFormat *format);

/* A canonical cell in the ticks of @time, and back. False outside the years that those count. */
bool timestamp_to_ticks(Cell cell, const TimeFormat *time, int64_t *ticks);
Cell timestamp_of_ticks(const TimestampFormat *format, const TimeFormat *time, int64_t ticks,
                        char buffer[CELL_PRINT_MAX]);
