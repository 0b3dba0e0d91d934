/* Writes rows to a table on a server, all or nothing, by the statements of its dialect. */
#include "store/sql/feed.h"
#include "store/sql/plan.h"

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

static void print_hex_literal(GString *sql, const char *text)
{
    g_string_append(sql, text ? "_utf8mb4 X'" : "NULL");
    for (; text && *text; text++)
        g_string_append_printf(sql, "%02x%s", (uint8_t)*text, text[1] ? "" : "'");
}

static void print_placeholder(GString *sql, const Load *load, char letter)
{
    const TableName *table = &load->table;
    g_autofree char *spare = g_strdup_printf("%s_%c", load->spare, letter == 'O' ? 'o' : 'n');
    if (letter == 'C' || letter == 'D')
        print_columns(sql, load, letter == 'D');
    else if (letter == 'G' || letter == 'H')
        print_hex_literal(sql, letter == 'G' ? table->schema : table->name);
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

/* Runs a query to its end, and returns its columns. Adds each row's first value to @firsts. */
static GArray *ask(const Load *load, const char *script, GPtrArray *firsts, GError **error)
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
        if (!ended && firsts)
            g_ptr_array_add(firsts, g_strndup(values[0].bytes, values[0].length));
    }
    return g_steal_pointer(&columns);
}

static GPtrArray *find_tables(const Load *load, const char *script, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) columns = script ? ask(load, script, names, error) : NULL;
    return columns || !script ? g_steal_pointer(&names) : NULL;
}

static bool check_transacted(const Load *load, GError **error)
{
    g_autoptr(GPtrArray) found =
        find_tables(load, load->connection->dialect->find_untransacted, error);
    if (found && found->len)
        return fail(error, ERROR_REFUSED,
                    "the table's engine cannot undo an append that fails; change it to InnoDB");
    return found != NULL;
}

/* Only tidies, so a failure is passed over. */
static void drop_abandoned(const Load *load)
{
    SqlConnection *connection = load->connection;
    g_autoptr(GPtrArray) names = find_tables(load, connection->dialect->find_abandoned, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autoptr(GString) sql = g_string_new("DROP TABLE IF EXISTS ");
        dialect_print_table(sql, connection->dialect, load->table.schema, names->pdata[i]);
        connection->driver->execute(connection, sql->str, NULL);
    }
}

/* Sets the load's columns, and returns the statements that suit what the server has now. */
static const LoadScript *prepare(Load *load, bool append, const SqlRows *rows, GString *notes,
                                 GError **error)
{
    const SqlDialect *dialect = load->connection->dialect;
    g_autoptr(GError) cause = NULL;
    g_autoptr(GArray) existing = ask(load, "SELECT * FROM $T WHERE 1 = 0", NULL, &cause);
    if (!existing && !error_is(cause, ERROR_NOT_FOUND)) {
        error_pass(error, &cause);
        return NULL;
    }
    if (existing && append) {
        load->columns = plan_existing_columns(existing, rows->schema, error);
        return load->columns && check_transacted(load, error) ? &dialect->append : NULL;
    }

    load->columns = plan_new_columns(dialect, rows, existing, notes, error);
    if (!load->columns)
        return NULL;
    if (!existing)
        return &dialect->create;
    return plan_is_same(load->columns, existing) ? &dialect->refill : &dialect->replace;
}

static bool send_rows(const Load *load, const char *into, const SqlRows *rows, GError **error)
{
    g_autofree char *script = g_strconcat(into, " $C", NULL);
    g_autofree char *target = expand(load, script);
    return feed_rows(load->connection, target, load->columns, rows, error);
}

/* The old connection may be lost, or in the middle of a load. Closing it rolls that back. */
static void undo(Load *load, const LoadScript *script)
{
    g_clear_pointer(&load->connection, connection_close);
    load->connection = script->undo[0] ? sql_connection_open(load->address, NULL) : NULL;
    for (size_t i = 0; load->connection && i < G_N_ELEMENTS(script->undo); i++)
        execute(load, script->undo[i], NULL);
}

static bool load_rows(Load *load, bool append, const SqlRows *rows, GString *notes, GError **error)
{
    if (!execute(load, load->connection->dialect->begin_export, error))
        return false;
    drop_abandoned(load);
    const LoadScript *script = prepare(load, append, rows, notes, error);
    if (!script)
        return false;
    if (execute(load, script->before, error) && send_rows(load, script->into, rows, error) &&
        execute(load, script->after, error))
        return true;
    undo(load, script);
    return false;
}

bool sql_export(const Address *address, const char *table, bool append, const SqlRows *rows,
                GString *notes, GError **error)
{
    g_auto(Load) load = {
        .address = address,
        .connection = sql_connection_open(address, error),
        .spare = g_strdup_printf("seriesfs_%08x%08x", g_random_int(), g_random_int()),
    };
    if (!load.connection || !table_name_parse(&load.table, load.connection->dialect, table, error))
        return false;
    if (load_rows(&load, append, rows, notes, error))
        return true;
    g_prefix_error(error, "cannot export to table %s at %s: ", table, address->shown);
    return false;
}
