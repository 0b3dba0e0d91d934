/* How a table is laid out, as its first rows show. Decided once, and then only read. */
#pragma once

#include "store/input/layout/time_fields.h"

/* The type that a column's cells are given once they are read: see typing/convert.h. */
typedef struct {
    ColumnType type; /* undecided if they stay as they are read */
    bool firm;       /* a cell that does not fit is refused; otherwise the type is only tried */
    enum {
        TIME_OPEN,   /* the cells decide the format of a timestamp column */
        TIME_GIVEN,  /* they only decide how it prints */
        TIME_FORMER, /* it stays if it suits them */
        TIME_STORED,
    } time_from;
    TimestampFormat time;
    const char *origin; /* see Column */
} ColumnTarget;

typedef struct {
    char *name;
    size_t field;
    ColumnType type; /* it is read as numbers or as text; undecided if its values are to decide */
    ColumnTarget target;
    bool key;
    bool native;             /* see FieldHint */
    bool was_text;           /* it is being typed anew, and stays text unless it holds numbers */
    bool fraction;           /* see FieldHint */
    bool sheet;              /* its cells lose the spaces around them, as unquoted fields do */
    bool literal;            /* they keep those spaces, and ="007" is not the text 007 */
    bool had_numbers;        /* in earlier files, which this one does not replace */
    const char *unit;        /* of those */
    const char *stated_unit; /* see unit_line.h */
} LayoutColumn;

typedef struct {
    Dialect dialect;
    const Settings *settings;
    bool own;             /* it has the form of the dataset's own output */
    char decimal;         /* the mark that is set, or 0 */
    int64_t header_line;  /* 0 if the names were given */
    size_t header_levels; /* see Header */
    int64_t data_offset, data_line;
    int64_t total_line;   /* of a closing total without a label, or 0 */
    int64_t lines_above;  /* skipped, other than the header */
    GHashTable *preamble; /* signatures of the lines above the rows, which may come again */

    size_t named_fields;              /* the last of these has a name; later ones are empty */
    size_t least_fields, most_fields; /* of a row */
    GArray *spacers;                  /* unnamed fields before that, which are empty too */
    bool row_numbers;                 /* the first field holds them, and is dropped */

    GStrv names;         /* of all fields, as the header has them */
    GStrv declared;      /* markers of a missing value that the titles give, or NULL */
    GStrv missing;       /* those and the `missing` setting */
    size_t first_fields; /* of the first row */

    TimeFields time;
    char *time_name;   /* NULL in a reference table */
    char *time_source; /* the names of its fields, as the `time` setting would list them */
    const Zone *zone;  /* that a typed input gives its times, or NULL */
    size_t count;
    LayoutColumn *columns;
} Layout;

Layout *layout_detect(const DelimitedText *table, const ReadContext *context, GError **error);
void layout_free(Layout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Layout, layout_free)

/* How many lines of the table make a full block. */
size_t layout_block_lines(const Layout *layout);

/* Advice that gives a name to each of @count fields. */
char *layout_advise_names(const Layout *layout, size_t count);

/* In words, for the log. */
char *layout_print(const Layout *layout);
