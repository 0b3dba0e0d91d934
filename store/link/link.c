/* Picks the driver for a URL, and holds what the drivers share. */
#include "store/link/link.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

#include "store/link/driver.h"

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

bool link_check_address(const Address *address, GError **error)
{
    return find_driver(address, error) != NULL;
}

Connection *connection_open(const Address *address, GError **error)
{
    const Driver *driver = find_driver(address, error);
    if (!driver)
        return NULL;
    g_autoptr(GError) cause = NULL;
    g_autoptr(Connection) connection = driver->connect(address, &cause);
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

void connection_close(Connection *connection)
{
    connection->driver->close(connection);
}

static void remote_column_clear(void *column)
{
    g_free(((RemoteColumn *)column)->name);
}

GArray *remote_columns_new(void)
{
    GArray *columns = g_array_new(false, true, sizeof(RemoteColumn));
    g_array_set_clear_func(columns, remote_column_clear);
    return columns;
}

void driver_set_error(GError **error, const char *state, const char *message)
{
    bool no_table = state && g_strv_contains((const char *[]){"42P01", "42S02", NULL}, state);
    g_auto(GStrv) lines = g_strsplit(message, "\n", -1);
    for (char **line = lines; *line; line++)
        g_strstrip(*line);
    g_autofree char *joined = g_strjoinv(" ", lines);
    error_set(error, no_table ? ERROR_NOT_FOUND : ERROR_SYSTEM, "%s", g_strchomp(joined));
}

/* Most measured values have a few decimals, and those are found without printf(). */
static char *print_short_decimal(char *out, double value, bool single)
{
    double limit = (double)POWERS_OF_TEN[single ? FLT_DIG : DBL_DIG];
    for (unsigned decimals = 0; decimals <= DIGITS_MAX; decimals++) {
        double scale = (double)POWERS_OF_TEN[decimals], scaled = value * scale;
        if (!(fabs(scaled) < limit))
            break;
        int64_t digits = (int64_t)(scaled + copysign(0.5, scaled));
        double again = (double)digits / scale;
        if ((single ? (float)again : again) == value)
            return decimal_print(out, digits, decimals);
    }
    return NULL;
}

Text driver_print_float(char *out, double value, bool single)
{
    const char *end = print_short_decimal(out, value, single);
    if (end)
        return (Text){out, (size_t)(end - out)};
    for (int digits = single ? FLT_DIG : DBL_DIG;; digits++) {
        size_t length = (size_t)snprintf(out, CELL_PRINT_MAX, "%.*g", digits, value);
        if (digits == DBL_DECIMAL_DIG || (single ? strtof(out, NULL) : strtod(out, NULL)) == value)
            return (Text){out, length};
    }
}
