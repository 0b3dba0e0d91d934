/* PostgreSQL through libpq. Rows go both ways as COPY text, which streams and keeps offsets. */
#include <libpq-fe.h>

#include "store/base/library.h"
#include "store/sql/driver.h"

/* clang-format off */
#define EACH_FUNCTION(DO) \
    DO(PQclear) DO(PQconnectdbParams) DO(PQconninfo) DO(PQconninfoFree) DO(PQconninfoParse) \
    DO(PQdescribePrepared) DO(PQerrorMessage) DO(PQexec) \
    DO(PQexecParams) DO(PQfinish) DO(PQfmod) DO(PQfname) DO(PQfreemem) DO(PQftype) \
    DO(PQgetCopyData) DO(PQgetResult) DO(PQnfields) DO(PQprepare) DO(PQputCopyData) \
    DO(PQputCopyEnd) DO(PQresultErrorField) DO(PQresultStatus) DO(PQstatus)
/* clang-format on */

static struct {
    EACH_FUNCTION(LIBRARY_POINTER)
} api;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, api.PQclear)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PQconninfoOption, api.PQconninfoFree)

enum {
    SEND_BYTES = 64 * 1024,
    OWN_PARAMETERS = 6, /* the most that are given to libpq besides the URL's options */
};

typedef struct {
    SqlConnection base;
    PGconn *server;
    size_t columns;
    char *row;         /* the last one fetched */
    GString *outgoing; /* rows not yet sent */
} Postgres;

/* Fails unless @result, which may be NULL, has this status. */
static bool expect(Postgres *self, const PGresult *result, ExecStatusType status, GError **error)
{
    if (api.PQresultStatus(result) == status)
        return true;
    const char *message = api.PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    if (!message)
        return driver_fail(error, NULL, api.PQerrorMessage(self->server));

    g_autoptr(GString) text = g_string_new(message);
    const int remarks[] = {PG_DIAG_MESSAGE_DETAIL, PG_DIAG_CONTEXT};
    for (size_t i = 0; i < G_N_ELEMENTS(remarks); i++) {
        const char *remark = api.PQresultErrorField(result, remarks[i]);
        if (remark)
            g_string_append_printf(text, " (%s)", remark);
    }
    return driver_fail(error, api.PQresultErrorField(result, PG_DIAG_SQLSTATE), text->str);
}

/* As expect(), and frees @result. */
static bool settle(Postgres *self, PGresult *result, ExecStatusType status, GError **error)
{
    g_autoptr(PGresult) owned = result;
    return expect(self, owned, status, error);
}

static void postgres_close(SqlConnection *connection)
{
    Postgres *self = (Postgres *)connection;
    api.PQfreemem(self->row);
    api.PQfinish(self->server);
    g_string_free(self->outgoing, true);
    g_free(self);
}

/* What libpq is told. A later entry overrides an earlier one. */
typedef struct {
    const char **names, **values;
    size_t count;
} Parameters;

static void add_parameter(Parameters *parameters, const char *name, const char *value)
{
    parameters->names[parameters->count] = name;
    parameters->values[parameters->count++] = value;
}

static const PQconninfoOption *find_option(const PQconninfoOption *options, const char *name)
{
    for (; options && options->keyword; options++)
        if (g_str_equal(options->keyword, name))
            return options;
    return NULL;
}

static bool has_value(const PQconninfoOption *options, const char *name)
{
    const PQconninfoOption *option = find_option(options, name);
    return option && option->val && *option->val;
}

/* These stay out of the URL, which libpq's errors quote. They would quote an unknown name too. */
static bool add_secret_options(Parameters *parameters, const Address *address, GError **error)
{
    g_autoptr(PQconninfoOption) known = api.PQconninfoParse("", NULL);
    GHashTableIter each;
    void *name, *value;
    g_hash_table_iter_init(&each, address->options);
    while (g_hash_table_iter_next(&each, &name, &value)) {
        if (address_option_is_harmless(name, value))
            continue;
        if (!find_option(known, name) ||
            (!g_str_equal(name, "options") && address_option_is_harmless(name, "")))
            return fail(error, ERROR_REFUSED,
                        "libpq does not know one of the options, or its value has a ; or =");
        add_parameter(parameters, name, value);
    }
    return true;
}

