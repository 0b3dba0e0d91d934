/*
 * A store's connections to SQLite, and its writer lock.
 *
 * SQLite before 3.51.3 can lose a commit that overlaps another connection's checkpoint. So every
 * write transaction and checkpoint holds one flock, and nothing checkpoints by itself.
 */
#pragma once

#include <signal.h>
#include <sqlite3.h>

#include "store/db/store.h"

typedef struct Pool Pool;
typedef struct Connection Connection;

typedef enum {
    POOL_READ, /* takes no writer lock, and makes no file */
    POOL_WRITE,
    POOL_CREATE,
} PoolAccess;

struct Connection {
    Pool *pool;
    sqlite3 *db;
    GHashTable *statements;
    int lock_fd;
    unsigned borrows, locks, transactions;
    sigset_t signals;   /* its thread's mask from before the lock */
    uint64_t stat_hash; /* of the files, if it reads without SQLite's locks; else 0 */
    int pages_read;     /* when the hash was last compared */
    bool ran_full;      /* since its transaction began */
    Connection *next;   /* among the pool's idle ones, or those that its thread has borrowed */
};

Pool *pool_new(const char *database_path, const char *lock_path, PoolAccess access);
void pool_disconnect(Pool *pool); /* see store_disconnect() */
void pool_free(Pool *pool);
Pool *store_pool(const Store *store);

/* Each connection that finds a database of @format first runs @script, which is lent. */
void pool_adapt(Pool *pool, int format, const char *script);

/*
 * Keeps every other connection, of any process, out until the pool is freed. One thread may use it
 * till then. Fails as ERROR_BUSY if another has the database open.
 */
bool pool_exclude_others(Pool *pool, GError **error);

/* Checkpoints if the log has grown long. */
void pool_checkpoint(Pool *pool);

/* Checkpoints however short the log is, and empties it. False if a reader still needs it. */
bool pool_truncate_log(Pool *pool);

/* The same, and tells why not: ERROR_BUSY for a reader, and another code for the disk. */
bool pool_empty_log(Pool *pool, GError **error);

/* The connection that this thread already has, or else an idle or a new one. */
Connection *connection_borrow(Pool *pool, GError **error);
void connection_return(Connection *connection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Connection, connection_return)

/* Waits for the writer lock, unless cancelled. Calls may nest. */
bool connection_lock(Connection *connection, GError **error);
void connection_unlock(Connection *connection);

bool connection_run(Connection *connection, const char *script, GError **error);

/* Under the writer lock. Empties the log if no reader needs it. */
bool connection_truncate_log(Connection *connection);

/* Whether a read that gave @status should be tried again. Counts @tries, and pauses. */
bool connection_retries(Connection *connection, int status, int *tries);

/* After a read: fails if a writer may have changed the pages under it. */
bool connection_check_read(Connection *connection, GError **error);

/* The refusal of a write to the read-only store @directory. */
bool fail_read_only(const char *directory, GError **error);

/* Fails with SQLite's last error. */
bool connection_fail(Connection *connection, GError **error);
