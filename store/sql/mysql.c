/*
 * MySQL and MariaDB through libmariadb. Queries are prepared, since the text protocol prints only
 * six digits of a FLOAT. Rows are written by a prepared INSERT of many, since LOAD DATA LOCAL turns
 * a bad value into a zero even in strict mode.
 */
#include <mysqld_error.h>

#include "store/base/library.h"
#include "store/sql/driver.h"
#include "store/sql/insert.h"
#include "store/sql/mysql_types.h"
#include "store/sql/tls.h"

/* clang-format off */
#define EACH_FUNCTION(DO) \
    DO(mariadb_cancel) DO(mariadb_stmt_fetch_fields) DO(mysql_close) DO(mysql_error) \
    DO(mysql_get_option) DO(mysql_stmt_errno) \
    DO(mysql_init) DO(mysql_next_result) DO(mysql_options) DO(mysql_real_connect) \
    DO(mysql_real_query) DO(mysql_set_character_set) DO(mysql_sqlstate) DO(mysql_stmt_bind_param) \
    DO(mysql_stmt_bind_result) DO(mysql_stmt_close) DO(mysql_stmt_error) DO(mysql_stmt_execute) \
    DO(mysql_stmt_fetch) DO(mysql_stmt_field_count) DO(mysql_stmt_init) \
    DO(mysql_stmt_param_count) DO(mysql_stmt_prepare) DO(mysql_stmt_sqlstate)
/* clang-format on */

static struct {
    EACH_FUNCTION(LIBRARY_POINTER)
} api;

typedef struct {
    SqlConnection base;
    MYSQL *server;
    size_t columns;
    MYSQL_STMT *statement; /* of a query or a load that has not ended */
    MYSQL_BIND *binds;
    Slot *slots;
    Insert insert;
} MySql;

static bool server_fail(MySql *self, GError **error)
{
    return driver_fail(error, api.mysql_sqlstate(self->server), api.mysql_error(self->server));
}

static void end_statement(MySql *self)
{
    for (size_t i = 0; self->slots && i < self->columns; i++)
        g_free(self->slots[i].text);
    g_clear_pointer(&self->slots, g_free);
    g_clear_pointer(&self->binds, g_free);
    if (self->statement)
        api.mysql_stmt_close(g_steal_pointer(&self->statement));
}

static bool statement_fail(MySql *self, GError **error)
{
    /* A broken constraint, though the server gives it no class. */
    bool no_default = api.mysql_stmt_errno(self->statement) == ER_NO_DEFAULT_FOR_FIELD;
    driver_set_error(error, no_default ? "23000" : api.mysql_stmt_sqlstate(self->statement),
                     api.mysql_stmt_error(self->statement));
    end_statement(self);
    return false;
}

static void my_close(SqlConnection *connection)
{
    MySql *self = (MySql *)connection;
    if (self->statement) /* closing it would read every row that is left */
        api.mariadb_cancel(self->server);
    end_statement(self);
    api.mysql_close(self->server);
    insert_clear(&self->insert);
    g_free(self);
}

static bool set_option(MySql *self, const char *name, const char *value, const char **socket,
                       GError **error)
{
    const my_bool yes = true;
    if (g_str_equal(name, "socket") || g_str_equal(name, "unix_socket")) {
        *socket = value;
    } else if (g_str_equal(name, "ssl_ca")) {
        api.mysql_options(self->server, MYSQL_OPT_SSL_CA, value);
    } else if (g_str_equal(name, "ssl_cert")) {
        api.mysql_options(self->server, MYSQL_OPT_SSL_CERT, value);
    } else if (g_str_equal(name, "ssl_key")) {
        api.mysql_options(self->server, MYSQL_OPT_SSL_KEY, value);
    } else if (g_str_equal(name, "ssl") && g_str_equal(value, "verify")) {
        api.mysql_options(self->server, MYSQL_OPT_SSL_ENFORCE, &yes);
    } else {
        return fail(error, ERROR_REFUSED,
                    "the options are socket, ssl=verify, ssl_ca, ssl_cert and ssl_key");
    }
    return true;
}

/*
 * The library reads its option files when it connects, and lets them override the program's. So an
 * attempt that ends before any contact, as neither its socket nor its port can exist, has it read
 * them first.
 */