/*
 * In its default mode libpq falls back on plain text, whatever certificates it is given. They may
 * also come from a service file or the environment, so an attempt that ends at its impossible port,
 * before any contact, shows what is in force.
 */
static void insist_on_tls(Parameters *parameters, const Address *address)
{
    add_parameter(parameters, "port", "0");
    PGconn *attempt = api.PQconnectdbParams(parameters->names, parameters->values, true);
    parameters->names[--parameters->count] = NULL;
    g_autoptr(PQconninfoOption) options = api.PQconninfo(attempt);
    api.PQfinish(attempt);

    const char *mode = has_value(options, "sslmode") ? find_option(options, "sslmode")->val : "";
    if (!g_str_equal(mode, "prefer") && !g_str_equal(mode, "allow"))
        return;
    if (has_value(options, "sslrootcert") || has_value(options, "sslcrl") ||
        has_value(options, "sslcrldir"))
        add_parameter(parameters, "sslmode", "verify-ca");
    else if (has_value(options, "sslcert") || has_value(options, "sslkey") ||
             has_value(options, "sslpassword") || has_value(options, "ssl_max_protocol_version") ||
             g_hash_table_contains(address->options, "ssl_min_protocol_version"))
        add_parameter(parameters, "sslmode", "require");
}

static SqlConnection *postgres_connect(const Address *address, GError **error)
{
    if (!LIBRARY_LOAD("libpq.so.5", EACH_FUNCTION, api, error))
        return NULL;

    size_t room = g_hash_table_size(address->options) + OWN_PARAMETERS + 1;
    g_autofree const char **names = g_new0(const char *, room);
    g_autofree const char **values = g_new0(const char *, room);
    Parameters parameters = {names, values, 0};
    g_autofree char *seconds = g_strdup_printf("%d", CONNECT_SECONDS);
    add_parameter(&parameters, "connect_timeout", g_getenv("PGCONNECT_TIMEOUT") ? NULL : seconds);
    add_parameter(&parameters, "fallback_application_name", "seriesfs");
    add_parameter(&parameters, "dbname", address->harmless);
    add_parameter(&parameters, "password", address->password);
    if (!add_secret_options(&parameters, address, error))
        return NULL;
    add_parameter(&parameters, "client_encoding", "UTF8");
    insist_on_tls(&parameters, address);

    Postgres *self = g_new0(Postgres, 1);
    self->base = (SqlConnection){&POSTGRESQL_DRIVER, &POSTGRESQL_DIALECT};
    self->outgoing = g_string_new(NULL);
    self->server = api.PQconnectdbParams(names, values, true);
    if (api.PQstatus(self->server) == CONNECTION_OK)
        return &self->base;
    driver_set_error(error, NULL, api.PQerrorMessage(self->server));
    postgres_close(&self->base);
    return NULL;
}

static bool postgres_execute(SqlConnection *connection, const char *sql, GError **error)
{
    Postgres *self = (Postgres *)connection;
    return settle(self, api.PQexec(self->server, sql), PGRES_COMMAND_OK, error);
}

/* The numbers of the built-in types are fixed, but only the server's own headers name them. */
enum {
    OID_BOOL = 16,
    OID_INT8 = 20,
    OID_INT2 = 21,
    OID_INT4 = 23,
    OID_TEXT = 25,
    OID_FLOAT4 = 700,
    OID_FLOAT8 = 701,
    OID_VARCHAR = 1043,
    OID_DATE = 1082,
    OID_TIMESTAMP = 1114,
    OID_TIMESTAMPTZ = 1184,
    OID_NUMERIC = 1700,
    MODIFIER_BIAS = 4, /* added to the modifiers of numeric and varchar */
};

