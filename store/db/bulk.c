/* Closing a second handle on the database, unlike one on its log, would drop SQLite's locks. */
#include "store/db/bulk.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    STEP_BYTES = 64 << 10, /* the most that SQLite itself writes at once */
    SEND_BYTES = 2 << 20,
    CHECKPOINT_LOCK = 1, /* WAL_CKPT_LOCK in SQLite's "WAL-mode File Format" */
};

/* Stands in for the methods of the log's handle. */
typedef struct {
    sqlite3_io_methods methods;
    const sqlite3_io_methods *real;
    const char *path;
    int64_t offset; /* of the held bytes */
    int held;
    int status; /* a failure lasts, as it loses bytes that SQLite takes for written */
    char bytes[STEP_BYTES];
} Joiner;

static Joiner *joiner_detach(sqlite3_file *file)
{
    Joiner *joiner = (Joiner *)file->pMethods;
    file->pMethods = joiner->real;
    return joiner;
}

/* Passes @status on. */
static int joiner_attach(Joiner *joiner, sqlite3_file *file, int status)
{
    file->pMethods = &joiner->methods;
    return status;
}

static int joiner_flush(Joiner *joiner, sqlite3_file *file)
{
    int size = joiner->held;
    joiner->held = 0;
    if (size && joiner->status == SQLITE_OK)
        joiner->status = joiner->real->xWrite(file, joiner->bytes, size, joiner->offset);
    return joiner->status;
}

/* Starts the disk on the bytes before @end, so that the commit's sync has less to wait for. */
static void joiner_send(const Joiner *joiner, int64_t end)
{
    int fd = open(joiner->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    sync_file_range(fd, end - SEND_BYTES, SEND_BYTES, SYNC_FILE_RANGE_WRITE);
    close(fd);
}

static int joined_write(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    Joiner *joiner = joiner_detach(file);
    int status = offset == joiner->offset + joiner->held ? SQLITE_OK : joiner_flush(joiner, file);
    for (int done = 0, step; status == SQLITE_OK && done < size; done += step) {
        int room = STEP_BYTES - (int)((offset + done) % STEP_BYTES);
        step = MIN(size - done, room);
        joiner->offset = offset + done - joiner->held;
        memcpy(joiner->bytes + joiner->held, (const char *)bytes + done, step);
        joiner->held += step;
        if (step == room)
            status = joiner_flush(joiner, file);
        if (status == SQLITE_OK && (offset + done + step) % SEND_BYTES == 0)
            joiner_send(joiner, offset + done + step);
    }
    return joiner_attach(joiner, file, status);
}

static int joined_read(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset)
{
    Joiner *joiner = joiner_detach(file);
    int status = joiner_flush(joiner, file) ?: joiner->real->xRead(file, bytes, size, offset);
    return joiner_attach(joiner, file, status);
}

static int joined_truncate(sqlite3_file *file, sqlite3_int64 size)
{
    Joiner *joiner = joiner_detach(file);
    int status = joiner_flush(joiner, file) ?: joiner->real->xTruncate(file, size);
    return joiner_attach(joiner, file, status);
}

static int joined_sync(sqlite3_file *file, int flags)
{
    Joiner *joiner = joiner_detach(file);
    int status = joiner_flush(joiner, file) ?: joiner->real->xSync(file, flags);
    return joiner_attach(joiner, file, status);
}

static int joined_size(sqlite3_file *file, sqlite3_int64 *size)
{
    Joiner *joiner = joiner_detach(file);
    int status = joiner_flush(joiner, file) ?: joiner->real->xFileSize(file, size);
    return joiner_attach(joiner, file, status);
}

static Joiner *joiner_new(const sqlite3_io_methods *real, const char *path)
{
    Joiner *joiner = g_new(Joiner, 1);
    joiner->methods = *real;
    joiner->methods.xWrite = joined_write;
    joiner->methods.xRead = joined_read;
    joiner->methods.xTruncate = joined_truncate;
    joiner->methods.xSync = joined_sync;
    joiner->methods.xFileSize = joined_size;
    joiner->real = real;
    joiner->path = path;
    joiner->offset = joiner->held = 0;
    joiner->status = SQLITE_OK;
    return joiner;
}

static bool joiner_finish(Joiner *joiner, sqlite3_file *file, Connection *connection,
                          GError **error)
{
    errno = 0;
    int status = joiner_flush(joiner, file);
    if (status == SQLITE_OK)
        return true;
    connection->ran_full |= status == SQLITE_FULL || errno == EDQUOT;
    return fail(error, connection->ran_full ? ERROR_FULL : ERROR_SYSTEM, "%s: %s%s%s",
                sqlite3_db_filename(connection->db, "main"), sqlite3_errstr(status),
                errno ? ": " : "", errno ? g_strerror(errno) : "");
}

/* NULL unless it is open. */
static sqlite3_file *file_find(Connection *connection, int which)
{
    sqlite3_file *file = NULL;
    sqlite3_file_control(connection->db, "main", which, &file);
    return file && file->pMethods ? file : NULL;
}

bool bulk_store(Store *store, BulkFunc store_rows, void *data, GError **error)
{
    g_autoptr(Connection) connection = connection_borrow(store_pool(store), error);
    g_assert(connection && connection->locks && connection->transactions);
    sqlite3_file *log = file_find(connection, SQLITE_FCNTL_JOURNAL_POINTER);
    if (!log)
        return store_rows(data, error);

    const char *path = sqlite3_filename_wal(sqlite3_db_filename(connection->db, "main"));
    g_autofree Joiner *joiner = joiner_new(log->pMethods, path);
    log->pMethods = &joiner->methods;
    bool stored = store_rows(data, error);
    /* A database that someone took out of WAL mode closes its journal when it rolls back. */
    if (log->pMethods == &joiner->methods)
        joiner_detach(log);
    return stored && joiner_finish(joiner, log, connection, error);
}

static int64_t database_bytes(Connection *connection)
{
    sqlite3_stmt *query = NULL;
    sqlite3_prepare_v2(connection->db,
                       "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size", -1,
                       &query, NULL);
    int64_t bytes = sqlite3_step(query) == SQLITE_ROW ? sqlite3_column_int64(query, 0) : 0;
    sqlite3_finalize(query);
    return bytes;
}

/* Sets @end to the file's size. */
static bool file_is_short(sqlite3_file *file, int64_t size, sqlite3_int64 *end)
{
    return file->pMethods->xFileSize(file, end) == SQLITE_OK && size - *end >= STEP_BYTES;
}

static bool checkpoint_lock(sqlite3_file *file, int action)
{
    return file->pMethods->xShmLock(file, CHECKPOINT_LOCK, 1, action | SQLITE_SHM_EXCLUSIVE) ==
           SQLITE_OK;
}

/*
 * Another program's checkpoint would not heed the writer lock, and the zeros would land on its
 * pages. So this holds SQLite's own lock too. A failure is left for the checkpoint to meet.
 */
void bulk_extend_database(Connection *connection)
{
    static char zeros[STEP_BYTES];
    int64_t size = database_bytes(connection);
    sqlite3_file *file = file_find(connection, SQLITE_FCNTL_FILE_POINTER);
    sqlite3_int64 end;
    if (!file || !file_is_short(file, size, &end) || !checkpoint_lock(file, SQLITE_SHM_LOCK))
        return;
    while (file_is_short(file, size, &end) &&
           file->pMethods->xWrite(file, zeros, STEP_BYTES - (int)(end % STEP_BYTES), end) ==
               SQLITE_OK)
        continue;
    checkpoint_lock(file, SQLITE_SHM_UNLOCK);
}
