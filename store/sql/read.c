/* Runs a user's query, and hands its rows to the reader that files go through too. */
#include "store/base/progress.h"
#include "store/sql/client.h"
#include "store/sql/driver.h"
#include "store/sql/greatest.h"

enum {
    PROGRESS_ROWS = 1 << 16,
    MOMENT_BYTES = 64,
};

static bool print_select(GString *sql, const SqlDialect *dialect, const SqlSelection *selection,
                         GError **error)
{
    g_auto(TableName) table = {0};
    if (!table_name_parse(&table, dialect, selection->table, error))
        return false;
    g_string_append(sql, selection->columns ? "SELECT " : "SELECT *");
    for (char *const *name = selection->columns; name && *name; name++) {
        if (name != selection->columns)
            g_string_append(sql, ", ");
        dialect_print_name(sql, dialect, *name);
    }
    g_string_append(sql, " FROM ");
    dialect_print_table(sql, dialect, table.schema, table.name);
    if (selection->where)
        g_string_append_printf(sql, " WHERE %s", selection->where);
    return true;
}

/* The server must then sort all rows before it leaves any out, so this is done only where needed.
 */
static void keep_order(GString *sql, const SqlDialect *dialect, const SqlSelection *selection)
{
    static const char UNLIMITED_ORDER[] =
        "\\border\\s+by\\b(?!.*\\b(limit|offset|first|next)\\s+\\d)";
    if (dialect->keep_order && selection->needs_order &&
        g_regex_match_simple(UNLIMITED_ORDER, sql->str,
                             G_REGEX_CASELESS | G_REGEX_DOTALL | G_REGEX_RAW, 0))
        g_string_append_printf(sql, "\n%s", dialect->keep_order);
}

/* A row without a value is never known to be old. The line end closes any comment. */
static void wrap_in_newer(GString *sql, const SqlDialect *dialect, const SqlSelection *selection)
{
    keep_order(sql, dialect, selection);
    g_string_append(g_string_prepend(sql, "SELECT * FROM ("), "\n) AS pulled");
    if (!selection->from)
        return;
    dialect_print_name(g_string_append(sql, " WHERE "), dialect, selection->newer);
    g_string_append_printf(sql, " >= %s OR ", selection->from);
    dialect_print_name(sql, dialect, selection->newer);
    g_string_append(sql, " IS NULL");
}

static GArray *start_query(SqlConnection *connection, const SqlSelection *selection, GError **error)
{
    g_autoptr(GString) sql = g_string_new(selection->query);
    if (!selection->query && !print_select(sql, connection->dialect, selection, error))
        return NULL;
    while (sql->len && strchr("; \t\r\n", sql->str[sql->len - 1]))
        g_string_truncate(sql, sql->len - 1);
    if (selection->newer)
        wrap_in_newer(sql, connection->dialect, selection);

    if (!connection->driver->execute(connection, connection->dialect->begin_query, error))
        return NULL;
    g_autoptr(GArray) columns = connection->driver->query(connection, sql->str, error);
    if (columns && !columns->len) {
        error_set(error, ERROR_REFUSED, "the query gives no columns");
        return NULL;
    }
    return g_steal_pointer(&columns);
}

static ColumnHint hint_of(ServerType holds)
{
    if (holds == HOLDS_INTEGER || holds == HOLDS_BOOLEAN)
        return holds == HOLDS_INTEGER ? HINT_INTEGER : HINT_BOOLEAN;
    if (holds_number(holds))
        return HINT_NUMBER;
    return holds_time(holds) ? HINT_TIME : HINT_TEXT;
}

/* Drivers leave the offset out where it is the session's, or put a space before it. */
static Text spell_moment(Text value, char spelled[MOMENT_BYTES])
{
    const size_t seconds_end = strlen("2024-03-01 13:00:00");
    if (value.length < seconds_end || value.length >= MOMENT_BYTES)
        return value;
    size_t end = seconds_end;
    while (end < value.length && (value.bytes[end] == '.' || g_ascii_isdigit(value.bytes[end])))
        end++;
    size_t offset = end + (end < value.length && value.bytes[end] == ' ');
    char *out = mempcpy(spelled, value.bytes, end);
    out = mempcpy(out, value.bytes + offset, value.length - offset);
    if (offset == value.length)
        *out++ = 'Z';
    return (Text){spelled, (size_t)(out - spelled)};
}

/* @greatest may be NULL. */
static bool add_row(RowSpool *spool, const GArray *columns, const Text *values, int64_t row,
                    Greatest *greatest, GError **error)
{
    for (size_t i = 0; i < columns->len; i++) {
        const ServerColumn *column = server_column(columns, i);
        if (values[i].length > LIMIT_CELL_BYTES)
            return fail(error, ERROR_REFUSED,
                        "row %" G_GINT64_FORMAT ": column \"%s\": a value is longer than %d bytes",
                        row, column->name, LIMIT_CELL_BYTES);
        char buffer[MOMENT_BYTES];
        Text value = column->holds == HOLDS_MOMENT ? spell_moment(values[i], buffer) : values[i];
        row_spool_add_cell(spool, value.bytes, value.length);
        if (greatest && greatest->column == i)
            greatest_offer(greatest, value);
    }
    return row_spool_end_row(spool, error);
}

static bool read_rows(SqlConnection *connection, const SqlSelection *selection, RowSpool *spool,
                      Greatest *greatest, GError **error)
{
    g_autoptr(GArray) columns = start_query(connection, selection, error);
    if (!columns || (greatest && !greatest_init(greatest, columns, selection->newer, error)))
        return false;
    for (size_t i = 0; i < columns->len; i++) {
        const ServerColumn *column = server_column(columns, i);
        row_spool_add_column(spool, column->name, hint_of(column->holds));
    }

    g_autofree Text *values = g_new(Text, columns->len);
    for (int64_t row = 1; !selection->limit || row <= selection->limit; row++) {
        bool ended = false;
        if (!connection->driver->fetch(connection, values, &ended, error))
            return false;
        if (ended)
            break;
        if (!add_row(spool, columns, values, row, greatest, error))
            return false;
        if (row % PROGRESS_ROWS == 0)
            progress_report("Rows received", row, 0);
    }
    return true;
}

bool sql_pull(const Address *address, const SqlSelection *selection, RowSpool *spool,
              char **greatest, GError **error)
{
    g_autoptr(SqlConnection) connection = sql_connection_open(address, error);
    if (!connection)
        return false;
    g_auto(Greatest) seen = {0};
    if (read_rows(connection, selection, spool, selection->newer ? &seen : NULL, error)) {
        *greatest = greatest_to_literal(&seen);
        return true;
    }
    g_prefix_error(error, "cannot pull from %s: ", address->shown);
    return false;
}
