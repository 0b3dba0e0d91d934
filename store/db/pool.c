#include "store/db/pool.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/file.h>
#include <unistd.h>

#include "store/db/checksum.h"

enum {
    IDLE_CONNECTIONS_MAX = 8,
    BUSY_TIMEOUT_MS = 60000,
    TRUNCATE_TIMEOUT_MS = 50,
    CHECKPOINT_PAGES = 256,
    TRUNCATE_PAGES = 2 * CHECKPOINT_PAGES, /* a shorter log is reused, which syncs faster */
};

struct Pool {
    char *database_path, *lock_path;
    bool create;
    atomic_int log_pages;
    pthread_mutex_t lock; /* guards the two below */
    Connection *idle;
    unsigned idle_count;
};

static _Thread_local Connection *borrowed;

bool connection_fail(Connection *connection, GError **error)
{
    int status = sqlite3_errcode(connection->db), system = sqlite3_system_errno(connection->db);
    bool from_system = status == SQLITE_IOERR || status == SQLITE_CANTOPEN;
    ErrorCode code = ERROR_SYSTEM;
    if (status == SQLITE_FULL || (from_system && (system == ENOSPC || system == EDQUOT)))
        code = ERROR_FULL;
    else if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB)
        code = ERROR_DAMAGED;
    else if (status == SQLITE_BUSY)
        code = ERROR_BUSY;
    connection->ran_full |= code == ERROR_FULL;
    return fail(error, code, "%s: %s%s%s", connection->pool->database_path,
                sqlite3_errmsg(connection->db), from_system && system ? ": " : "",
                from_system && system ? g_strerror(system) : "");
}

bool connection_run(Connection *connection, const char *script, GError **error)
{
    return sqlite3_exec(connection->db, script, NULL, NULL, NULL) == SQLITE_OK ||
           connection_fail(connection, error);
}

static void statement_free(void *statement)
{
    sqlite3_finalize(statement);
}

static void connection_close(Connection *connection)
{
    g_hash_table_unref(connection->statements);
    /* The last one checkpoints, holding SQLite's exclusive lock, so no commit can overlap it. */
    sqlite3_close(connection->db);
    if (connection->lock_fd >= 0)
        close(connection->lock_fd);
    g_free(connection);
}

/* Having a hook also turns automatic checkpoints off. */
static int on_commit(void *pool, G_GNUC_UNUSED sqlite3 *db, G_GNUC_UNUSED const char *name,
                     int log_pages)
{
    atomic_store(&((Pool *)pool)->log_pages, log_pages);
    return SQLITE_OK;
}

static Connection *connection_open(Pool *pool, GError **error)
{
    Connection *connection = g_new0(Connection, 1);
    connection->pool = pool;
    connection->statements = g_hash_table_new_full(NULL, NULL, NULL, statement_free);
    connection->lock_fd = -1;

    int flags =
        SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (pool->create ? SQLITE_OPEN_CREATE : 0);
    bool opened =
        (sqlite3_open_v2(pool->database_path, &connection->db, flags, NULL) == SQLITE_OK &&
         checksum_functions_add(connection->db) == SQLITE_OK) ||
        connection_fail(connection, error);
    if (opened) {
        sqlite3_busy_timeout(connection->db, BUSY_TIMEOUT_MS);
        sqlite3_wal_hook(connection->db, on_commit, pool);
        /* Keeps the room of the log's index, without which a full disk could not even be read. */
        sqlite3_file_control(connection->db, "main", SQLITE_FCNTL_PERSIST_WAL, &(int){1});
    }
    if (!opened || !connection_run(connection,
                                   "PRAGMA synchronous = FULL; PRAGMA secure_delete = OFF;"
                                   "PRAGMA cache_size = -1024; PRAGMA cell_size_check = ON;"
                                   "PRAGMA journal_size_limit = 4194304",
                                   error))
        g_clear_pointer(&connection, connection_close);
    return connection;
}

