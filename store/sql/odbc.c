/*
 * SQL Server through unixODBC, with Microsoft's driver or FreeTDS. The dialect follows the server
 * that answers, so the tests can run this code against PostgreSQL and MariaDB. All text crosses as
 * UTF-16, since drivers differ in what they take narrow text to be.
 */
#include <sql.h>
#include <sqlext.h>

#include "store/base/library.h"
#include "store/base/limits.h"
#include "store/sql/driver.h"
#include "store/sql/insert.h"
#include "store/sql/odbc_types.h"
#include "store/sql/tls.h"

/* clang-format off */
#define EACH_FUNCTION(DO) \
    DO(SQLAllocHandle) DO(SQLBindParameter) DO(SQLCancel) DO(SQLColAttributeW) \
    DO(SQLDescribeColW) DO(SQLDisconnect) DO(SQLDriverConnectW) DO(SQLDrivers) DO(SQLExecDirectW) \
    DO(SQLFetch) DO(SQLFreeHandle) DO(SQLFreeStmt) DO(SQLGetData) DO(SQLGetDiagRecW) \
    DO(SQLGetInfo) DO(SQLMoreResults) DO(SQLNumResultCols) DO(SQLSetConnectAttr) DO(SQLSetEnvAttr)
/* clang-format on */

static struct {
    EACH_FUNCTION(LIBRARY_POINTER)
} api;

enum {
    SHORT_TEXT_CHARACTERS = 4000,
    VALUE_BYTES = 2 * LIMIT_CELL_BYTES + 8, /* in UTF-16, with a character past the limit */
};

typedef struct {
    SqlConnection base;
    SQLHANDLE environment, server, statement;
    GIConv to_wide, from_wide; /* for values, which may hold a NUL */
    /* A query that has not ended. */
    GArray *columns;
    char *arriving; /* one value, as the driver gives it */
    GPtrArray *row; /* the values last fetched */
    Insert insert;  /* in UTF-16 */
} Odbc;

static SQLWCHAR *widen(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return g_utf8_to_utf16(valid, -1, NULL, NULL, NULL);
}

static char *narrow(const SQLWCHAR *text)
{
    return g_utf16_to_utf8(text, -1, NULL, NULL, NULL) ?: g_strdup("?");
}

