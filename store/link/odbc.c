/*
 * SQL Server through unixODBC, with Microsoft's driver or FreeTDS. The dialect follows the server
 * that answers, so the tests can run this code against PostgreSQL and MariaDB.
 */
#include <sql.h>
#include <sqlext.h>

#include "store/base/limits.h"
#include "store/link/driver.h"
#include "store/link/library.h"

/* clang-format off */
#define EACH_FUNCTION(DO) \
    DO(SQLAllocHandle) DO(SQLBindParameter) DO(SQLCancel) DO(SQLColAttribute) DO(SQLDescribeCol) \
    DO(SQLDisconnect) DO(SQLDriverConnect) DO(SQLDrivers) DO(SQLExecDirect) DO(SQLFetch) \
    DO(SQLFreeHandle) DO(SQLFreeStmt) DO(SQLGetData) DO(SQLGetDiagRec) DO(SQLGetInfo) \
    DO(SQLMoreResults) DO(SQLNumResultCols) DO(SQLSetConnectAttr) DO(SQLSetEnvAttr)
/* clang-format on */

static struct {
    EACH_FUNCTION(LIBRARY_POINTER)
} api;

enum {
    /* SQL Server takes 1,000 rows and 2,100 parameters in a statement. */
    INSERT_ROWS = 1000,
    INSERT_VALUES = 2000,
    INSERT_BYTES = 1 << 20,
    SHORT_TEXT_CHARACTERS = 4000,
    TYPE_DATETIMEOFFSET = -155,         /* SQL_SS_TIMESTAMPOFFSET */
    VALUE_BYTES = LIMIT_CELL_BYTES + 8, /* room for a character past the limit */
};

typedef struct {
    Connection base;
    SQLHANDLE environment, server, statement;
    /* A query that has not ended. */
    GArray *columns;
    char **buffers;
    /* A load. */
    char *target;
    size_t width;
    GString *bytes;  /* of the values that are not yet sent */
    GArray *lengths; /* of each, as SQLLEN */
} Odbc;

static bool check(SQLRETURN status, SQLSMALLINT type, SQLHANDLE handle, GError **error)
{
    if (SQL_SUCCEEDED(status) || status == SQL_NO_DATA)
        return true;
    g_autoptr(GString) text = g_string_new(NULL);
    SQLCHAR states[2][SQL_SQLSTATE_SIZE + 1] = {""}, message[SQL_MAX_MESSAGE_LENGTH];
    SQLINTEGER code;
    SQLSMALLINT length;
    for (SQLSMALLINT i = 1; SQL_SUCCEEDED(api.SQLGetDiagRec(type, handle, i, states[i > 1], &code,
                                                            message, sizeof(message), &length));
         i++)
        g_string_append_printf(text, "%s%s", text->len ? "; " : "", message);
    return driver_fail(error, (char *)states[0], text->len ? text->str : "the ODBC driver failed");
}

static bool check_statement(Odbc *self, SQLRETURN status, GError **error)
{
    if (check(status, SQL_HANDLE_STMT, self->statement, error))
        return true;
    api.SQLFreeStmt(self->statement, SQL_CLOSE);
    return false;
}

/* A later statement of a batch shows its failure only once its result is reached. */
static bool finish_results(Odbc *self, SQLRETURN status, GError **error)
{
    if (!check_statement(self, status, error))
        return false;
    do
        status = api.SQLMoreResults(self->statement);
    while (SQL_SUCCEEDED(status));
    return check_statement(self, status, error);
}

static bool odbc_execute(Connection *connection, const char *sql, GError **error)
{
    Odbc *self = (Odbc *)connection;
    return finish_results(self, api.SQLExecDirect(self->statement, (SQLCHAR *)sql, SQL_NTS), error);
}

static void end_query(Odbc *self)
{
    g_clear_pointer(&self->columns, g_array_unref);
    g_clear_pointer(&self->buffers, g_strfreev);
}

static void odbc_close(Connection *connection)
{
    Odbc *self = (Odbc *)connection;
    if (self->columns)
        api.SQLCancel(self->statement);
    end_query(self);
    api.SQLFreeHandle(SQL_HANDLE_STMT, self->statement);
    api.SQLDisconnect(self->server);
    api.SQLFreeHandle(SQL_HANDLE_DBC, self->server);
    api.SQLFreeHandle(SQL_HANDLE_ENV, self->environment);
    g_free(self->target);
    g_string_free(self->bytes, true);
    g_array_unref(self->lengths);
    g_free(self);
}

