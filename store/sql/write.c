/* Writes rows to a table on a server, all or nothing, by the statements of its dialect. */
#include "store/sql/feed.h"
#include "store/sql/plan.h"
#include "store/sql/target.h"

typedef struct {
    const Address *address;
    SqlConnection *connection;
    TableName table;
    char *spare;     /* starts the names of spare tables */
    GArray *columns; /* of RemoteColumn: those that take the rows */
} Load;

static void load_clear(Load *load)
{
    g_clear_pointer(&load->connection, connection_close);
    table_name_clear(&load->table);
    g_free(load->spare);
    g_clear_pointer(&load->columns, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Load, load_clear)

static void print_columns(GString *sql, const Load *load, bool with_types)
{
    const SqlDialect *dialect = load->connection->dialect;
    for (size_t i = 0; i < load->columns->len; i++) {
        const RemoteColumn *column = remote_column(load->columns, i);
        g_string_append(sql, i ? ", " : "(");
        dialect_print_name(sql, dialect, column->name);
        if (with_types) {
            dialect_print_type(g_string_append_c(sql, ' '), dialect, column);
            /* Unless told this, MySQL would set a TIMESTAMP to the time of any later UPDATE. */
            g_string_append(sql, " NULL");
        }
    }
    g_string_append_printf(sql, ")%s", with_types ? dialect->table_options : "");
}

static void print_hex(GString *sql, const char *before, const char *text, const char *after)
{
    g_string_append(sql, before);
    for (; *text; text++)
        g_string_append_printf(sql, "%02x", (uint8_t)*text);
    g_string_append(sql, after);
}

static void print_hex_literal(GString *sql, const char *text)
{
    if (text)
        print_hex(sql, "_utf8mb4 X'", text, "'");
    else
        g_string_append(sql, "NULL");
}

static void print_regclass(GString *sql, const Load *load)
{
    g_autoptr(GString) name = g_string_new(NULL);
    dialect_print_table(name, load->connection->dialect, load->table.schema, load->table.name);
    print_hex(sql, "to_regclass(convert_from(decode('", name->str, "', 'hex'), 'UTF8'))");
}

static void print_placeholder(GString *sql, const Load *load, char letter)
{
    const TableName *table = &load->table;
    g_autofree char *spare = g_strdup_printf("%s_%c", load->spare, letter == 'O' ? 'o' : 'n');
    if (letter == 'C' || letter == 'D')
        print_columns(sql, load, letter == 'D');
    else if (letter == 'G' || letter == 'H')
        print_hex_literal(sql, letter == 'G' ? table->schema : table->name);
    else if (letter == 'R')
        print_regclass(sql, load);
    else if (letter == 'L')
        print_hex_literal(sql, spare);
    else
        dialect_print_table(sql, load->connection->dialect, table->schema,
                            letter == 'T' ? table->name : spare);
}

/* Puts in the names that dialect.h lists. */
static char *expand(const Load *load, const char *script)
{
    GString *sql = g_string_new(NULL);
    for (; *script; script++) {
        if (*script == '$')
            print_placeholder(sql, load, *++script);
        else
            g_string_append_c(sql, *script);
    }
    return g_string_free(sql, false);
}

static bool execute(const Load *load, const char *script, GError **error)
{
    g_autofree char *sql = script ? expand(load, script) : NULL;
    return !sql || load->connection->driver->execute(load->connection, sql, error);
}

/* Runs a query to its end, and returns its columns. Adds each row to @rows, as a GStrv. */
static GArray *ask(const Load *load, const char *script, GPtrArray *rows, GError **error)
{
    SqlConnection *connection = load->connection;
    g_autofree char *sql = expand(load, script);
    g_autoptr(GArray) columns = connection->driver->query(connection, sql, error);
    if (!columns)
        return NULL;
    g_autofree Text *values = g_new(Text, columns->len);
    for (bool ended = !columns->len; !ended;) {
        if (!connection->driver->fetch(connection, values, &ended, error))
            return NULL;
        if (ended || !rows)
            continue;
        char **row = g_new0(char *, columns->len + 1);
        for (size_t i = 0; i < columns->len; i++)
            row[i] = g_strndup(values[i].length ? values[i].bytes : "", values[i].length);
        g_ptr_array_add(rows, row);
    }
    return g_steal_pointer(&columns);
}

/* There are none if @script is NULL. */
static GPtrArray *ask_rows(const Load *load, const char *script, GError **error)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_autoptr(GArray) columns = script ? ask(load, script, rows, error) : NULL;
    return columns || !script ? g_steal_pointer(&rows) : NULL;
}

/* Only tidies, so a failure is passed over. */
static void drop_abandoned(const Load *load)
{
    SqlConnection *connection = load->connection;
    g_autoptr(GPtrArray) names = ask_rows(load, connection->dialect->find_abandoned, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autoptr(GString) sql = g_string_new("DROP TABLE IF EXISTS ");
        dialect_print_table(sql, connection->dialect, load->table.schema,
                            *(char **)names->pdata[i]);
        connection->driver->execute(connection, sql->str, NULL);
    }
}

