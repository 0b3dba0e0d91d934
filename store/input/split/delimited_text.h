/* Rows as delimited UTF-8 text, with what their format says about them. */
#pragma once

#include "store/input/container/payload.h"
#include "store/input/split/growth.h"
#include "store/input/split/scan.h"
#include "store/value/time.h"

/* What the producer knows of a column. The dataset's types and settings come first. */
typedef enum {
    HINT_NONE,   /* its values decide, as in a file */
    HINT_NUMBER, /* spelled with a decimal point and no thousands separators */
    HINT_TEXT,   /* text even if it spells numbers; it may still hold the times */
    HINT_TIME,   /* ISO 8601 dates or times; or times of day, which are text */
    HINT_INTEGER,
    HINT_BOOLEAN, /* true or false */
} ColumnHint;

static inline bool hint_is_numeric(ColumnHint hint)
{
    return hint == HINT_NUMBER || hint == HINT_INTEGER;
}

typedef struct {
    ColumnHint hint;
    bool native;             /* it holds a producer's own numbers, so its decimal mark is a point */
    bool fraction;           /* a sheet shows its 0.05 as 5% */
    const TimeFormat *ticks; /* these two as in TypedColumn, and lent */
    const char *origin;
} FieldHint;

/* Owns all that it points to. */
typedef struct {
    char *name;
    const char *format; /* for the log, unless it is plain text */
    Payload payload;
    int64_t saved_bytes; /* its size before any change of encoding; 0 if it was generated */
    Dialect dialect;     /* its separator is 0 if that must be found */
    GStrv names;         /* NULL if the header is among the lines */
    GArray *hints;       /* a FieldHint for each of the first fields, or NULL */
    bool nrt, sheet;
    bool partial;           /* see InputFile */
    int64_t first_line;     /* 0, or the lines above it are known to be empty */
    int64_t first_new_line; /* the rows above it were committed before */
    Growth *growth;         /* lent; see InputFile */
    bool may_resume;        /* its earlier bookmark is one of this text */
} DelimitedText;

void delimited_text_clear(DelimitedText *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DelimitedText, delimited_text_clear)