static bool is_microsofts(const char *driver)
{
    return g_str_has_prefix(driver, "ODBC Driver ") && g_str_has_suffix(driver, " for SQL Server");
}

/* The newest of Microsoft's drivers that is installed, or else FreeTDS. */
static char *find_driver(Odbc *self)
{
    char name[256], *best = NULL;
    while (SQL_SUCCEEDED(api.SQLDrivers(self->environment, SQL_FETCH_NEXT, (SQLCHAR *)name,
                                        sizeof(name), NULL, NULL, 0, NULL))) {
        if (is_microsofts(name) && g_strcmp0(name, best) > 0) {
            g_free(best);
            best = g_strdup(name);
        }
    }
    return best ? best : g_strdup("FreeTDS");
}

/* Braces only where they are needed, since some drivers read them only around a password. */
static void add_attribute(void *name, void *value, void *attributes)
{
    if (!value)
        return;
    g_autoptr(GString) text = g_string_new(value);
    if (strpbrk(value, ";{}=") || g_str_has_prefix(value, " ") || g_str_has_suffix(value, " ")) {
        g_string_replace(text, "}", "}}", 0);
        g_string_append_c(g_string_prepend_c(text, '{'), '}');
    }
    g_string_append_printf(attributes, "%s=%s;", (const char *)name, text->str);
}

static void add_option(void *name, void *value, void *attributes)
{
    if (!g_str_equal(name, "driver"))
        add_attribute(name, value, attributes);
}

static char *connection_string(Odbc *self, const Address *address)
{
    const char *named = g_hash_table_lookup(address->options, "driver");
    g_autofree char *driver = named ? g_strdup(named) : find_driver(self);
    bool joined = is_microsofts(driver) && address->host;
    g_autofree char *server =
        joined ? g_strjoin(",", address->host, address->port, NULL) : g_strdup(address->host);

    GString *text = g_string_new(NULL);
    add_attribute("Driver", driver, text);
    add_attribute("Server", server, text);
    add_attribute("Port", joined ? NULL : address->port, text);
    add_attribute("Database", address->database, text);
    add_attribute("UID", address->user, text);
    add_attribute("PWD", address->password ?: (char *)g_getenv("SQLCMDPASSWORD"), text);
    if (!is_microsofts(driver)) {
        /* Before version 7.3 of the protocol, the server sends its newer time types as text. */
        add_attribute("TDS_Version", "7.4", text);
        add_attribute("ClientCharset", "UTF-8", text);
    }
    g_hash_table_foreach(address->options, add_option, text);
    return g_string_free(text, false);
}

static const Dialect *find_dialect(Odbc *self)
{
    char name[128] = "";
    api.SQLGetInfo(self->server, SQL_DBMS_NAME, name, sizeof(name), NULL);
    if (g_str_equal(name, "PostgreSQL"))
        return &POSTGRESQL_DIALECT;
    if (g_str_equal(name, "MariaDB") || g_str_equal(name, "MySQL"))
        return &MYSQL_DIALECT;
    return &SQLSERVER_DIALECT;
}

static bool log_in(Odbc *self, const Address *address, GError **error)
{
    if (!SQL_SUCCEEDED(api.SQLAllocHandle(SQL_HANDLE_ENV, NULL, &self->environment)))
        return fail(error, ERROR_SYSTEM, "cannot start unixODBC");
    api.SQLSetEnvAttr(self->environment, SQL_ATTR_ODBC_VERSION, (SQLPOINTER)SQL_OV_ODBC3, 0);
    api.SQLAllocHandle(SQL_HANDLE_DBC, self->environment, &self->server);
    api.SQLSetConnectAttr(self->server, SQL_ATTR_LOGIN_TIMEOUT, GINT_TO_POINTER(CONNECT_SECONDS),
                          0);

    g_autofree char *attributes = connection_string(self, address);
    SQLRETURN status = api.SQLDriverConnect(self->server, NULL, (SQLCHAR *)attributes, SQL_NTS,
                                            NULL, 0, NULL, SQL_DRIVER_NOPROMPT);
    if (SQL_SUCCEEDED(status))
        status = api.SQLAllocHandle(SQL_HANDLE_STMT, self->server, &self->statement);
    return check(status, SQL_HANDLE_DBC, self->server, error);
}

static Connection *odbc_connect(const Address *address, GError **error)
{
    if (!LIBRARY_LOAD("libodbc.so.2", EACH_FUNCTION, api, error))
        return NULL;
    Odbc *self = g_new0(Odbc, 1);
    self->bytes = g_string_new(NULL);
    self->lengths = g_array_new(false, false, sizeof(SQLLEN));
    if (!log_in(self, address, error)) {
        odbc_close(&self->base);
        return NULL;
    }
    self->base = (Connection){&ODBC_DRIVER, find_dialect(self)};
    return &self->base;
}

