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
    const char *newer;    /* NULL, or a column whose greatest value is wanted */
    const char *from;     /* NULL, or such a value: rows with a lesser one are left out */
    bool needs_order;     /* the order that the query asks for decides which rows are kept */
    int64_t limit;        /* stop after this many rows; 0 for all */
} SqlSelection;

/*
 * Adds the columns and rows to @spool, which has none yet, and sets @greatest if a value came in
 * the column `newer`. Changes nothing on the server.
 */
bool sql_pull(const Address *address, const SqlSelection *selection, RowSpool *spool,
              char **greatest, GError **error);

typedef struct {
    RowsOpener open;
    void *data;
    const Schema *schema;
    int64_t count;
    Interval times;

    /* For a mirror. `version` stands for these very rows, in any store: only letters, digits and
     * spaces. */
    const char *version;
    /* What differs from the rows of an earlier `version`, as a diff in `schema`; or why not. */
    Source *(*open_changes)(void *data, const char *earlier, GError **error);
} SqlRows;

typedef enum {
    SQL_OVERWRITE, /* keeps the table's definition */
    SQL_APPEND,
    SQL_MIRROR, /* overwrites, but sends only what has changed if it knows what the table holds */
} SqlMethod;

typedef struct {
    GString *notes; /* the caller's, for remarks to the user */
    int64_t rows;
    bool only_changes;
    int64_t deleted; /* in that case */
} SqlSent;

/*
 * Writes all of the rows, or leaves the server as it was. A missing table is created. A value that
 * its column might alter is refused, unless @may_recreate lets it replace the table.
 */
bool sql_export(const Address *address, const char *table, SqlMethod method, bool may_recreate,
                const SqlRows *rows, SqlSent *sent, GError **error);
