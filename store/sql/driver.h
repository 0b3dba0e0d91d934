/*
 * What each client library is made to do. Values cross as UTF-8 text, a row at a time, and one of
 * length 0 is a null. A driver embeds SqlConnection as the first member of its own struct.
 */
#pragma once

#include "store/sql/address.h"
#include "store/sql/dialect.h"
#include "store/value/cell.h"

enum {
    CONNECT_SECONDS = 15
};

typedef struct Driver Driver;

typedef struct {
    const Driver *driver;
    const SqlDialect *dialect;
} SqlConnection;

struct Driver {
    const char *password_places; /* where it looks if the URL has none */
    SqlConnection *(*connect)(const Address *address, GError **error);
    /* At any point, and without reading the rest of a result. An open transaction is undone. */
    void (*close)(SqlConnection *connection);
    /* Runs statements, with semicolons between them, up to the first that fails. */
    bool (*execute)(SqlConnection *connection, const char *sql, GError **error);

    /* Starts one query, and returns its ServerColumns. A missing table is ERROR_NOT_FOUND. */
    GArray *(*query)(SqlConnection *connection, const char *sql, GError **error);
    /*
     * Lends a value for each column until the next call, or sets @ended. A value that is longer
     * than LIMIT_CELL_BYTES may be cut, but never to that length or less.
     */
    bool (*fetch)(SqlConnection *connection, Text *values, bool *ended, GError **error);

    /* @target is the quoted `table (column, ...)`. Nothing else may be done until the load ends. */
    bool (*load_begin)(SqlConnection *connection, const char *target, size_t columns,
                       GError **error);
    bool (*load_row)(SqlConnection *connection, const Text *values, GError **error);
    bool (*load_end)(SqlConnection *connection, GError **error);
};

extern const Driver POSTGRESQL_DRIVER, MYSQL_DRIVER, ODBC_DRIVER;

/* Connects with the driver for the address, and sets the session up. */
SqlConnection *sql_connection_open(const Address *address, GError **error);
void connection_close(SqlConnection *connection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SqlConnection, connection_close)

/*
 * For drivers: fails with a server's or a library's @message, on one line. @state may be NULL.
 * A value or a row that the server does not take is ERROR_REFUSED.
 */
void driver_set_error(GError **error, const char *state, const char *message);
#define driver_fail(...) (driver_set_error(__VA_ARGS__), false)

/* For drivers: the fewest digits that give @value again. @out has room for CELL_PRINT_MAX bytes. */
Text driver_print_float(char *out, double value, bool single);