/* ODBC has one type for all times, so the server's own name for it says the rest. */
static RemoteColumn describe_time(const Dialect *dialect, const char *type_name, int decimals)
{
    if (g_ascii_strcasecmp(type_name, dialect->types[HOLDS_MOMENT]) == 0)
        return (RemoteColumn){.holds = HOLDS_MOMENT, .decimals = decimals};
    if (dialect == &SQLSERVER_DIALECT && g_str_equal(type_name, "datetime"))
        decimals = 2; /* it counts in steps of 1/300 s */
    else if (g_str_equal(type_name, "smalldatetime"))
        decimals = DECIMALS_NO_SECONDS;
    return (RemoteColumn){.holds = HOLDS_WALL_TIME, .decimals = decimals};
}

static RemoteColumn describe_type(const Dialect *dialect, SQLSMALLINT type, const char *type_name,
                                  int size, int decimals)
{
    switch (type) {
    case SQL_TINYINT:
    case SQL_SMALLINT:
    case SQL_INTEGER:
    case SQL_BIT:
        return (RemoteColumn){.holds = HOLDS_INTEGER, .size = 4};
    case SQL_BIGINT:
        return (RemoteColumn){.holds = HOLDS_INTEGER, .size = 8};
    case SQL_NUMERIC:
    case SQL_DECIMAL:
        return (RemoteColumn){.holds = HOLDS_DECIMAL, .size = size, .decimals = decimals};
    case SQL_REAL:
        return (RemoteColumn){.holds = HOLDS_SINGLE, .decimals = DECIMALS_ANY};
    case SQL_FLOAT:
    case SQL_DOUBLE:
        return (RemoteColumn){.holds = HOLDS_DOUBLE, .decimals = DECIMALS_ANY};
    case SQL_TYPE_DATE:
        return (RemoteColumn){.holds = HOLDS_DATE};
    case SQL_TYPE_TIMESTAMP:
        return describe_time(dialect, type_name, decimals);
    case TYPE_DATETIMEOFFSET:
        return (RemoteColumn){.holds = HOLDS_MOMENT, .decimals = decimals};
    case SQL_CHAR:
    case SQL_VARCHAR:
    case SQL_LONGVARCHAR:
        return (RemoteColumn){
            .holds = HOLDS_TEXT, .size = size, .ascii_only = dialect == &SQLSERVER_DIALECT};
    case SQL_WCHAR:
    case SQL_WVARCHAR:
    case SQL_WLONGVARCHAR:
        return (RemoteColumn){.holds = HOLDS_TEXT, .size = size};
    default:
        return (RemoteColumn){.holds = HOLDS_OTHER};
    }
}

static bool describe_column(Odbc *self, SQLUSMALLINT number, GArray *columns, GError **error)
{
    char name[LIMIT_COLUMN_NAME_BYTES + 1] = "", type_name[128] = "";
    SQLSMALLINT type = 0, decimals = 0;
    SQLULEN size = 0;
    SQLRETURN status = api.SQLDescribeCol(self->statement, number, (SQLCHAR *)name, sizeof(name),
                                          NULL, &type, &size, &decimals, NULL);
    if (SQL_SUCCEEDED(status))
        status = api.SQLColAttribute(self->statement, number, SQL_DESC_TYPE_NAME, type_name,
                                     sizeof(type_name), NULL, NULL);
    if (!check_statement(self, status, error))
        return false;

    RemoteColumn column = describe_type(self->base.dialect, type, type_name,
                                        size < LIMIT_CELL_BYTES ? (int)size : 0, decimals);
    column.name = g_strdup(name);
    g_array_append_val(columns, column);
    return true;
}

static GArray *odbc_query(Connection *connection, const char *sql, GError **error)
{
    Odbc *self = (Odbc *)connection;
    SQLSMALLINT count = 0;
    SQLRETURN status = api.SQLExecDirect(self->statement, (SQLCHAR *)sql, SQL_NTS);
    while (SQL_SUCCEEDED(status) && SQL_SUCCEEDED(api.SQLNumResultCols(self->statement, &count)) &&
           count == 0)
        status = api.SQLMoreResults(self->statement);
    if (!check_statement(self, status, error))
        return NULL;

    self->columns = remote_columns_new();
    self->buffers = g_new0(char *, (size_t)count + 1);
    for (SQLSMALLINT i = 0; i < count; i++) {
        if (!describe_column(self, (SQLUSMALLINT)(i + 1), self->columns, error))
            return NULL;
        self->buffers[i] = g_malloc(VALUE_BYTES); /* pages that no value reaches cost nothing */
    }
    return g_array_ref(self->columns);
}

