/* Picks the driver for a URL, and connects with it. */
#include "store/sql/client.h"

#include "store/sql/driver.h"

static const struct {
    const char *scheme;
    const Driver *driver;
} DRIVERS[] = {
#ifdef HAVE_POSTGRESQL
    {"postgresql", &POSTGRESQL_DRIVER},
    {"postgres", &POSTGRESQL_DRIVER},
#endif
#ifdef HAVE_MYSQL
    {"mysql", &MYSQL_DRIVER},
    {"mariadb", &MYSQL_DRIVER},
#endif
#ifdef HAVE_ODBC
    {"sqlserver", &ODBC_DRIVER},
#endif
    {NULL, NULL},
};

static const Driver *find_driver(const Address *address, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; DRIVERS[i].scheme; i++) {
        if (g_str_equal(DRIVERS[i].scheme, address->scheme))
            return DRIVERS[i].driver;
        g_string_append_printf(known, " %s://", DRIVERS[i].scheme);
    }
    error_set(error, ERROR_REFUSED, "this build has no driver for %s://; it has%s", address->scheme,
              known->len ? known->str : " none");
    return NULL;
}

bool sql_check_address(const Address *address, GError **error)
{
    return find_driver(address, error) != NULL;
}

SqlConnection *sql_connection_open(const Address *address, GError **error)
{
    const Driver *driver = find_driver(address, error);
    if (!driver)
        return NULL;
    g_autoptr(GError) cause = NULL;
    g_autoptr(SqlConnection) connection = driver->connect(address, &cause);
    if (connection && driver->execute(connection, connection->dialect->set_up, &cause))
        return g_steal_pointer(&connection);

    if (!address->password &&
        (strstr(cause->message, "password") || strstr(cause->message, "Login failed")))
        error_set(error, cause->code,
                  "cannot connect to %s: %s; no password is ever remembered, so keep it in %s, or "
                  "put the whole URL in sources.ini",
                  address->shown, cause->message, driver->password_places);
    else
        error_set(error, cause->code, "cannot connect to %s: %s", address->shown, cause->message);
    return NULL;
}

void connection_close(SqlConnection *connection)
{
    connection->driver->close(connection);
}
