/*
 * A store's connections to SQLite, and its writer lock.
 *
 * SQLite before 3.51.3 can lose a commit that overlaps another connection's checkpoint. So every
 * write transaction and checkpoint holds one flock, and nothing checkpoints by itself.
 */
#pragma once

#include <sqlite3.h>

#include "store/db/store.h"

typedef struct Pool Pool;
typedef struct Connection Connection;

struct Connection {
    Pool *pool;
    sqlite3 *db;
    GHashTable *statements;
    int lock_fd;
    unsigned borrows, locks, transactions;
    bool ran_full;    /* since its transaction began */
    Connection *next; /* among the pool's idle ones, or those that its thread has borrowed */
};

Pool *pool_new(const char *database_path, const char *lock_path, bool create);
void pool_free(Pool *pool);
Pool *store_pool(const Store *store);

/* Checkpoints if the log has grown long. */
void pool_checkpoint(Pool *pool);

/* Checkpoints however short the log is, and empties it unless a reader still needs it. */
void pool_truncate_log(Pool *pool);

/* The connection that this thread already has, or else an idle or a new one. */
Connection *connection_borrow(Pool *pool, GError **error);
void connection_return(Connection *connection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Connection, connection_return)

/* Waits for the writer lock. Calls may nest. */
bool connection_lock(Connection *connection, GError **error);
void connection_unlock(Connection *connection);

bool connection_run(Connection *connection, const char *script, GError **error);

/* Under the writer lock. @mode is one of SQLite's. */
void connection_checkpoint(Connection *connection, int mode);

/* Fails with SQLite's last error. */
bool connection_fail(Connection *connection, GError **error);