static ServerColumn describe_type(Oid type, int modifier)
{
    int size = modifier < MODIFIER_BIAS ? 0 : modifier - MODIFIER_BIAS;
    switch (type) {
    case OID_BOOL:
        return (ServerColumn){.holds = HOLDS_BOOLEAN};
    case OID_INT2:
        return (ServerColumn){.holds = HOLDS_INTEGER, .size = 2};
    case OID_INT4:
        return (ServerColumn){.holds = HOLDS_INTEGER, .size = 4};
    case OID_INT8:
        return (ServerColumn){.holds = HOLDS_INTEGER, .size = 8};
    case OID_NUMERIC: /* the precision, and then a scale of 11 bits with a sign */
        return (ServerColumn){.holds = HOLDS_DECIMAL,
                              .size = size >> 16,
                              .decimals = size ? ((size & 0x7ff) ^ 0x400) - 0x400 : DECIMALS_ANY};
    case OID_FLOAT4:
        return (ServerColumn){.holds = HOLDS_SINGLE, .decimals = DECIMALS_ANY};
    case OID_FLOAT8:
        return (ServerColumn){.holds = HOLDS_DOUBLE, .decimals = DECIMALS_ANY};
    case OID_TEXT:
    case OID_VARCHAR:
        return (ServerColumn){.holds = HOLDS_TEXT, .size = size};
    case OID_DATE:
        return (ServerColumn){.holds = HOLDS_DATE};
    case OID_TIMESTAMP:
    case OID_TIMESTAMPTZ:
        return (ServerColumn){.holds = type == OID_TIMESTAMP ? HOLDS_WALL_TIME : HOLDS_MOMENT,
                              .decimals = modifier < 0 ? 6 : modifier};
    default:
        return (ServerColumn){.holds = HOLDS_OTHER};
    }
}

static GArray *describe_query(Postgres *self, const char *sql, GError **error)
{
    if (!settle(self, api.PQprepare(self->server, "", sql, 0, NULL), PGRES_COMMAND_OK, error))
        return NULL;
    g_autoptr(PGresult) result = api.PQdescribePrepared(self->server, "");
    if (!expect(self, result, PGRES_COMMAND_OK, error))
        return NULL;

    GArray *columns = server_columns_new();
    for (int i = 0; i < api.PQnfields(result); i++) {
        ServerColumn column = describe_type(api.PQftype(result, i), api.PQfmod(result, i));
        column.name = g_strdup(api.PQfname(result, i));
        g_array_append_val(columns, column);
    }
    return columns;
}

static GArray *postgres_query(SqlConnection *connection, const char *sql, GError **error)
{
    Postgres *self = (Postgres *)connection;
    g_autoptr(GArray) columns = describe_query(self, sql, error);
    if (!columns || !columns->len)
        return g_steal_pointer(&columns);
    self->columns = columns->len;

    /* The line end closes any comment. Unlike PQexec(), this call takes one statement only. */
    g_autofree char *copy = g_strdup_printf("COPY (%s\n) TO STDOUT", sql);
    PGresult *result = api.PQexecParams(self->server, copy, 0, NULL, NULL, NULL, NULL, 0);
    return settle(self, result, PGRES_COPY_OUT, error) ? g_steal_pointer(&columns) : NULL;
}

/* Only the server's last word says whether a COPY was whole. */
static bool finish_copy(Postgres *self, GError **error)
{
    bool whole = settle(self, api.PQgetResult(self->server), PGRES_COMMAND_OK, error);
    api.PQclear(api.PQgetResult(self->server));
    return whole;
}