Connection *connection_borrow(Pool *pool, GError **error)
{
    Connection *connection = borrowed;
    while (connection && connection->pool != pool)
        connection = connection->next;
    if (!connection) {
        pthread_mutex_lock(&pool->lock);
        connection = pool->idle;
        if (connection) {
            pool->idle = connection->next;
            pool->idle_count--;
        }
        pthread_mutex_unlock(&pool->lock);
        if (!connection && !(connection = connection_open(pool, error)))
            return NULL;
        connection->next = borrowed;
        borrowed = connection;
    }
    connection->borrows++;
    return connection;
}

void connection_return(Connection *connection)
{
    if (--connection->borrows)
        return;
    Connection **link = &borrowed;
    while (*link != connection)
        link = &(*link)->next;
    *link = connection->next;

    Pool *pool = connection->pool;
    pthread_mutex_lock(&pool->lock);
    bool kept = pool->idle_count < IDLE_CONNECTIONS_MAX;
    if (kept) {
        connection->next = pool->idle;
        pool->idle = connection;
        pool->idle_count++;
    }
    pthread_mutex_unlock(&pool->lock);
    if (!kept)
        connection_close(connection);
}

/* Each connection has its own descriptor, so the lock keeps out threads as well as processes. */
bool connection_lock(Connection *connection, GError **error)
{
    const char *path = connection->pool->lock_path;
    if (connection->lock_fd < 0)
        connection->lock_fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (connection->lock_fd < 0 ||
        (!connection->locks && TEMP_FAILURE_RETRY(flock(connection->lock_fd, LOCK_EX)) != 0))
        return fail_errno(error, "cannot lock %s", path);
    connection->locks++;
    return true;
}

void connection_unlock(Connection *connection)
{
    if (!--connection->locks)
        flock(connection->lock_fd, LOCK_UN);
}

/* Counting its memory would take one lock, shared by all threads, at every allocation. */
static void sqlite_configure(void)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

Pool *pool_new(const char *database_path, const char *lock_path, bool create)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, sqlite_configure);

    Pool *pool = g_new0(Pool, 1);
    pool->database_path = g_strdup(database_path);
    pool->lock_path = g_strdup(lock_path);
    pool->create = create;
    pthread_mutex_init(&pool->lock, NULL);
    return pool;
}

void pool_free(Pool *pool)
{
    for (Connection *next; pool->idle; pool->idle = next) {
        next = pool->idle->next;
        connection_close(pool->idle);
    }
    pthread_mutex_destroy(&pool->lock);
    g_free(pool->database_path);
    g_free(pool->lock_path);
    g_free(pool);
}

/* A failure loses nothing, and the next commit tries again. The caller holds the writer lock. */
void connection_checkpoint(Connection *connection, int mode)
{
    sqlite3_busy_timeout(connection->db, TRUNCATE_TIMEOUT_MS);
    sqlite3_wal_checkpoint_v2(connection->db, NULL, mode, NULL, NULL);
    sqlite3_busy_timeout(connection->db, BUSY_TIMEOUT_MS);
}

static void pool_checkpoint_from(Pool *pool, int truncate_pages)
{
    g_autoptr(Connection) connection = connection_borrow(pool, NULL);
    if (!connection || !connection_lock(connection, NULL))
        return;
    int pages = atomic_exchange(&pool->log_pages, 0);
    connection_checkpoint(connection, pages < truncate_pages ? SQLITE_CHECKPOINT_PASSIVE
                                                             : SQLITE_CHECKPOINT_TRUNCATE);
    connection_unlock(connection);
}

void pool_checkpoint(Pool *pool)
{
    if (atomic_load(&pool->log_pages) >= CHECKPOINT_PAGES)
        pool_checkpoint_from(pool, TRUNCATE_PAGES);
}

void pool_truncate_log(Pool *pool)
{
    pool_checkpoint_from(pool, 0);
}
