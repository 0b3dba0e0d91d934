/* A column on a server, described by what it can hold, in the same terms for every server. */
#pragma once

#include <glib.h>
#include <limits.h>
#include <stdbool.h>

typedef enum {
    HOLDS_OTHER, /* money, arrays and so on: read as text, and never written */
    HOLDS_TEXT,
    HOLDS_BOOLEAN,
    HOLDS_INTEGER,
    HOLDS_DECIMAL,
    HOLDS_SINGLE,
    HOLDS_DOUBLE,
    HOLDS_DATE,
    HOLDS_WALL_TIME,
    HOLDS_MOMENT, /* a time with a zone; one that is spelled without an offset is in UTC */
} ServerType;

/* How a type keeps only some of the values that the server accepts for it. */
typedef enum {
    QUIRK_NONE,
    QUIRK_ADDS_SPACES,
    QUIRK_DROPS_SPACES,
    QUIRK_ENUM, /* takes 2 for its second member, and a for A */
    QUIRK_UUID,
    QUIRK_TIME_OF_DAY,
    QUIRK_YEAR, /* takes 24 for 2024 */
} ServerQuirk;

enum {
    DECIMALS_ANY = INT_MAX,
    DECIMALS_NO_SECONDS = -1, /* of a time that is kept to the minute */
};

typedef struct {
    char *name;
    const char *type; /* as the server spells it, interned; NULL if it has not said */
    ServerType holds;
    ServerQuirk quirk;
    int size;        /* an integer's bytes, a decimal's digits or a text's characters; 0 for any */
    int decimals;    /* of a number, or of a time's seconds */
    bool ascii_only; /* the server might swap other characters for ? */
    bool required;   /* the server might swap a missing value for one of its own */
} ServerColumn;

static inline bool holds_number(ServerType holds)
{
    return holds >= HOLDS_INTEGER && holds <= HOLDS_DOUBLE;
}

static inline bool holds_time(ServerType holds)
{
    return holds >= HOLDS_DATE;
}

/* An empty array of ServerColumn, which owns their names. */
GArray *server_columns_new(void);

static inline ServerColumn *server_column(const GArray *columns, size_t index)
{
    return &g_array_index(columns, ServerColumn, index);
}
