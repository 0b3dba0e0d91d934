/* The SQL that is sent to each kind of server, and the quoting of names in it. */
#include "store/sql/dialect.h"

#include "store/base/text.h"
#include "store/sql/client.h"

const SqlDialect POSTGRESQL_DIALECT = {
    .open_quote = '"',
    .close_quote = '"',
    .name_bytes = 63,
    .set_up = "SET TimeZone = 'UTC'; SET DateStyle = 'ISO'; SET extra_float_digits = 3; "
              "SET bytea_output = 'hex'; SET client_min_messages = 'error'",
    .begin_query = "BEGIN READ ONLY",
    .create = {"BEGIN; CREATE TABLE $T $D", "$T", "COMMIT"},
    .replace = {"BEGIN; DROP TABLE $T; CREATE TABLE $T $D", "$T", "COMMIT"},
    .refill = {"BEGIN; TRUNCATE $T", "$T", "COMMIT"},
    .append = {"BEGIN", "$T", "COMMIT"},
    .types = {[HOLDS_TEXT] = "text",
              [HOLDS_BOOLEAN] = "boolean",
              [HOLDS_INTEGER] = "bigint",
              [HOLDS_DECIMAL] = "numeric",
              [HOLDS_DOUBLE] = "double precision",
              [HOLDS_DATE] = "date",
              [HOLDS_WALL_TIME] = "timestamp",
              [HOLDS_MOMENT] = "timestamptz"},
    .table_options = "",
    .decimal_digits = 2000,
    .decimal_places = 1000,
    .free_decimals = true,
    .time_decimals = 6,
};

/*
 * MySQL cannot roll back the making of a table. So a new one is filled beside the old, and swapped
 * in by one request, which the server finishes on its own. A named lock shows that it is in use.
 */
#define MYSQL_CREATE(how) "DO GET_LOCK($L, 0); CREATE TABLE $N " how "; START TRANSACTION"
#define MYSQL_SWAP "COMMIT; RENAME TABLE $T TO $O, $N TO $T; DROP TABLE $O"
#define MYSQL_UNSWAP "SET lock_wait_timeout = 60; RENAME TABLE $T TO $N, $O TO $T"
#define MYSQL_DISCARD "SET lock_wait_timeout = 60; DROP TABLE IF EXISTS $N"
#define MYSQL_TABLES                                                                    \
    "SELECT table_name FROM information_schema.tables JOIN information_schema.engines " \
    "USING (engine) WHERE table_schema = COALESCE($G, DATABASE()) AND "

const SqlDialect MYSQL_DIALECT = {
    .open_quote = '`',
    .close_quote = '`',
    .set_up = "SET time_zone = '+00:00', net_write_timeout = 600",
    .begin_query = "START TRANSACTION READ ONLY",
    .begin_export = "SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO'",
    .find_untransacted = MYSQL_TABLES "table_name = $H AND transactions = 'NO'",
    .find_abandoned = MYSQL_TABLES "table_name RLIKE '^seriesfs_[0-9a-f]{16}_n' AND "
                                   "LENGTH(table_name) = LENGTH($L) AND IS_FREE_LOCK(table_name)",
    .create = {MYSQL_CREATE("$D"), "$N", "COMMIT; RENAME TABLE $N TO $T", {MYSQL_DISCARD}},
    .replace = {MYSQL_CREATE("$D"), "$N", MYSQL_SWAP, {MYSQL_UNSWAP, MYSQL_DISCARD}},
    .refill = {MYSQL_CREATE("LIKE $T"), "$N", MYSQL_SWAP, {MYSQL_UNSWAP, MYSQL_DISCARD}},
    .append = {"START TRANSACTION", "$T", "COMMIT"},
    .types = {[HOLDS_TEXT] = "mediumtext",
              [HOLDS_BOOLEAN] = "boolean",
              [HOLDS_INTEGER] = "bigint",
              [HOLDS_DECIMAL] = "decimal",
              [HOLDS_DOUBLE] = "double",
              [HOLDS_DATE] = "date",
              [HOLDS_WALL_TIME] = "datetime",
              [HOLDS_MOMENT] = "timestamp"},
    .short_text = "varchar",
    .table_options = " CHARACTER SET utf8mb4",
    .decimal_digits = 65,
    .decimal_places = 30,
    .moments_end_2038 = true,
    .time_decimals = 6,
};

