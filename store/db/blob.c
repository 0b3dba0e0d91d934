#include "store/db/blob.h"

bool blob_open(Blob *blob, Store *store, const char *table, const char *column, int64_t row,
               GError **error)
{
    *blob = (Blob){.connection = connection_borrow(store_pool(store), error)};
    if (!blob->connection)
        return false;
    int status, tries = 0;
    do
        status =
            sqlite3_blob_open(blob->connection->db, "main", table, column, row, 0, &blob->handle);
    while (connection_retries(blob->connection, status, &tries));
    blob->size = blob->handle ? sqlite3_blob_bytes(blob->handle) : 0;
    /* A missing row is SQLite's plain error. */
    return status == SQLITE_OK || status == SQLITE_ERROR
               ? connection_check_read(blob->connection, error)
               : connection_fail(blob->connection, error);
}

void blob_close(Blob *blob)
{
    sqlite3_blob_close(g_steal_pointer(&blob->handle));
    g_clear_pointer(&blob->connection, connection_return);
}

bool blob_read(Blob *blob, void *bytes, size_t size, size_t offset, GError **error)
{
    return sqlite3_blob_read(blob->handle, bytes, (int)size, (int)offset) == SQLITE_OK
               ? connection_check_read(blob->connection, error)
               : connection_fail(blob->connection, error);
}
