/* Writes rows to a table on a server, all or nothing, by the statements of its dialect. */
#include "store/sql/mirror.h"
#include "store/sql/plan.h"
#include "store/sql/target.h"

/* Only tidies, so a failure is passed over. */
static void drop_abandoned(const Load *load)
{
    SqlConnection *connection = load->connection;
    g_autoptr(GPtrArray) names = load_ask_rows(load, connection->dialect->find_abandoned, NULL);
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
    g_autoptr(GPtrArray) tables = load_ask_rows(load, dialect->describe_table, error);
    g_autoptr(GPtrArray) types =
        tables ? load_ask_rows(load, dialect->describe_columns, error) : NULL;
    if (!types)
        return NULL;
    target_apply_types(existing, dialect, types);

    char **table = tables->len ? tables->pdata[0] : NULL;
    /* A table of that name would be made in the first schema of the search path. */
    if (table && !load->table.schema)
        load->table.schema = g_strdup(table[TABLE_SCHEMA]);
    return target_choose_script(dialect, table, append, error);
}

/* The old connection may be lost, or in the middle of a load. Closing it rolls that back. */
static void undo(Load *load, const LoadScript *script)
{
    g_clear_pointer(&load->connection, connection_close);
    if (script->undo[0] && load_connect(load, NULL))
        for (size_t i = 0; i < G_N_ELEMENTS(script->undo); i++)
            load_execute(load, script->undo[i], NULL);
}

/* Rows that will not go are no sign that the new ones do not fit, so --recreate is no remedy. */
static bool make_room(const Load *load, const LoadScript *script, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (!load_execute(load, script->before, &cause) && script->begin &&
        error_is(cause, ERROR_REFUSED))
        return fail(error, ERROR_DENIED,
                    "its old rows cannot be deleted: %s; a foreign key to it must be DEFERRABLE",
                    cause->message);
    if (!error_pass(error, &cause))
        return false;
    g_autoptr(GPtrArray) left = load_ask_rows(load, script->find_left, error);
    if (left && left->len)
        return fail(error, ERROR_DENIED, "a trigger or a rule keeps its old rows");
    return left != NULL;
}

static bool run_script(Load *load, const LoadScript *script, const SqlRows *rows, GError **error)
{
    load->into = script->into;
    bool records = load->method == SQL_MIRROR && mirror_prepare(load, script);
    if (make_room(load, script, error) &&
        load_send(load, script->into, load->columns, rows, error) &&
        (!records || mirror_record(load, script, rows, error)) &&
        load_execute(load, script->after, error)) {
        load->sent->rows = rows->count;
        return true;
    }
    undo(load, script);
    return false;
}

static bool load_new_table(Load *load, const LoadScript *script, const SqlRows *rows,
                           GError **error)
{
    g_clear_pointer(&load->columns, g_array_unref);
    load->columns = plan_new_columns(load->connection->dialect, rows, load->sent->notes, error);
    return load->columns && run_script(load, script, rows, error);
}

static bool fill_old_table(Load *load, const LoadScript *script, const SqlRows *rows,
                           GError **error)
{
    if (load->method == SQL_MIRROR && !mirror_send_changes(load, script, rows, error))
        return false;
    return load->sent->only_changes || run_script(load, script, rows, error);
}

/* Only the server knows its ranges and constraints, so whether the rows fit is found by trying. */
static bool load_old_table(Load *load, GArray *existing, const SqlRows *rows, GError **error)
{
    const LoadScript *script = inspect(load, existing, load->method == SQL_APPEND, error);
    if (!script)
        return false;
    g_autoptr(GError) cause = NULL;
    load->columns = plan_existing_columns(existing, rows->schema, &cause);
    if (load->columns && fill_old_table(load, script, rows, &cause))
        return true;
    if (load->method == SQL_APPEND || (load->columns && !error_is(cause, ERROR_REFUSED)))
        return error_pass(error, &cause);
    if (!load->may_recreate)
        return fail(error, ERROR_REFUSED,
                    "%s; change the table, or give --recreate to replace it and lose its keys, "
                    "indexes and grants",
                    cause->message);
    notes_add(load->sent->notes, "the table was recreated: %s", cause->message);
    return load_connect(load, error) &&
           load_new_table(load, &load->connection->dialect->replace, rows, error);
}

static bool load_rows(Load *load, const SqlRows *rows, GError **error)
{
    drop_abandoned(load);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GArray) existing = load_ask(load, "SELECT * FROM $T WHERE 1 = 0", NULL, &cause);
    if (existing)
        return load_old_table(load, existing, rows, error);
    if (!error_is(cause, ERROR_NOT_FOUND))
        return error_pass(error, &cause);
    return load_new_table(load, &load->connection->dialect->create, rows, error);
}

bool sql_export(const Address *address, const char *table, SqlMethod method, bool may_recreate,
                const SqlRows *rows, SqlSent *sent, GError **error)
{
    g_auto(Load) load = {
        .address = address,
        .method = method,
        .may_recreate = may_recreate,
        .sent = sent,
        .version = rows->version,
        .spare = g_strdup_printf("seriesfs_%08x%08x", g_random_int(), g_random_int()),
    };
    if (!load_connect(&load, error) ||
        !table_name_parse(&load.table, load.connection->dialect, table, error))
        return false;
    if (load_rows(&load, rows, error))
        return true;
    g_prefix_error(error, "cannot export to table %s at %s: ", table, address->shown);
    return false;
}