/* Without TEXTSIZE, long text is cut silently. XACT_ABORT stops a batch at its first error. */
const SqlDialect SQLSERVER_DIALECT = {
    .open_quote = '[',
    .close_quote = ']',
    .set_up = "SET NOCOUNT ON; SET XACT_ABORT ON; SET ANSI_WARNINGS ON; SET TEXTSIZE 2147483647",
    .begin_query = "BEGIN TRANSACTION",
    .begin_export = "SET DATEFORMAT ymd",
    .create = {"BEGIN TRANSACTION; CREATE TABLE $T $D", "$T", "COMMIT"},
    .replace = {"BEGIN TRANSACTION; DROP TABLE $T; CREATE TABLE $T $D", "$T", "COMMIT"},
    .refill = {"BEGIN TRANSACTION; TRUNCATE TABLE $T", "$T", "COMMIT"},
    .append = {"BEGIN TRANSACTION", "$T", "COMMIT"},
    .types = {[HOLDS_TEXT] = "nvarchar(max)",
              [HOLDS_BOOLEAN] = "bit",
              [HOLDS_INTEGER] = "bigint",
              [HOLDS_DECIMAL] = "decimal",
              [HOLDS_DOUBLE] = "float",
              [HOLDS_DATE] = "date",
              [HOLDS_WALL_TIME] = "datetime2",
              [HOLDS_MOMENT] = "datetimeoffset"},
    .short_text = "nvarchar",
    .table_options = "",
    .decimal_digits = 38,
    .decimal_places = 38,
    .time_decimals = 7,
};

void dialect_print_name(GString *sql, const SqlDialect *dialect, const char *name)
{
    quoted_append(sql, dialect->open_quote, dialect->close_quote, name, strlen(name));
}

void dialect_print_table(GString *sql, const SqlDialect *dialect, const char *schema,
                         const char *name)
{
    if (schema) {
        dialect_print_name(sql, dialect, schema);
        g_string_append_c(sql, '.');
    }
    dialect_print_name(sql, dialect, name);
}

void dialect_print_type(GString *sql, const SqlDialect *dialect, const RemoteColumn *column)
{
    const char *type = dialect->types[column->holds];
    if (column->holds == HOLDS_TEXT && column->size)
        g_string_append_printf(sql, "%s(%d)", dialect->short_text, column->size);
    else if (column->holds == HOLDS_DECIMAL && column->size)
        g_string_append_printf(sql, "%s(%d, %d)", type, column->size, column->decimals);
    else if (column->holds == HOLDS_WALL_TIME || column->holds == HOLDS_MOMENT)
        g_string_append_printf(sql, "%s(%d)", type, column->decimals);
    else
        g_string_append(sql, type);
}

bool dialect_check_name(const SqlDialect *dialect, const char *name, GError **error)
{
    if (dialect->name_bytes && strlen(name) > dialect->name_bytes)
        return fail(error, ERROR_REFUSED, "the server would cut the name \"%s\" to %zu bytes", name,
                    dialect->name_bytes);
    return true;
}

char *sql_quote_table(const char *name)
{
    if (!strchr(name, '.') && *name != '"')
        return g_strdup(name);
    GString *quoted = g_string_new(NULL);
    quoted_append(quoted, '"', '"', name, strlen(name));
    return g_string_free(quoted, false);
}

/* Takes the part at @text, and moves past it. NULL if it is empty, or its quote is not closed. */
static char *take_part(const char **text)
{
    const char *at = *text;
    if (*at != '"') {
        *text = strchrnul(at, '.');
        return *text > at ? g_strndup(at, (size_t)(*text - at)) : NULL;
    }
    GString *part = g_string_new(NULL);
    for (at++; *at && (*at != '"' || at[1] == '"'); at += *at == '"' ? 2 : 1)
        g_string_append_c(part, *at);
    *text = *at ? at + 1 : at;
    return g_string_free(part, !*at || !part->len);
}

bool table_name_parse(TableName *table, const SqlDialect *dialect, const char *text, GError **error)
{
    const char *at = text;
    table->name = take_part(&at);
    if (table->name && *at == '.') {
        at++;
        table->schema = table->name;
        table->name = take_part(&at);
    }
    if (!table->name || *at)
        return fail(error, ERROR_REFUSED,
                    "\"%s\" is not TABLE or SCHEMA.TABLE; put double quotes around a name that "
                    "has a dot in it",
                    text);
    return (!table->schema || dialect_check_name(dialect, table->schema, error)) &&
           dialect_check_name(dialect, table->name, error);
}

void table_name_clear(TableName *table)
{
    g_free(table->schema);
    g_free(table->name);
}
