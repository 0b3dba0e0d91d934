#include "store/db/query.h"

struct Txn {
    Connection *connection;
    bool outermost, locked;
};

bool script_run(Store *store, const char *script, GError **error)
{
    g_autoptr(Connection) connection = connection_borrow(store_pool(store), error);
    if (!connection || !connection_lock(connection, error))
        return false;
    bool done = connection_run(connection, script, error);
    connection_unlock(connection);
    return done;
}

static Query connection_query(Connection *connection, const char *sql, const Param *params)
{
    Query query = {.connection = connection};
    connection->borrows++;
    query.statement = g_hash_table_lookup(connection->statements, sql);
    /* A query inside another with the same text would restart that one. */
    g_assert(!sqlite3_stmt_busy(query.statement));
    if (!query.statement) {
        int status, tries = 0;
        do
            status = sqlite3_prepare_v3(connection->db, sql, -1, SQLITE_PREPARE_PERSISTENT,
                                        &query.statement, NULL);
        while (connection_retries(connection, status, &tries));
        if (status == SQLITE_OK)
            g_hash_table_insert(connection->statements, (void *)sql, query.statement);
        else
            connection_fail(connection, &query.error);
    }
    query_restart(&query, params);
    return query;
}

Query query_start(Store *store, const char *sql, const Param *params)
{
    Query failed = {0};
    g_autoptr(Connection) connection = connection_borrow(store_pool(store), &failed.error);
    return connection ? connection_query(connection, sql, params) : failed;
}

static int param_bind(sqlite3_stmt *statement, int place, const Param *param)
{
    if (param->kind == PARAM_INT)
        return sqlite3_bind_int64(statement, place, param->number);
    if (param->kind == PARAM_TEXT)
        return sqlite3_bind_text(statement, place, param->bytes, -1, SQLITE_STATIC);
    /* A NULL pointer would bind NULL rather than an empty blob. */
    return sqlite3_bind_blob64(statement, place, param->bytes ? param->bytes : "", param->number,
                               SQLITE_STATIC);
}

void query_restart(Query *query, const Param *params)
{
    sqlite3_reset(query->statement);
    query->done = false;
    for (int i = 0; !query->error && params && params[i].kind != PARAM_END; i++)
        if (param_bind(query->statement, i + 1, &params[i]) != SQLITE_OK)
            connection_fail(query->connection, &query->error);
}

bool query_step(Query *query)
{
    if (query->error || query->done)
        return false;
    int status, tries = 0;
    do
        status = sqlite3_step(query->statement);
    while (connection_retries(query->connection, status, &tries));
    if (status == SQLITE_ROW || status == SQLITE_DONE)
        connection_check_read(query->connection, &query->error);
    else
        connection_fail(query->connection, &query->error);
    query->done = status != SQLITE_ROW || query->error;
    return !query->done;
}

bool query_check(Query *query, GError **error)
{
    query->done |= query->error != NULL;
    return error_pass(error, &query->error);
}

void query_end(Query *query)
{
    sqlite3_reset(query->statement);
    g_clear_pointer(&query->connection, connection_return);
    g_clear_error(&query->error);
    query->statement = NULL;
}

int64_t query_int(const Query *query, int column)
{
    return sqlite3_column_int64(query->statement, column);
}

const char *query_text(const Query *query, int column)
{
    const char *text = (const char *)sqlite3_column_text(query->statement, column);
    return text ? text : "";
}

const void *query_blob(const Query *query, int column, size_t *size)
{
    const void *bytes = sqlite3_column_blob(query->statement, column);
    *size = bytes ? sqlite3_column_bytes(query->statement, column) : 0;
    return bytes ? bytes : "";
}

Sha256 query_hash(const Query *query, int column)
{
    Sha256 hash = {0};
    size_t size;
    const void *bytes = query_blob(query, column, &size);
    if (size == sizeof hash.bytes)
        memcpy(hash.bytes, bytes, size);
    return hash;
}

bool query_value(Store *store, const char *sql, const Param *params, int64_t *value, GError **error)
{
    g_auto(Query) query = query_start(store, sql, params);
    *value = query_step(&query) ? query_int(&query, 0) : 0;
    return query_check(&query, error);
}

static bool connection_do(Connection *connection, const char *sql, const Param *params,
                          GError **error)
{
    g_auto(Query) query = connection_query(connection, sql, params);
    while (query_step(&query))
        ;
    return query_check(&query, error);
}

bool query_insert(Store *store, const char *sql, const Param *params, int64_t *id, GError **error)
{
    g_autoptr(Txn) txn = txn_begin(store, error);
    if (!txn || !connection_do(txn->connection, sql, params, error))
        return false;
    *id = sqlite3_last_insert_rowid(txn->connection->db);
    return txn_commit(txn, error);
}

bool query_write(Store *store, const char *sql, const Param *params, GError **error)
{
    int64_t unused;
    return query_insert(store, sql, params, &unused, error);
}

static Txn *txn_open(Store *store, bool writes, GError **error)
{
    Connection *connection = connection_borrow(store_pool(store), error);
    if (!connection)
        return NULL;
    g_autoptr(Txn) txn = g_new0(Txn, 1);
    txn->connection = connection;
    bool nested = connection->transactions++;
    /* SQLite rolls back by itself after some errors, and the rest must not be committed alone. */
    if (nested && sqlite3_get_autocommit(connection->db)) {
        error_set(error, connection->ran_full ? ERROR_FULL : ERROR_SYSTEM,
                  "%s: a failure ended the transaction",
                  sqlite3_db_filename(connection->db, "main"));
        return NULL;
    }
    g_assert(!writes || !nested || connection->locks);
    if (writes && !(txn->locked = connection_lock(connection, error)))
        return NULL;
    if (!nested && !connection_do(connection, writes ? "BEGIN IMMEDIATE" : "BEGIN", NULL, error))
        return NULL;
    txn->outermost = !nested;
    connection->ran_full &= nested;
    return g_steal_pointer(&txn);
}

Txn *txn_begin(Store *store, GError **error)
{
    return txn_open(store, true, error);
}

Txn *txn_begin_read(Store *store, GError **error)
{
    return txn_open(store, false, error);
}

bool txn_commit(Txn *txn, GError **error)
{
    return !txn->outermost || connection_do(txn->connection, "COMMIT", NULL, error);
}

void txn_end(Txn *txn)
{
    if (!txn)
        return;
    if (txn->outermost && !sqlite3_get_autocommit(txn->connection->db))
        connection_do(txn->connection, "ROLLBACK", NULL, NULL);
    /* What it wrote to the log before it failed would keep the disk full. */
    if (txn->outermost && txn->locked && txn->connection->ran_full)
        connection_truncate_log(txn->connection);
    txn->connection->transactions--;
    if (txn->locked)
        connection_unlock(txn->connection);
    connection_return(txn->connection);
    g_free(txn);
}
