/* One export to a table: its connection, and the names that go into its dialect's statements. */
#pragma once

#include "store/sql/client.h"
#include "store/sql/driver.h"

typedef struct {
    const Address *address;
    SqlMethod method;
    bool may_recreate;
    SqlSent *sent;

    SqlConnection *connection;
    TableName table;
    char *spare;      /* starts the names of spare tables */
    GArray *columns;  /* of ServerColumn: those that take the rows */
    const char *into; /* that of the LoadScript that runs */

    /* For a mirror: $K, $V and $S. */
    char *keys;
    const char *version;
    char *state;
} Load;

void load_clear(Load *load);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Load, load_clear)

/* Closes any connection that it has, which rolls back what that has begun. */
bool load_connect(Load *load, GError **error);

/* A @script is SQL with the placeholders of dialect.h, or NULL for none. */
bool load_execute(const Load *load, const char *script, GError **error);

/* Runs a query to its end, and returns its columns. Adds each row to @rows, as a GStrv. */
GArray *load_ask(const Load *load, const char *script, GPtrArray *rows, GError **error);
GPtrArray *load_ask_rows(const Load *load, const char *script, GError **error);

/* Adds @rows to the @columns of the table that the script @into names. */
bool load_send(const Load *load, const char *into, GArray *columns, const SqlRows *rows,
               GError **error);