static void read_option_files(MySql *self)
{
    api.mysql_options(self->server, MYSQL_READ_DEFAULT_GROUP, "seriesfs");
    api.mysql_real_connect(self->server, "localhost", NULL, "", NULL, UINT16_MAX + 1, "/dev/null",
                           CLIENT_REMEMBER_OPTIONS);
}

/* The library falls back on plain text unless it is to verify the server. */
static void insist_on_tls(MySql *self)
{
    const enum mysql_option texts[] = {MYSQL_OPT_SSL_CA,        MYSQL_OPT_SSL_CAPATH,
                                       MYSQL_OPT_SSL_CERT,      MYSQL_OPT_SSL_KEY,
                                       MYSQL_OPT_SSL_CIPHER,    MYSQL_OPT_SSL_CRL,
                                       MYSQL_OPT_SSL_CRLPATH,   MARIADB_OPT_TLS_VERSION,
                                       MARIADB_OPT_TLS_PEER_FP, MARIADB_OPT_TLS_PEER_FP_LIST};
    my_bool asked = false;
    api.mysql_get_option(self->server, MYSQL_OPT_SSL_ENFORCE, &asked);
    for (size_t i = 0; !asked && i < G_N_ELEMENTS(texts); i++) {
        const char *text = NULL;
        api.mysql_get_option(self->server, texts[i], (void *)&text);
        asked = text != NULL;
    }
    const my_bool yes = true;
    if (asked || tls_asked_in_my_cnf()) {
        api.mysql_options(self->server, MYSQL_OPT_SSL_ENFORCE, &yes);
        api.mysql_options(self->server, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &yes);
    }
}

static bool log_in(MySql *self, const Address *address, GError **error)
{
    guint64 port = 0;
    if (address->port && !g_ascii_string_to_unsigned(address->port, 10, 1, UINT16_MAX, &port, NULL))
        return fail(error, ERROR_REFUSED, "there is no port %s", address->port);

    const unsigned seconds = CONNECT_SECONDS, no = 0, tcp = MYSQL_PROTOCOL_TCP;
    api.mysql_options(self->server, MYSQL_OPT_CONNECT_TIMEOUT, &seconds);
    read_option_files(self);
    api.mysql_options(self->server, MYSQL_OPT_LOCAL_INFILE, &no);

    const char *socket = NULL;
    GHashTableIter each;
    void *name, *value;
    g_hash_table_iter_init(&each, address->options);
    while (g_hash_table_iter_next(&each, &name, &value))
        if (!set_option(self, name, value, &socket, error))
            return false;
    insist_on_tls(self);
    /* Otherwise "localhost" means the default socket, whatever the port. */
    if (port && !socket)
        api.mysql_options(self->server, MYSQL_OPT_PROTOCOL, &tcp);

    return (api.mysql_real_connect(self->server, socket ? "localhost" : address->host,
                                   address->user, address->password, address->database,
                                   (unsigned)port, socket, CLIENT_MULTI_STATEMENTS) &&
            api.mysql_set_character_set(self->server, "utf8mb4") == 0) ||
           server_fail(self, error);
}

static SqlConnection *my_connect(const Address *address, GError **error)
{
    if (!LIBRARY_LOAD("libmariadb.so.3", EACH_FUNCTION, api, error))
        return NULL;
    MySql *self = g_new0(MySql, 1);
    self->base = (SqlConnection){&MYSQL_DRIVER, &MYSQL_DIALECT};
    self->server = api.mysql_init(NULL);
    if (log_in(self, address, error))
        return &self->base;
    my_close(&self->base);
    return NULL;
}

static bool my_execute(SqlConnection *connection, const char *sql, GError **error)
{
    MySql *self = (MySql *)connection;
    int status = api.mysql_real_query(self->server, sql, strlen(sql)) != 0;
    while (status == 0)
        status = api.mysql_next_result(self->server);
    return status < 0 || server_fail(self, error);
}

