/* The SQL that is sent to each kind of server, and the quoting of names in it. */
#include "store/sql/dialect.h"

#include "store/base/text.h"
#include "store/sql/client.h"

/*
 * Not TRUNCATE, after which a reader with an older snapshot sees no rows. The lock lets readers in,
 * and keeps two exports from mixing. ONLY spares tables that inherit, but would spare partitions
 * too.
 */
#define POSTGRESQL_BEGIN(table) \
    "BEGIN; LOCK TABLE " table " IN EXCLUSIVE MODE; SET CONSTRAINTS ALL DEFERRED"
#define POSTGRESQL_REFILL(table)                                                                   \
    {                                                                                              \
        .before = POSTGRESQL_BEGIN(table) "; DELETE FROM " table, .into = "$T", .after = "COMMIT", \
        .find_left = "SELECT 1 FROM " table " LIMIT 1", .begin = POSTGRESQL_BEGIN(table),          \
        .own_rows = (table)                                                                        \
    }

const SqlDialect POSTGRESQL_DIALECT = {
    .open_quote = '"',
    .close_quote = '"',
    .name_bytes = 63,
    .set_up = "SET TimeZone = 'UTC'; SET DateStyle = 'ISO'; SET extra_float_digits = 3; "
              "SET bytea_output = 'hex'; SET client_min_messages = 'error'",
    .begin_query = "BEGIN READ ONLY",
    .describe_table =
        "SELECT nspname, CASE relkind WHEN 'r' THEN 'plain' WHEN 'p' THEN 'partitioned' "
        "ELSE 'other' END, (WITH RECURSIVE tree(id) AS (SELECT c.oid UNION SELECT inhrelid "
        "FROM pg_inherits, tree WHERE inhparent = id AND c.relkind = 'p') "
        "SELECT min(conrelid::regclass::text) FROM pg_constraint WHERE contype = 'f' AND "
        "confdeltype NOT IN ('a', 'r') AND confrelid IN (TABLE tree) AND "
        "conrelid NOT IN (TABLE tree)) "
        "FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = $R",
    .describe_columns =
        "WITH RECURSIVE a(name, declared, id, modifier) AS (SELECT attname, "
        "format_type(atttypid, atttypmod), atttypid, atttypmod FROM pg_attribute "
        "WHERE attrelid = $R AND attnum > 0 UNION ALL SELECT name, declared, typbasetype, "
        "typtypmod FROM a JOIN pg_type t ON t.oid = id WHERE typtype = 'd') "
        "SELECT name, declared, CASE WHEN typtype = 'e' THEN 'enum' "
        "WHEN typnamespace = 'pg_catalog'::regnamespace THEN typname END, "
        "CASE WHEN typname <> 'time' THEN greatest(modifier - 4, 0) WHEN modifier < 0 THEN 6 "
        "ELSE modifier END, 0, 0 FROM a JOIN pg_type t ON t.oid = id WHERE typtype <> 'd'",
    .create = {"BEGIN; CREATE TABLE $T $D", "$T", "COMMIT", .makes_table = true},
    .replace = {"BEGIN; DROP TABLE $T; CREATE TABLE $T $D", "$T", "COMMIT", .makes_table = true},
    .refill = POSTGRESQL_REFILL("ONLY $T"),
    .refill_special = POSTGRESQL_REFILL("$T"),
    .append = {"BEGIN", "$T", "COMMIT"},
    .mirror = &POSTGRESQL_MIRROR,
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

const SqlDialect MYSQL_DIALECT = {
    .open_quote = '`',
    .close_quote = '`',
    .set_up = "SET time_zone = '+00:00', net_write_timeout = 600, "
              "sql_select_limit = 18446744073709551615",
    .begin_query = "START TRANSACTION READ ONLY",
    .keep_order = "LIMIT 18446744073709551615",
    /* At this level of isolation, the DELETE of one export makes another wait. */
    .begin_export = "SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO', "
                    "sql_safe_updates = 0; SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
    /* A copy of a table has no triggers. */
    /* clang-format off */
    .describe_table =
        "SELECT table_schema, CASE WHEN engine IS NULL THEN 'other' "
        "WHEN transactions = 'YES' THEN 'plain' WHEN engine IN ('MyISAM', 'Aria', 'MEMORY') AND "
        "NOT EXISTS (SELECT 1 FROM information_schema.triggers WHERE "
        MYSQL_IS_TARGET("event_object_schema", "event_object_table")
        ") THEN 'copyable' ELSE 'untransacted' END, "
        "(SELECT MIN(r.table_name) FROM information_schema.referential_constraints r WHERE "
        MYSQL_IS_TARGET("unique_constraint_schema", "referenced_table_name")
        " AND NOT (r.table_name = referenced_table_name AND "
        "constraint_schema = unique_constraint_schema)) "
        "FROM information_schema.tables t LEFT JOIN information_schema.engines USING (engine) "
        "WHERE " MYSQL_IS_TARGET("table_schema", "t.table_name"),
    /* clang-format on */
    /* A DOUBLE(8,2) rounds in binary, and so changes even -0.1. The size of a TEXT is in bytes. */
    .describe_columns =
        "SELECT column_name, column_type, IF(column_type RLIKE '^(float[(]|double[(]|year[(]2)' OR "
        "extra RLIKE '(STORED|VIRTUAL) GENERATED', '', data_type), COALESCE(datetime_precision, "
        "character_maximum_length DIV IF(data_type LIKE '%text', 4, 1), 0), is_nullable = 'NO', "
        "COALESCE(character_set_name NOT RLIKE '^(utf|ucs2|latin|cp125)', 0) "
        "FROM information_schema.columns WHERE " MYSQL_IS_TARGET("table_schema", "table_name"),
    .find_abandoned =
        "SELECT table_name FROM information_schema.tables WHERE table_schema = "
        "COALESCE($G, DATABASE()) AND table_name RLIKE '^seriesfs_[0-9a-f]{16}_n' AND "
        "LENGTH(table_name) = LENGTH($L) AND IS_FREE_LOCK(table_name)",
    .create = {MYSQL_CREATE("$D"),
               "$N",
               "COMMIT; RENAME TABLE $N TO $T",
               {MYSQL_DISCARD},
               .makes_table = true},
    .replace =
        {MYSQL_CREATE("$D"), "$N", MYSQL_SWAP, {MYSQL_UNSWAP, MYSQL_DISCARD}, .makes_table = true},
    /* A foreign key that the catalog hides from this user must not delete another table's rows. */
    .refill = {"START TRANSACTION; SET foreign_key_checks = 0; DELETE FROM $T; "
               "SET foreign_key_checks = 1",
               "$T", "COMMIT", .begin = "START TRANSACTION", .own_rows = "$T"},
    .refill_special = {MYSQL_CREATE("LIKE $T"), "$N", MYSQL_SWAP, {MYSQL_UNSWAP, MYSQL_DISCARD}},
    .append = {"START TRANSACTION", "$T", "COMMIT"},
    .mirror = &MYSQL_MIRROR,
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
    .set_up = "SET NOCOUNT ON; SET XACT_ABORT ON; SET ANSI_WARNINGS ON; SET TEXTSIZE 2147483647; "
              "SET ROWCOUNT 0",
    .begin_query = "BEGIN TRANSACTION",
    .begin_export = "SET DATEFORMAT ymd",
    .create = {"BEGIN TRANSACTION; CREATE TABLE $T $D", "$T", "COMMIT", .makes_table = true},
    .replace = {"BEGIN TRANSACTION; DROP TABLE $T; CREATE TABLE $T $D", "$T", "COMMIT",
                .makes_table = true},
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

void dialect_print_type(GString *sql, const SqlDialect *dialect, const ServerColumn *column)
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
