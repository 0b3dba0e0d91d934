#include "store/sql/load.h"

#include "store/sql/feed.h"

enum {
    DIGEST_DIGITS = 32
};

void load_clear(Load *load)
{
    g_clear_pointer(&load->connection, connection_close);
    table_name_clear(&load->table);
    g_free(load->spare);
    g_free(load->keys);
    g_free(load->state);
    g_clear_pointer(&load->columns, g_array_unref);
}

static void print_columns(GString *sql, const Load *load, bool with_types)
{
    const SqlDialect *dialect = load->connection->dialect;
    for (size_t i = 0; i < load->columns->len; i++) {
        const ServerColumn *column = server_column(load->columns, i);
        g_string_append(sql, i ? ", " : with_types ? "(" : "");
        dialect_print_name(sql, dialect, column->name);
        if (with_types) {
            dialect_print_type(g_string_append_c(sql, ' '), dialect, column);
            /* Unless told this, MySQL would set a TIMESTAMP to the time of any later UPDATE. */
            g_string_append(sql, " NULL");
        }
    }
    if (with_types)
        g_string_append_printf(sql, ")%s", dialect->table_options);
    if (with_types && load->method == SQL_MIRROR && dialect->mirror)
        g_string_append(sql, dialect->mirror->table_options);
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

static void print_schema(GString *sql, const Load *load)
{
    if (load->table.schema)
        dialect_print_name(sql, load->connection->dialect, load->table.schema);
    g_string_append(sql, load->table.schema ? "." : "");
}

static void print_digest(GString *sql, const char *name)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
    g_string_append_len(sql, digest, DIGEST_DIGITS);
}

static void print_placeholder(GString *sql, const Load *load, char letter)
{
    const TableName *table = &load->table;
    g_autofree char *spare = g_strdup_printf("%s_%c", load->spare, letter == 'O' ? 'o' : 'n');
    if (letter == 'C' || letter == 'D')
        print_columns(sql, load, letter == 'D');
    else if (letter == 'G' || letter == 'H')
        print_hex_literal(sql, letter == 'G' ? table->schema : table->name);
    else if (letter == 'P')
        print_schema(sql, load);
    else if (letter == 'I')
        print_digest(sql, table->name);
    else if (letter == 'K')
        g_string_append(sql, load->keys);
    else if (letter == 'V' || letter == 'S')
        g_string_append(sql, letter == 'V' ? load->version : load->state);
    else if (letter == 'W')
        print_placeholder(sql, load, load->into[1]);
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

bool load_execute(const Load *load, const char *script, GError **error)
{
    g_autofree char *sql = script ? expand(load, script) : NULL;
    return !sql || load->connection->driver->execute(load->connection, sql, error);
}

GArray *load_ask(const Load *load, const char *script, GPtrArray *rows, GError **error)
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

GPtrArray *load_ask_rows(const Load *load, const char *script, GError **error)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_autoptr(GArray) columns = script ? load_ask(load, script, rows, error) : NULL;
    return columns || !script ? g_steal_pointer(&rows) : NULL;
}

bool load_send(const Load *load, const char *into, GArray *columns, const SqlRows *rows,
               GError **error)
{
    Load narrowed = *load;
    narrowed.columns = columns;
    g_autofree char *script = g_strconcat(into, " ($C)", NULL);
    g_autofree char *target = expand(&narrowed, script);
    return feed_rows(load->connection, target, columns, rows, error);
}

bool load_connect(Load *load, GError **error)
{
    g_clear_pointer(&load->connection, connection_close);
    load->connection = sql_connection_open(load->address, error);
    return load->connection && load_execute(load, load->connection->dialect->begin_export, error);
}
