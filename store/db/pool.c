#include "store/db/pool.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/file.h>
#include <unistd.h>

#include "store/base/blocking.h"
#include "store/base/cancel.h"
#include "store/db/checksum.h"
#include "store/db/stat_hash.h"

enum {
    IDLE_CONNECTIONS_MAX = 8,
    BUSY_TIMEOUT_MS = 60000,
    TRUNCATE_TIMEOUT_MS = 50,
    CHECKPOINT_PAGES = 256,
    TRUNCATE_PAGES = 2 * CHECKPOINT_PAGES, /* a shorter log is reused, which syncs faster */
    LOCK_POLL_FIRST_MICROS = 50,
    LOCK_POLL_MAX_MICROS = 1000,
    READ_TRIES = 200,
    READ_PAUSE_MICROS = 5000,
};

struct Pool {
    char *database_path, *lock_path;
    PoolAccess access;
    const char *adapter; /* see pool_adapt() */
    int adapted_format;
    atomic_int log_pages;
    /* As the last checkpoint left the log, if a reader held that back; else 0. */
    atomic_int held_pages, copied_pages;
    pthread_mutex_t lock; /* guards the two below */
    Connection *idle;
    unsigned idle_count;
};

static _Thread_local Connection *borrowed;

static bool connection_is_outdated(const Connection *connection)
{
    return connection->stat_hash &&
           connection->stat_hash != database_stat_hash(connection->pool->database_path);
}

static bool fail_outdated(const char *path, GError **error)
{
    return fail(error, ERROR_BUSY, "another user began to write %s while it was read: start again",
                path);
}

bool fail_read_only(const char *directory, GError **error)
{
    return fail(
        error, ERROR_DENIED,
        "the store %s is read-only, by its disk, its permissions or damage: to change its data, "
        "work on a copy from `seriesfs backup`",
        directory);
}

bool connection_fail(Connection *connection, GError **error)
{
    if (connection_is_outdated(connection))
        return fail_outdated(connection->pool->database_path, error);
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
    int status, tries = 0;
    do
        status = sqlite3_exec(connection->db, script, NULL, NULL, NULL);
    while (connection_retries(connection, status, &tries));
    return status == SQLITE_OK || connection_fail(connection, error);
}

/* A read-only user cannot mend the log's index, and must wait while a writer builds it. */
bool connection_retries(Connection *connection, int status, int *tries)
{
    if (status != SQLITE_READONLY || connection->pool->access != POOL_READ || ++*tries > READ_TRIES)
        return false;
    g_usleep(READ_PAUSE_MICROS);
    return true;
}

