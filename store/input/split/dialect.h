/* How the lines of a table become rows of fields. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Which spaces end a field, where the separator is a space. */
typedef enum {
    SPACING_ANY,
    SPACING_CLOCK, /* all but the one between a date and its clock */
    SPACING_WIDE,  /* two or more, or one between numbers */
    SPACING_COUNT,
} Spacing;

typedef struct Alignment Alignment;
typedef struct Unpivot Unpivot;

typedef struct {
    char separator;
    bool quoting;
    bool generated; /* written by Records: rows may be short, and each counts as one line */
    Spacing spacing;
    /* Each may be NULL, and is lent unless the dialect is from dialect_acquire(). */
    Alignment *alignment;
    Unpivot *unpivot;
} Dialect;

static inline Dialect dialect_acquire(Dialect dialect)
{
    if (dialect.alignment)
        dialect.alignment = g_rc_box_acquire(dialect.alignment);
    if (dialect.unpivot)
        dialect.unpivot = g_rc_box_acquire(dialect.unpivot);
    return dialect;
}

static inline void dialect_release(Dialect *dialect)
{
    g_clear_pointer(&dialect->alignment, g_rc_box_release);
    g_clear_pointer(&dialect->unpivot, g_rc_box_release);
}