/* Floats come in binary, since drivers print either too few of their digits or too many. */
static bool get_value(Odbc *self, size_t index, Text *value, GError **error)
{
    Holds holds = remote_column(self->columns, index)->holds;
    bool floating = holds == HOLDS_SINGLE || holds == HOLDS_DOUBLE;
    char *buffer = self->buffers[index];
    double real = 0;
    SQLLEN length = 0;
    SQLRETURN status = api.SQLGetData(self->statement, (SQLUSMALLINT)(index + 1),
                                      floating ? SQL_C_DOUBLE : SQL_C_CHAR,
                                      floating ? (void *)&real : buffer, VALUE_BYTES, &length);
    if (!check_statement(self, status, error))
        return false;

    if (length == SQL_NULL_DATA)
        *value = (Text){buffer, 0};
    else if (floating)
        *value = driver_print_float(buffer, holds == HOLDS_SINGLE ? (float)real : real,
                                    holds == HOLDS_SINGLE);
    else
        *value = (Text){buffer, MIN((size_t)length, LIMIT_CELL_BYTES + 1)};
    return true;
}

static bool odbc_fetch(Connection *connection, Text *values, bool *ended, GError **error)
{
    Odbc *self = (Odbc *)connection;
    SQLRETURN status = api.SQLFetch(self->statement);
    *ended = status == SQL_NO_DATA;
    if (!SQL_SUCCEEDED(status)) {
        end_query(self);
        return finish_results(self, status, error);
    }
    for (size_t i = 0; i < self->columns->len; i++)
        if (!get_value(self, i, &values[i], error))
            return false;
    return true;
}

static bool odbc_load_begin(Connection *connection, const char *target, size_t columns,
                            G_GNUC_UNUSED GError **error)
{
    Odbc *self = (Odbc *)connection;
    self->target = g_strdup(target);
    self->width = columns;
    return true;
}

/* Every value is a parameter, as text that the server converts. */
static bool send_insert(Odbc *self, GError **error)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "INSERT INTO %s VALUES ", self->target);
    char *bytes = self->bytes->str;
    for (size_t i = 0; i < self->lengths->len; i++) {
        SQLLEN *length = &g_array_index(self->lengths, SQLLEN, i), size = MAX(*length, 0);
        SQLSMALLINT type = size > SHORT_TEXT_CHARACTERS ? SQL_WLONGVARCHAR : SQL_WVARCHAR;
        SQLRETURN status = api.SQLBindParameter(
            self->statement, (SQLUSMALLINT)(i + 1), SQL_PARAM_INPUT, SQL_C_CHAR, type,
            (SQLULEN)MAX(size, SHORT_TEXT_CHARACTERS), 0, bytes, size, length);
        if (!check_statement(self, status, error))
            return false;
        bytes += size;
        g_string_append(sql, i == 0 ? "(?" : i % self->width ? ",?" : "),(?");
    }
    g_string_append_c(sql, ')');

    bool sent = odbc_execute(&self->base, sql->str, error);
    api.SQLFreeStmt(self->statement, SQL_RESET_PARAMS);
    g_string_truncate(self->bytes, 0);
    g_array_set_size(self->lengths, 0);
    return sent;
}

static bool odbc_load_row(Connection *connection, const Text *values, GError **error)
{
    Odbc *self = (Odbc *)connection;
    for (size_t i = 0; i < self->width; i++) {
        SQLLEN length = values[i].length ? (SQLLEN)values[i].length : SQL_NULL_DATA;
        g_array_append_val(self->lengths, length);
        g_string_append_len(self->bytes, values[i].bytes, (gssize)values[i].length);
    }
    bool has_room =
        self->bytes->len < INSERT_BYTES &&
        self->lengths->len + self->width <= MIN(INSERT_VALUES, INSERT_ROWS * self->width);
    return has_room || send_insert(self, error);
}

static bool odbc_load_end(Connection *connection, GError **error)
{
    Odbc *self = (Odbc *)connection;
    return !self->lengths->len || send_insert(self, error);
}

const Driver ODBC_DRIVER = {
    .connect = odbc_connect,
    .close = odbc_close,
    .execute = odbc_execute,
    .query = odbc_query,
    .fetch = odbc_fetch,
    .load_begin = odbc_load_begin,
    .load_row = odbc_load_row,
    .load_end = odbc_load_end,
};