/* Undoes the escapes of the value at @start, in place. Returns where the next one starts. */
static char *take_value(char *start, Text *value)
{
    static const char UNESCAPED[128] = {['b'] = '\b', ['f'] = '\f', ['n'] = '\n', ['r'] = '\r',
                                        ['t'] = '\t', ['v'] = '\v', ['\\'] = '\\'};
    char *in = start + strcspn(start, "\t\n\\"), *out = in;
    while (*in && *in != '\t' && *in != '\n') {
        if (*in != '\\' || !in[1]) {
            *out++ = *in++;
            continue;
        }
        if (in[1] != 'N')
            *out++ = UNESCAPED[in[1] & 0x7f];
        in += 2;
    }
    *value = (Text){start, (size_t)(out - start)};
    return *in ? in + 1 : in;
}

static bool postgres_fetch(SqlConnection *connection, Text *values, bool *ended, GError **error)
{
    Postgres *self = (Postgres *)connection;
    api.PQfreemem(g_steal_pointer(&self->row));
    int size = api.PQgetCopyData(self->server, &self->row, false);
    *ended = size == -1;
    if (size < 0)
        return *ended ? finish_copy(self, error)
                      : driver_fail(error, NULL, api.PQerrorMessage(self->server));

    char *at = self->row;
    for (size_t i = 0; i < self->columns; i++)
        at = take_value(at, &values[i]);
    return true;
}

static bool postgres_load_begin(SqlConnection *connection, const char *target, size_t columns,
                                GError **error)
{
    Postgres *self = (Postgres *)connection;
    self->columns = columns;
    g_autofree char *copy = g_strdup_printf("COPY %s FROM STDIN", target);
    return settle(self, api.PQexec(self->server, copy), PGRES_COPY_IN, error);
}

static bool send_rows(Postgres *self, GError **error)
{
    if (api.PQputCopyData(self->server, self->outgoing->str, (int)self->outgoing->len) != 1)
        return driver_fail(error, NULL, api.PQerrorMessage(self->server));
    g_string_truncate(self->outgoing, 0);
    return true;
}

static char *print_value(char *out, Text value)
{
    static const char ESCAPED[256] = {['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r', ['\\'] = '\\'};
    if (!value.length)
        return mempcpy(out, "\\N", 2);
    for (size_t i = 0; i < value.length; i++) {
        char escaped = ESCAPED[(uint8_t)value.bytes[i]];
        if (escaped)
            *out++ = '\\';
        *out++ = escaped ? escaped : value.bytes[i];
    }
    return out;
}

static bool postgres_load_row(SqlConnection *connection, const Text *values, GError **error)
{
    Postgres *self = (Postgres *)connection;
    size_t used = self->outgoing->len, most = 0;
    for (size_t i = 0; i < self->columns; i++)
        most += 2 * values[i].length + strlen("\\N\t");
    char *out = g_string_set_size(self->outgoing, used + most)->str + used;
    for (size_t i = 0; i < self->columns; i++) {
        out = print_value(out, values[i]);
        *out++ = i + 1 < self->columns ? '\t' : '\n';
    }
    g_string_truncate(self->outgoing, (size_t)(out - self->outgoing->str));
    return self->outgoing->len < SEND_BYTES || send_rows(self, error);
}

static bool postgres_load_end(SqlConnection *connection, GError **error)
{
    Postgres *self = (Postgres *)connection;
    if (!send_rows(self, error))
        return false;
    if (api.PQputCopyEnd(self->server, NULL) != 1)
        return driver_fail(error, NULL, api.PQerrorMessage(self->server));
    return finish_copy(self, error);
}

const Driver POSTGRESQL_DRIVER = {
    .password_places = "~/.pgpass or $PGPASSWORD",
    .connect = postgres_connect,
    .close = postgres_close,
    .execute = postgres_execute,
    .query = postgres_query,
    .fetch = postgres_fetch,
    .load_begin = postgres_load_begin,
    .load_row = postgres_load_row,
    .load_end = postgres_load_end,
};
