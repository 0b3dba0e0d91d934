/* How the SQL of the three kinds of server differs. It is apart from drivers, as ODBC meets all. */
#pragma once

#include "store/base/error.h"
#include "store/sql/mirror_dialect.h"
#include "store/sql/server_column.h"

/*
 * The statements around a load. In all SQL here, these stand for quoted names:
 *   $T      the table
 *   $N, $O  spare tables beside it, for the new rows and the old
 *   $C, $D  the columns that are loaded, as a bare list, and in brackets with their types
 * and these for names as strings: $G the table's schema or NULL, $H the table, and $L that of $N.
 * $R is the table as PostgreSQL's regclass. mirror_dialect.h has more.
 */
typedef struct {
    const char *before;
    const char *into; /* the table that takes the rows */
    const char *after;
    const char *undo[2];   /* tried on a new connection after a failure; a transaction needs none */
    const char *find_left; /* run after `before`: gives a row if the old ones are not all gone */
    bool makes_table;
    /* NULL unless single rows can be changed: starts the transaction, and names the rows. */
    const char *begin, *own_rows;
} LoadScript;

/* The values in the answer to describe_table. */
enum {
    TABLE_SCHEMA,
    /* plain; partitioned; copyable or untransacted, for an engine without rollback; or other */
    TABLE_KIND,
    TABLE_DEPENDENT, /* a table that could be harmed when its rows are deleted */
};

/* The values in each row of the answer to describe_columns. */
enum {
    DESCRIBED_NAME,
    DESCRIBED_TYPE,      /* in full */
    DESCRIBED_BASE_TYPE, /* one word, to be looked up in target.c */
    DESCRIBED_SIZE,      /* the characters that are sure to fit, or a time's decimals */
    DESCRIBED_REQUIRED,  /* this and the next are 1 or 0; see ServerColumn */
    DESCRIBED_ASCII_ONLY,
};

typedef struct {
    char open_quote, close_quote;
    size_t name_bytes;        /* the server cuts a longer name short; 0 if it refuses by itself */
    const char *set_up;       /* makes a session exact, and in UTC */
    const char *begin_export; /* more set-up, which would alter a user's query; may be NULL */
    const char *begin_query;  /* nothing that follows may last */
    /* Without this or another limit, a subquery's ORDER BY is ignored. NULL where it is not. */
    const char *keep_order;
    /* These two are NULL where the driver's description is all there is. */
    const char *describe_table, *describe_columns;
    const char *find_abandoned; /* lists the spare tables of killed exports; may be NULL */

    LoadScript create;         /* where there is no table */
    LoadScript replace;        /* by a table with other columns */
    LoadScript refill;         /* keeps all but the rows */
    LoadScript refill_special; /* the same, for one that is partitioned or copyable */
    LoadScript append;
    const MirrorDialect *mirror; /* NULL where a mirror always sends all rows */

    /* The types of new columns. Those with a size have it added, in brackets. */
    const char *types[HOLDS_MOMENT + 1];
    const char *short_text;
    const char *table_options;
    int decimal_digits, decimal_places; /* the most of a decimal */
    bool free_decimals;                 /* a decimal needs no size, and keeps its spelling */
    bool moments_end_2038;              /* they count seconds from 1970 in 31 bits */
    int time_decimals;
} SqlDialect;

/* MySQL's catalog compares names without their letter case, even where tables differ by it. */
#define MYSQL_IS_TARGET(schema, table)                           \
    schema " = COALESCE($G, DATABASE()) AND " table " = $H AND " \
           "(@@lower_case_table_names OR CAST(" table " AS BINARY) = CAST($H AS BINARY))"

extern const SqlDialect POSTGRESQL_DIALECT, MYSQL_DIALECT, SQLSERVER_DIALECT;

typedef struct {
    char *schema; /* NULL for the session's */
    char *name;
} TableName;

/* Splits TABLE or SCHEMA.TABLE. */
bool table_name_parse(TableName *table, const SqlDialect *dialect, const char *text,
                      GError **error);
void table_name_clear(TableName *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TableName, table_name_clear)

bool dialect_check_name(const SqlDialect *dialect, const char *name, GError **error);

/* Each of these appends to @sql. */
void dialect_print_name(GString *sql, const SqlDialect *dialect, const char *name);
void dialect_print_table(GString *sql, const SqlDialect *dialect, const char *schema,
                         const char *name);
void dialect_print_type(GString *sql, const SqlDialect *dialect, const ServerColumn *column);