/* Completes the @existing columns and the table's name. Returns the statements that keep it. */
static const LoadScript *inspect(Load *load, GArray *existing, bool append, GError **error)
{
    const SqlDialect *dialect = load->connection->dialect;
    if (!dialect->describe_table)
        return append ? &dialect->append : &dialect->refill;
    g_autoptr(GPtrArray) tables = ask_rows(load, dialect->describe_table, error);
    g_autoptr(GPtrArray) types = tables ? ask_rows(load, dialect->describe_columns, error) : NULL;
    if (!types)
        return NULL;
    target_apply_types(existing, dialect, types);

    char **table = tables->len ? tables->pdata[0] : NULL;
    /* A table of that name would be made in the first schema of the search path. */
    if (table && !load->table.schema)
        load->table.schema = g_strdup(table[TABLE_SCHEMA]);
    return target_choose_script(dialect, table, append, error);
}

static bool send_rows(const Load *load, const char *into, const SqlRows *rows, GError **error)
{
    g_autofree char *script = g_strconcat(into, " $C", NULL);
    g_autofree char *target = expand(load, script);
    return feed_rows(load->connection, target, load->columns, rows, error);
}

static bool open_connection(Load *load, GError **error)
{
    g_clear_pointer(&load->connection, connection_close);
    load->connection = sql_connection_open(load->address, error);
    return load->connection && execute(load, load->connection->dialect->begin_export, error);
}

/* The old connection may be lost, or in the middle of a load. Closing it rolls that back. */
static void undo(Load *load, const LoadScript *script)
{
    g_clear_pointer(&load->connection, connection_close);
    if (script->undo[0] && open_connection(load, NULL))
        for (size_t i = 0; i < G_N_ELEMENTS(script->undo); i++)
            execute(load, script->undo[i], NULL);
}

static bool check_emptied(const Load *load, const LoadScript *script, GError **error)
{
    g_autoptr(GPtrArray) left = ask_rows(load, script->find_left, error);
    if (left && left->len)
        return fail(error, ERROR_DENIED, "a trigger or a rule keeps its old rows");
    return left != NULL;
}

static bool run_script(Load *load, const LoadScript *script, const SqlRows *rows, GError **error)
{
    if (execute(load, script->before, error) && check_emptied(load, script, error) &&
        send_rows(load, script->into, rows, error) && execute(load, script->after, error))
        return true;
    undo(load, script);
    return false;
}

static bool load_new_table(Load *load, const LoadScript *script, const SqlRows *rows,
                           GString *notes, GError **error)
{
    g_clear_pointer(&load->columns, g_array_unref);
    load->columns = plan_new_columns(load->connection->dialect, rows, notes, error);
    return load->columns && run_script(load, script, rows, error);
}

/* Only the server knows its ranges and constraints, so whether the rows fit is found by trying. */
static bool load_old_table(Load *load, GArray *existing, SqlMethod method, const SqlRows *rows,
                           GString *notes, GError **error)
{
    const LoadScript *script = inspect(load, existing, method == SQL_APPEND, error);
    if (!script)
        return false;
    g_autoptr(GError) cause = NULL;
    load->columns = plan_existing_columns(existing, rows->schema, &cause);
    if (load->columns && run_script(load, script, rows, &cause))
        return true;
    if (method == SQL_APPEND || (load->columns && !error_is(cause, ERROR_REFUSED)))
        return error_pass(error, &cause);
    if (method == SQL_OVERWRITE)
        return fail(error, ERROR_REFUSED,
                    "%s; change the table, or give --recreate to replace it and lose its keys, "
                    "indexes and grants",
                    cause->message);
    g_string_append_printf(notes, "the table was recreated: %s", cause->message);
    return open_connection(load, error) &&
           load_new_table(load, &load->connection->dialect->replace, rows, notes, error);
}

static bool load_rows(Load *load, SqlMethod method, const SqlRows *rows, GString *notes,
                      GError **error)
{
    drop_abandoned(load);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GArray) existing = ask(load, "SELECT * FROM $T WHERE 1 = 0", NULL, &cause);
    if (existing)
        return load_old_table(load, existing, method, rows, notes, error);
    if (!error_is(cause, ERROR_NOT_FOUND))
        return error_pass(error, &cause);
    return load_new_table(load, &load->connection->dialect->create, rows, notes, error);
}

bool sql_export(const Address *address, const char *table, SqlMethod method, const SqlRows *rows,
                GString *notes, GError **error)
{
    g_auto(Load) load = {
        .address = address,
        .spare = g_strdup_printf("seriesfs_%08x%08x", g_random_int(), g_random_int()),
    };
    if (!open_connection(&load, error) ||
        !table_name_parse(&load.table, load.connection->dialect, table, error))
        return false;
    if (load_rows(&load, method, rows, notes, error))
        return true;
    g_prefix_error(error, "cannot export to table %s at %s: ", table, address->shown);
    return false;
}