static bool check(SQLRETURN status, SQLSMALLINT type, SQLHANDLE handle, GError **error)
{
    if (SQL_SUCCEEDED(status) || status == SQL_NO_DATA)
        return true;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *first_state = NULL;
    for (SQLSMALLINT i = 1;; i++) {
        SQLWCHAR state[SQL_SQLSTATE_SIZE + 1] = {0}, message[SQL_MAX_MESSAGE_LENGTH + 1] = {0};
        SQLINTEGER code;
        SQLSMALLINT length;
        if (!SQL_SUCCEEDED(api.SQLGetDiagRecW(type, handle, i, state, &code, message,
                                              SQL_MAX_MESSAGE_LENGTH, &length)))
            return driver_fail(error, first_state, text->len ? text->str : "the driver failed");
        g_autofree char *line = narrow(message);
        g_string_append_printf(text, "%s%s", text->len ? "; " : "", line);
        first_state = first_state ?: narrow(state);
    }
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

static SQLRETURN send_statement(Odbc *self, const char *sql)
{
    g_autofree SQLWCHAR *wide = widen(sql);
    return api.SQLExecDirectW(self->statement, wide, SQL_NTS);
}

static bool odbc_execute(SqlConnection *connection, const char *sql, GError **error)
{
    Odbc *self = (Odbc *)connection;
    return finish_results(self, send_statement(self, sql), error);
}

static void odbc_close(SqlConnection *connection)
{
    Odbc *self = (Odbc *)connection;
    if (self->columns)
        api.SQLCancel(self->statement);
    g_clear_pointer(&self->columns, g_array_unref);
    api.SQLFreeHandle(SQL_HANDLE_STMT, self->statement);
    api.SQLDisconnect(self->server);
    api.SQLFreeHandle(SQL_HANDLE_DBC, self->server);
    api.SQLFreeHandle(SQL_HANDLE_ENV, self->environment);
    g_iconv_close(self->to_wide);
    g_iconv_close(self->from_wide);
    g_free(self->arriving);
    g_ptr_array_unref(self->row);
    insert_clear(&self->insert);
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

/* Braces only where they are needed, since FreeTDS 1.3 does not undo the doubling within them. */
static void add_attribute(void *name, void *value, void *attributes)
{
    if (!value)
        return;
    g_autoptr(GString) text = g_string_new(value);
    if (strchr(value, ';') || *text->str == '{' || *text->str == ' ' ||
        g_str_has_suffix(value, " ")) {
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

static char *connection_string(Odbc *self, const Address *address, GError **error)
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
    /* Before version 7.3 of the protocol, the server sends its newer time types as text. */
    add_attribute("TDS_Version", is_microsofts(driver) ? NULL : "7.4", text);
    g_hash_table_foreach(address->options, add_option, text);
    return g_string_free(text, !tls_add_odbc_attributes(text, driver, address, error));
}

static const SqlDialect *find_dialect(Odbc *self)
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

    g_autofree char *attributes = connection_string(self, address, error);
    if (!attributes)
        return false;
    g_autofree SQLWCHAR *wide = widen(attributes);
    SQLRETURN status = api.SQLDriverConnectW(self->server, NULL, wide, SQL_NTS, NULL, 0, NULL,
                                             SQL_DRIVER_NOPROMPT);
    if (SQL_SUCCEEDED(status))
        status = api.SQLAllocHandle(SQL_HANDLE_STMT, self->server, &self->statement);
    return check(status, SQL_HANDLE_DBC, self->server, error);
}

static SqlConnection *odbc_connect(const Address *address, GError **error)
{
    if (!LIBRARY_LOAD("libodbc.so.2", EACH_FUNCTION, api, error))
        return NULL;
    Odbc *self = g_new0(Odbc, 1);
    self->to_wide = g_iconv_open("UTF-16LE", "UTF-8");
    self->from_wide = g_iconv_open("UTF-8", "UTF-16LE");
    self->arriving = g_malloc(VALUE_BYTES);
    self->row = g_ptr_array_new_with_free_func(g_free);

    if (!log_in(self, address, error)) {
        odbc_close(&self->base);
        return NULL;
    }
    self->base = (SqlConnection){&ODBC_DRIVER, find_dialect(self)};
    return &self->base;
}

static bool describe_column(Odbc *self, SQLUSMALLINT number, GArray *columns, GError **error)
{
    SQLWCHAR name[LIMIT_COLUMN_NAME_BYTES + 1] = {0}, wide_type_name[128] = {0};
    SQLSMALLINT type = 0, decimals = 0;
    SQLULEN size = 0;
    SQLRETURN status = api.SQLDescribeColW(self->statement, number, name, G_N_ELEMENTS(name), NULL,
                                           &type, &size, &decimals, NULL);
    if (SQL_SUCCEEDED(status))
        status = api.SQLColAttributeW(self->statement, number, SQL_DESC_TYPE_NAME, wide_type_name,
                                      sizeof(wide_type_name), NULL, NULL);
    if (!check_statement(self, status, error))
        return false;

    g_autofree char *type_name = narrow(wide_type_name);
    ServerColumn column = odbc_describe_type(self->base.dialect, type, type_name,
                                             size < LIMIT_CELL_BYTES ? (int)size : 0, decimals);
    column.name = narrow(name);
    column.type = g_intern_string(type_name);
    g_array_append_val(columns, column);
    return true;
}

static GArray *odbc_query(SqlConnection *connection, const char *sql, GError **error)
{
    Odbc *self = (Odbc *)connection;
    SQLSMALLINT count = 0;
    SQLRETURN status = send_statement(self, sql);
    while (SQL_SUCCEEDED(status) && SQL_SUCCEEDED(api.SQLNumResultCols(self->statement, &count)) &&
           count == 0)
        status = api.SQLMoreResults(self->statement);
    if (!check_statement(self, status, error))
        return NULL;

    self->columns = server_columns_new();
    for (SQLSMALLINT i = 0; i < count; i++)
        if (!describe_column(self, (SQLUSMALLINT)(i + 1), self->columns, error))
            return NULL;
    return g_array_ref(self->columns);
}

/* Floats come in binary, since drivers print either too few of their digits or too many. */
static bool get_value(Odbc *self, size_t index, Text *value, GError **error)
{
    const ServerColumn *column = server_column(self->columns, index);
    bool single = column->holds == HOLDS_SINGLE, floating = single || column->holds == HOLDS_DOUBLE;
    double real = 0;
    SQLLEN length = 0;
    SQLRETURN status = api.SQLGetData(
        self->statement, (SQLUSMALLINT)(index + 1), floating ? SQL_C_DOUBLE : SQL_C_WCHAR,
        floating ? (void *)&real : self->arriving, VALUE_BYTES, &length);
    *value = (Text){"", 0};
    if (!check_statement(self, status, error))
        return false;
    if (length == SQL_NULL_DATA)
        return true;
    if (length == SQL_NO_TOTAL || length > 2 * LIMIT_CELL_BYTES) {
        *value = (Text){self->arriving, LIMIT_CELL_BYTES + 1};
        return true;
    }

    if (floating)
        *value = driver_print_float(g_malloc(CELL_PRINT_MAX), single ? (float)real : real, single);
    else
        value->bytes = g_convert_with_iconv(self->arriving, length, self->from_wide, NULL,
                                            &value->length, NULL);
    g_ptr_array_add(self->row, (char *)value->bytes);
    return value->bytes ||
           fail(error, ERROR_REFUSED, "column \"%s\" has text that is not Unicode", column->name);
}

static bool odbc_fetch(SqlConnection *connection, Text *values, bool *ended, GError **error)
{
    Odbc *self = (Odbc *)connection;
    g_ptr_array_set_size(self->row, 0);
    SQLRETURN status = api.SQLFetch(self->statement);
    *ended = status == SQL_NO_DATA;
    if (!SQL_SUCCEEDED(status)) {
        g_clear_pointer(&self->columns, g_array_unref);
        return finish_results(self, status, error);
    }
    for (size_t i = 0; i < self->columns->len; i++)
        if (!get_value(self, i, &values[i], error))
            return false;
    return true;
}

static bool odbc_load_begin(SqlConnection *connection, const char *target, size_t columns,
                            G_GNUC_UNUSED GError **error)
{
    insert_init(&((Odbc *)connection)->insert, target, columns);
    return true;
}

/* Every value is a parameter, as text that the server converts. */
static bool send_insert(Odbc *self, GError **error)
{
    const GArray *sizes = self->insert.lengths;
    g_autofree SQLLEN *lengths = g_new(SQLLEN, sizes->len);
    char *bytes = self->insert.bytes->str;
    for (size_t i = 0; i < sizes->len; i++) {
        SQLLEN size = (SQLLEN)g_array_index(sizes, size_t, i);
        lengths[i] = size ? size : SQL_NULL_DATA;
        SQLULEN characters = MAX((size_t)size / sizeof(SQLWCHAR), SHORT_TEXT_CHARACTERS);
        SQLSMALLINT type = characters > SHORT_TEXT_CHARACTERS ? SQL_WLONGVARCHAR : SQL_WVARCHAR;
        SQLRETURN status =
            api.SQLBindParameter(self->statement, (SQLUSMALLINT)(i + 1), SQL_PARAM_INPUT,
                                 SQL_C_WCHAR, type, characters, 0, bytes, size, &lengths[i]);
        if (!check_statement(self, status, error))
            return false;
        bytes += size;
    }

    g_autofree char *sql = insert_print(&self->insert);
    bool sent = odbc_execute(&self->base, sql, error);
    api.SQLFreeStmt(self->statement, SQL_RESET_PARAMS);
    insert_empty(&self->insert);
    return sent;
}

static bool odbc_load_row(SqlConnection *connection, const Text *values, GError **error)
{
    Odbc *self = (Odbc *)connection;
    for (size_t i = 0; i < self->insert.columns; i++) {
        size_t size = 0;
        g_autofree char *wide =
            g_convert_with_iconv(values[i].length ? values[i].bytes : "", (gssize)values[i].length,
                                 self->to_wide, NULL, &size, error);
        if (!wide)
            return false;
        insert_add(&self->insert, (Text){wide, size});
    }
    return !insert_is_full(&self->insert) || send_insert(self, error);
}

static bool odbc_load_end(SqlConnection *connection, GError **error)
{
    Odbc *self = (Odbc *)connection;
    return !self->insert.lengths->len || send_insert(self, error);
}

const Driver ODBC_DRIVER = {
    .password_places = "$SQLCMDPASSWORD",
    .connect = odbc_connect,
    .close = odbc_close,
    .execute = odbc_execute,
    .query = odbc_query,
    .fetch = odbc_fetch,
    .load_begin = odbc_load_begin,
    .load_row = odbc_load_row,
    .load_end = odbc_load_end,
};
