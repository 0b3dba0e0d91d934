/* Writes rows to a table on a server, all or nothing: until the last step, closing undoes it. */
#include "store/base/problems.h"
#include "store/base/progress.h"
#include "store/link/driver.h"
#include "store/link/fit.h"
#include "store/link/plan.h"

typedef struct {
    Connection *connection;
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
    const Dialect *dialect = load->connection->dialect;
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
    if (letter == 'C' || letter == 'D') {
        print_columns(sql, load, letter == 'D');
    } else if (letter == 'G' || letter == 'H') {
        print_hex_literal(sql, letter == 'G' ? table->schema : table->name);
    } else {
        g_autofree char *spare = g_strdup_printf("%s_%c", load->spare, g_ascii_tolower(letter));
        dialect_print_table(sql, load->connection->dialect, table->schema,
                            letter == 'T' ? table->name : spare);
    }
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

/* Runs a query to its end, and returns its columns. */
static GArray *ask(const Load *load, const char *script, bool *has_rows, GError **error)
{
    Connection *connection = load->connection;
    g_autofree char *sql = expand(load, script);
    g_autoptr(GArray) columns = connection->driver->query(connection, sql, error);
    if (!columns)
        return NULL;
    g_autofree Text *values = g_new(Text, columns->len);
    for (bool ended = !columns->len; !ended; *has_rows = *has_rows || !ended)
        if (!connection->driver->fetch(connection, values, &ended, error))
            return NULL;
    return g_steal_pointer(&columns);
}

static bool check_transacted(const Load *load, GError **error)
{
    const char *query = load->connection->dialect->find_untransacted;
    if (!query)
        return true;
    bool found = false;
    g_autoptr(GArray) columns = ask(load, query, &found, error);
    if (columns && found)
        return fail(error, ERROR_REFUSED,
                    "the table's engine cannot undo an append that fails; change it to InnoDB");
    return columns != NULL;
}

/* Sets the load's columns, and returns the statements that suit what the server has now. */
static const LoadScript *prepare(Load *load, bool append, const LinkRows *rows, GString *notes,
                                 GError **error)
{
    const Dialect *dialect = load->connection->dialect;
    g_autoptr(GError) cause = NULL;
    bool has_rows = false;
    g_autoptr(GArray) existing = ask(load, "SELECT * FROM $T WHERE 1 = 0", &has_rows, &cause);
    if (!existing && !error_is(cause, ERROR_NOT_FOUND)) {
        error_pass(error, &cause);
        return NULL;
    }
    if (existing && append) {
        load->columns = plan_existing_columns(existing, rows->schema, error);
        return load->columns && check_transacted(load, error) ? &dialect->append : NULL;
    }

    load->columns = plan_new_columns(dialect, rows, notes, error);
    if (!load->columns)
        return NULL;
    if (!existing)
        return &dialect->create;
    return plan_is_same(load->columns, existing) ? &dialect->refill : &dialect->replace;
}

static bool refuse_value(const RemoteColumn *column, Text value, const char *why, GError **error)
{
    g_autofree char *excerpt = text_excerpt(value.bytes, value.length);
    return fail(error, ERROR_REFUSED, "column \"%s\" does not fit: %s %s", column->name, excerpt,
                why);
}

static bool send_block(const Load *load, const Schema *schema, const Block *block, GError **error)
{
    size_t count = load->columns->len;
    g_autofree Text *values = g_new(Text, count);
    g_autofree char *buffers = g_malloc_n(count, FIT_BYTES);
    for (size_t row = 0; row < block->rows; row++) {
        for (size_t i = 0; i < count; i++) {
            const RemoteColumn *column = remote_column(load->columns, i);
            const char *why =
                fit_value(column, schema, block, row, i, buffers + i * FIT_BYTES, &values[i]);
            if (why)
                return refuse_value(column, values[i], why, error);
        }
        if (!load->connection->driver->load_row(load->connection, values, error))
            return false;
    }
    return true;
}

static bool send_rows(const Load *load, const char *into, const LinkRows *rows, GError **error)
{
    Connection *connection = load->connection;
    g_autofree char *script = g_strconcat(into, " $C", NULL);
    g_autofree char *target = expand(load, script);
    g_autoptr(Source) source = rows->open(rows->data, error);
    if (!source || !connection->driver->load_begin(connection, target, load->columns->len, error))
        return false;

    for (int64_t sent = 0;;) {
        g_autoptr(Block) block = NULL;
        if (!source_next(source, &block, error))
            return false;
        if (!block)
            return connection->driver->load_end(connection, error);
        if (!send_block(load, rows->schema, block, error))
            return false;
        sent += (int64_t)block->rows;
        progress_report("Rows sent", sent, rows->count);
    }
}

static bool load_rows(Load *load, bool append, const LinkRows *rows, GString *notes, GError **error)
{
    if (!execute(load, load->connection->dialect->begin_export, error))
        return false;
    const LoadScript *script = prepare(load, append, rows, notes, error);
    if (!script || !execute(load, script->before, error) ||
        !send_rows(load, script->into, rows, error))
        return false;
    if (execute(load, script->after, error))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(script->undo); i++)
        execute(load, script->undo[i], NULL);
    return false;
}

bool link_export(const Address *address, const char *table, bool append, const LinkRows *rows,
                 GString *notes, GError **error)
{
    g_auto(Load) load = {
        .connection = connection_open(address, error),
        .spare = g_strdup_printf("seriesfs_%08x%08x", g_random_int(), g_random_int()),
    };
    if (!load.connection || !table_name_parse(&load.table, load.connection->dialect, table, error))
        return false;
    if (load_rows(&load, append, rows, notes, error))
        return true;
    g_prefix_error(error, "cannot export to table %s at %s: ", table, address->shown);
    return false;
}
