/*
 * Queries, which are for store/db/ alone, and transactions. A thread keeps one connection from the
 * store's pool while it has either open, so whatever it calls joins that transaction.
 */
#pragma once

#include "store/db/pool.h"
#include "store/db/sha256.h"

typedef struct {
    enum {
        PARAM_END,
        PARAM_INT,
        PARAM_TEXT,
        PARAM_BLOB
    } kind;
    int64_t number;    /* or a blob's size */
    const void *bytes; /* lent until the query ends; a NULL text is SQL's NULL */
} Param;

#define INT(value) ((Param){PARAM_INT, (int64_t)(value), NULL})
#define TEXT(value) ((Param){PARAM_TEXT, 0, (value)})
#define BLOB(bytes, size) ((Param){PARAM_BLOB, (int64_t)(size), (bytes)})
#define BYTES(bytes) BLOB(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes))
#define HASH(hash) BLOB((hash).bytes, sha256_size(hash))
#define PARAMS(...) ((const Param[]){__VA_ARGS__, {PARAM_END, 0, NULL}})

/* A failure makes it yield no more rows, and is reported by query_check(). */
typedef struct {
    Connection *connection;
    sqlite3_stmt *statement;
    bool done;
    GError *error;
} Query;

/* @sql is a literal, as its address names the prepared statement. @params may be NULL. */
Query query_start(Store *store, const char *sql, const Param *params);
void query_restart(Query *query, const Param *params);
bool query_step(Query *query);
bool query_check(Query *query, GError **error);
void query_end(Query *query);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Query, query_end)

/* Of the current row. Text is never NULL; text and blobs are lent until the next step. */
int64_t query_int(const Query *query, int column);
const char *query_text(const Query *query, int column);
const void *query_blob(const Query *query, int column, size_t *size);
Sha256 query_hash(const Query *query, int column); /* zeros unless it has the size of one */

/* Sets @value to the first column of the first row, or to 0 if there is no row. */
bool query_value(Store *store, const char *sql, const Param *params, int64_t *value,
                 GError **error);

/* Runs a statement that writes, in a transaction of its own unless one is open. */
bool query_write(Store *store, const char *sql, const Param *params, GError **error);

/* The same for an INSERT. Sets @id to its row's. */
bool query_insert(Store *store, const char *sql, const Param *params, int64_t *id, GError **error);

typedef struct Txn Txn;

/* Waits for the writer lock. Inside another transaction it is only a part of that one. */
Txn *txn_begin(Store *store, GError **error);

/* For queries that must see one state of the store. It takes no lock, and is never committed. */
Txn *txn_begin_read(Store *store, GError **error);

/* Durable on success. */
bool txn_commit(Txn *txn, GError **error);

/* Rolls back what was not committed. */
void txn_end(Txn *txn);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Txn, txn_end)

/* Runs a script under the writer lock, but outside a transaction, as some pragmas need. */
bool script_run(Store *store, const char *script, GError **error);