bool connection_check_read(Connection *connection, GError **error)
{
    if (!connection->stat_hash)
        return true;
    int pages, unused;
    sqlite3_db_status(connection->db, SQLITE_DBSTATUS_CACHE_MISS, &pages, &unused, false);
    if (pages != connection->pages_read && connection_is_outdated(connection))
        return fail_outdated(connection->pool->database_path, error);
    connection->pages_read = pages;
    return true;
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

/*
 * Readers and writers meet in the log's index, which a read-only user can share but cannot make. A
 * store that lacks it, such as a fresh backup, has no writer. It is read without locks, and the
 * stat hash tells if one comes.
 */
static int database_open_to_read(Connection *connection)
{
    const char *path = connection->pool->database_path;
    int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX;
    uint64_t stat_hash = database_stat_hash(path);
    bool has_log = database_has_file(path, "-wal");
    if (has_log && database_has_file(path, "-shm"))
        return sqlite3_open_v2(path, &connection->db, flags, NULL);

    connection->stat_hash = stat_hash;
    g_autofree char *file = g_uri_escape_string(path, "/", false);
    g_autofree char *uri =
        g_strconcat("file://", file, has_log ? "?vfs=unix-none" : "?immutable=1", NULL);
    /* In this locking mode, SQLite keeps the log's index in its own memory. */
    return sqlite3_open_v2(uri, &connection->db, flags | SQLITE_OPEN_URI, NULL) ?:
           sqlite3_db_config(connection->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL) ?:
           sqlite3_exec(connection->db, "PRAGMA locking_mode = EXCLUSIVE", NULL, NULL, NULL);
}

static int database_open(Connection *connection)
{
    const Pool *pool = connection->pool;
    if (pool->access == POOL_READ)
        return database_open_to_read(connection);
    int create = pool->access == POOL_CREATE ? SQLITE_OPEN_CREATE : 0;
    return sqlite3_open_v2(pool->database_path, &connection->db,
                           SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | create, NULL);
}

static int integer_take(void *integer, G_GNUC_UNUSED int count, char **values,
                        G_GNUC_UNUSED char **names)
{
    *(int64_t *)integer = g_ascii_strtoll(values[0], NULL, 10);
    return SQLITE_OK;
}

/* The format cannot change under a connection: it holds a lock against that, or is outdated. */
static bool connection_adapt(Connection *connection, GError **error)
{
    const Pool *pool = connection->pool;
    if (!pool->adapter)
        return true;
    int64_t format = 0;
    int status, tries = 0;
    do
        status = sqlite3_exec(connection->db, "PRAGMA user_version", integer_take, &format, NULL);
    while (connection_retries(connection, status, &tries));
    if (status != SQLITE_OK)
        return connection_fail(connection, error);
    return format != pool->adapted_format || connection_run(connection, pool->adapter, error);
}

static Connection *connection_open(Pool *pool, GError **error)
{
    Connection *connection = g_new0(Connection, 1);
    connection->pool = pool;
    connection->statements = g_hash_table_new_full(NULL, NULL, NULL, statement_free);
    connection->lock_fd = -1;

    bool opened = (database_open(connection) == SQLITE_OK &&
                   checksum_functions_add(connection->db) == SQLITE_OK) ||
                  connection_fail(connection, error);
    if (opened) {
        sqlite3_busy_timeout(connection->db, BUSY_TIMEOUT_MS);
        sqlite3_wal_hook(connection->db, on_commit, pool);
        /* Keeps the room of the log's index, without which a full disk could not even be read. */
        sqlite3_file_control(connection->db, "main", SQLITE_FCNTL_PERSIST_WAL, &(int){1});
    }
    if (!opened ||
        !connection_run(connection,
                        "PRAGMA synchronous = FULL; PRAGMA secure_delete = FAST;"
                        "PRAGMA cache_size = -1024; PRAGMA cell_size_check = ON;"
                        "PRAGMA journal_size_limit = 4194304",
                        error) ||
        !connection_adapt(connection, error))
        g_clear_pointer(&connection, connection_close);
    return connection;
}

static Connection *connection_take(Pool *pool, GError **error)
{
    pthread_mutex_lock(&pool->lock);
    Connection *connection = pool->idle;
    if (connection) {
        pool->idle = connection->next;
        pool->idle_count--;
    }
    pthread_mutex_unlock(&pool->lock);
    if (connection && connection_is_outdated(connection))
        g_clear_pointer(&connection, connection_close);
    return connection ?: connection_open(pool, error);
}

Connection *connection_borrow(Pool *pool, GError **error)
{
    Connection *connection = borrowed;
    while (connection && connection->pool != pool)
        connection = connection->next;
    if (!connection) {
        if (!(connection = connection_take(pool, error)))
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

/* Only work that can be cancelled polls. The rest is woken by the kernel, which is quicker. */
static bool lock_wait(int fd, const char *path, GError **error)
{
    int operation = LOCK_EX | LOCK_NB;
    for (int micros = LOCK_POLL_FIRST_MICROS; flock(fd, operation) != 0;
         micros = MIN(2 * micros, LOCK_POLL_MAX_MICROS)) {
        if (errno != EWOULDBLOCK && errno != EINTR)
            return fail_errno(error, "cannot lock %s", path);
        about_to_block();
        if (!cancel_check(error))
            return false;
        if (cancel_current())
            g_usleep(micros);
        else
            operation = LOCK_EX;
    }
    return true;
}

/* Each connection has its own descriptor, so the lock keeps out threads as well as processes. */
static bool lock_take(Connection *connection, GError **error)
{
    const char *path = connection->pool->lock_path;
    if (connection->pool->access == POOL_READ) {
        g_autofree char *directory = g_path_get_dirname(path);
        return fail_read_only(directory, error);
    }
    if (connection->lock_fd < 0)
        connection->lock_fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (connection->lock_fd < 0)
        return fail_errno(error, "cannot lock %s", path);
    if (!lock_wait(connection->lock_fd, path, error))
        return false;

    /* Ctrl-Z takes effect once the lock is given back. Worker threads take no signals. */
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTSTP);
    sigaddset(&stops, SIGTTOU);
    pthread_sigmask(SIG_BLOCK, &stops, &connection->signals);
    return true;
}

bool connection_lock(Connection *connection, GError **error)
{
    if (!connection->locks && !lock_take(connection, error))
        return false;
    connection->locks++;
    return true;
}

void connection_unlock(Connection *connection)
{
    if (--connection->locks)
        return;
    flock(connection->lock_fd, LOCK_UN);
    pthread_sigmask(SIG_SETMASK, &connection->signals, NULL);
}

Pool *pool_new(const char *database_path, const char *lock_path, PoolAccess access)
{
    Pool *pool = g_new0(Pool, 1);
    pool->database_path = g_strdup(database_path);
    pool->lock_path = g_strdup(lock_path);
    pool->access = access;
    pthread_mutex_init(&pool->lock, NULL);
    return pool;
}

void pool_adapt(Pool *pool, int format, const char *script)
{
    pool->adapted_format = format;
    pool->adapter = script;
}

bool pool_exclude_others(Pool *pool, GError **error)
{
    g_autoptr(Connection) connection = connection_borrow(pool, error);
    if (!connection || !connection_lock(connection, error))
        return false;
    sqlite3_busy_timeout(connection->db, 0);
    bool is_alone = connection_run(
        connection, "PRAGMA locking_mode = EXCLUSIVE; BEGIN IMMEDIATE; COMMIT", error);
    connection_unlock(connection);
    return is_alone;
}

void pool_disconnect(Pool *pool)
{
    for (Connection *next; pool->idle; pool->idle = next) {
        next = pool->idle->next;
        connection_close(pool->idle);
    }
    pool->idle_count = 0;
}

void pool_free(Pool *pool)
{
    pool_disconnect(pool);
    pthread_mutex_destroy(&pool->lock);
    g_free(pool->database_path);
    g_free(pool->lock_path);
    g_free(pool);
}

static bool log_truncate(Connection *connection, int timeout_ms)
{
    sqlite3_busy_timeout(connection->db, timeout_ms);
    int status =
        sqlite3_wal_checkpoint_v2(connection->db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(connection->db, BUSY_TIMEOUT_MS);
    return status == SQLITE_OK;
}

bool connection_truncate_log(Connection *connection)
{
    return log_truncate(connection, 0);
}

/*
 * A failure loses nothing, and a later commit tries again. Readers that have moved on since the
 * last try are short, and worth waiting for. One that has not is a check or a backup.
 */
static bool pool_checkpoint_from(Pool *pool, int truncate_pages, GError **error)
{
    g_autoptr(Connection) connection = connection_borrow(pool, error);
    if (!connection || !connection_lock(connection, error))
        return false;
    int pages = 0, copied = 0;
    bool done = sqlite3_wal_checkpoint_v2(connection->db, NULL, SQLITE_CHECKPOINT_PASSIVE, &pages,
                                          &copied) == SQLITE_OK &&
                copied == pages;
    bool readers_move = pool->held_pages && copied > pool->copied_pages;
    if (MAX(pages, 0) >= truncate_pages)
        done = log_truncate(connection, readers_move ? TRUNCATE_TIMEOUT_MS : 0) ||
               connection_fail(connection, error);
    pool->log_pages = 0;
    pool->held_pages = done ? 0 : MAX(pages, 0);
    pool->copied_pages = done ? 0 : copied;
    connection_unlock(connection);
    return done;
}

/* Even a try that a reader holds back sorts the whole log, so the next waits until that grows. */
void pool_checkpoint(Pool *pool)
{
    int pages = pool->log_pages, held = pool->held_pages;
    if (pages >= CHECKPOINT_PAGES && (pages < held || pages > held + held / 8))
        pool_checkpoint_from(pool, TRUNCATE_PAGES, NULL);
}

bool pool_truncate_log(Pool *pool)
{
    return pool_empty_log(pool, NULL);
}

bool pool_empty_log(Pool *pool, GError **error)
{
    return pool_checkpoint_from(pool, 0, error);
}
