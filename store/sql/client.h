/*
 * Reads rows from database servers, and writes rows to them. Each call makes its own connection,
 * and no message holds a password.
 *
 * A table is named as TABLE or SCHEMA.TABLE, in the server's own letter case. A part that has a
 * dot in it goes in double quotes.
 */
#pragma once

#include "store/input/reader/row_spool.h"
#include "store/sql/address.h"
#include "store/value/interval.h"

/* Whether this build can speak to such a server. Makes no connection. */
bool sql_check_address(const Address *address, GError **error);

/* Spells @name so that all of it is taken as a table's name. */
char *sql_quote_table(const char *name);

/* Either a query, or a table and what to take of it. */
typedef struct {
    const char *query;
    const char *table;
    char *const *columns; /* NULL for all */
    const char *where;    /* may be NULL */
    int64_t limit;        /* stop after this many rows; 0 for all */
} SqlSelection;

/* Adds the columns and rows to @spool, which has none yet. Changes nothing on the server. */
bool sql_pull(const Address *address, const SqlSelection *selection, RowSpool *spool,
              GError **error);

typedef struct {
    RowsOpener open;
    void *data;
    const Schema *schema;
    int64_t count;
    Interval times;
} SqlRows;

typedef enum {
    SQL_OVERWRITE, /* keeps the table's definition */
    SQL_RECREATE,  /* the same, but replaces a table that the rows do not fit */
    SQL_APPEND,
} SqlMethod;

/*
 * Writes all of the rows, or leaves the server as it was. A missing table is created. A value that
 * its column might alter is refused. Appends remarks for the user to @notes.
 */
bool sql_export(const Address *address, const char *table, SqlMethod method, const SqlRows *rows,
                GString *notes, GError **error);
