/*
 * Rows whose producer knows their types: a query, the stored rows, or a columnar file. They obey
 * the very rules that text does, for the time column, names, types, zones, `missing` and keys. But
 * a cell is only parsed where those rules make it another type than it came as.
 */
#pragma once

#include "store/input/split/delimited_text.h"
#include "store/table/source.h"

typedef struct {
    const char *name;
    ColumnHint hint;
    /*
     * With HINT_TIME: NULL if the cells are text. Else they are whole numbers of this format's
     * ticks, and its precision prints each of them whole.
     */
    const TimeFormat *ticks;
    const char *origin; /* see Column; may be NULL */
    bool may_be_dates;  /* the precision of `ticks` is only a unit: plain midnights are dates */
} TypedColumn;

/* All that it points to must outlive the source. */
typedef struct {
    const char *name;    /* for messages, */
    int64_t lines_above; /* in which the first row is on the line after these */
    size_t count;
    const TypedColumn *columns;
    /*
     * Gives blocks with these columns, for each reading. Their times and the source's schema are
     * not used. Text is checked for its length, and for being UTF-8.
     */
    RowsOpener open;
    void *data;
    bool is_text_checked;     /* by the producer, already */
    GDestroyNotify free_data; /* if set, a source that has opened calls it when it is freed */
    const char *format;       /* for the log, or NULL */
} TypedInput;

/* A SourceOpener whose data is a TypedInput. The source says that it is typed. */
Source *typed_open(void *input, const ReadContext *context, GError **error);