static GArray *my_query(SqlConnection *connection, const char *sql, GError **error)
{
    MySql *self = (MySql *)connection;
    self->statement = api.mysql_stmt_init(self->server);
    if (api.mysql_stmt_prepare(self->statement, sql, strlen(sql))) {
        statement_fail(self, error);
        return NULL;
    }
    /* A statement that gives no rows is never run. */
    g_autoptr(GArray) columns = server_columns_new();
    if (!api.mysql_stmt_field_count(self->statement))
        return g_steal_pointer(&columns);
    if (api.mysql_stmt_execute(self->statement)) {
        statement_fail(self, error);
        return NULL;
    }

    const MYSQL_FIELD *fields = api.mariadb_stmt_fetch_fields(self->statement);
    self->columns = api.mysql_stmt_field_count(self->statement);
    self->binds = g_new0(MYSQL_BIND, self->columns);
    self->slots = g_new0(Slot, self->columns);
    for (size_t i = 0; i < self->columns; i++) {
        ServerColumn column = field_describe(&fields[i]);
        column.name = g_strdup(fields[i].name);
        g_array_append_val(columns, column);
        self->binds[i] = slot_bind(&self->slots[i], &fields[i], column.holds);
    }
    if (api.mysql_stmt_bind_result(self->statement, self->binds)) {
        statement_fail(self, error);
        return NULL;
    }
    return g_steal_pointer(&columns);
}

static bool my_fetch(SqlConnection *connection, Text *values, bool *ended, GError **error)
{
    MySql *self = (MySql *)connection;
    int status = api.mysql_stmt_fetch(self->statement);
    *ended = status == MYSQL_NO_DATA;
    if (*ended) {
        end_statement(self);
        return true;
    }
    if (status != 0 && status != MYSQL_DATA_TRUNCATED)
        return statement_fail(self, error);
    for (size_t i = 0; i < self->columns; i++)
        values[i] = slot_text(&self->slots[i], &self->binds[i]);
    return true;
}

static bool my_load_begin(SqlConnection *connection, const char *target, size_t columns,
                          G_GNUC_UNUSED GError **error)
{
    insert_init(&((MySql *)connection)->insert, target, columns);
    return true;
}

/* The statement is parsed again only when the number of rows changes. */
static bool prepare_insert(MySql *self, GError **error)
{
    size_t count = self->insert.lengths->len;
    if (self->statement && api.mysql_stmt_param_count(self->statement) == count)
        return true;
    end_statement(self);
    self->statement = api.mysql_stmt_init(self->server);
    self->binds = g_new0(MYSQL_BIND, count);
    g_autofree char *sql = insert_print(&self->insert);
    return !api.mysql_stmt_prepare(self->statement, sql, strlen(sql)) ||
           statement_fail(self, error);
}

static bool send_insert(MySql *self, GError **error)
{
    if (!prepare_insert(self, error))
        return false;
    char *bytes = self->insert.bytes->str;
    for (size_t i = 0; i < self->insert.lengths->len; i++) {
        size_t length = g_array_index(self->insert.lengths, size_t, i);
        MYSQL_BIND *bind = &self->binds[i];
        bind->buffer_type = length ? MYSQL_TYPE_STRING : MYSQL_TYPE_NULL;
        bind->buffer = bytes;
        bind->buffer_length = length;
        bytes += length;
    }
    if (api.mysql_stmt_bind_param(self->statement, self->binds) ||
        api.mysql_stmt_execute(self->statement))
        return statement_fail(self, error);
    insert_empty(&self->insert);
    return true;
}

static bool my_load_row(SqlConnection *connection, const Text *values, GError **error)
{
    MySql *self = (MySql *)connection;
    for (size_t i = 0; i < self->insert.columns; i++)
        insert_add(&self->insert, values[i]);
    return !insert_is_full(&self->insert) || send_insert(self, error);
}

static bool my_load_end(SqlConnection *connection, GError **error)
{
    MySql *self = (MySql *)connection;
    bool sent = !self->insert.lengths->len || send_insert(self, error);
    end_statement(self);
    return sent;
}

const Driver MYSQL_DRIVER = {
    .password_places = "~/.my.cnf or $MYSQL_PWD",
    .connect = my_connect,
    .close = my_close,
    .execute = my_execute,
    .query = my_query,
    .fetch = my_fetch,
    .load_begin = my_load_begin,
    .load_row = my_load_row,
    .load_end = my_load_end,
};
