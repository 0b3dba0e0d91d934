/* Every input becomes delimited UTF-8 text before it is read. This is that text. */
#pragma once

#include "store/input/payload.h"
#include "store/input/records.h"
#include "store/input/scan.h"

typedef struct {
    ColumnHint hint;
    bool native; /* it holds a producer's own numbers, so its decimal mark is a point */
} FieldHint;

/* Owns all that it points to. */
typedef struct {
    char *name;
    const char *format; /* for the log, unless it is plain text */
    Payload payload;
    Dialect dialect; /* its separator is 0 if that must be found */
    GStrv names;     /* NULL if the header is among the lines */
    GArray *hints;   /* a FieldHint for each of the first fields, or NULL */
    bool nrt;
    bool partial;           /* see InputFile */
    int64_t first_new_line; /* the rows above it were committed before */
} Table;

void table_clear(Table *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Table, table_clear)

/* Takes what @table holds, and leaves it zeroed. */
Source *table_open(Table *table, const ReadContext *context, GError **error);

/* Fills @table, which does not need @records afterwards. */
bool records_to_table(Records *records, Table *table, GError **error);
