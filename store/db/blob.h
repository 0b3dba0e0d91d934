/* Reads parts of one large value, without loading the rest. For store/db/ alone. */
#pragma once

#include "store/db/pool.h"

typedef struct {
    Connection *connection;
    sqlite3_blob *handle;
    size_t size; /* 0 if there is no such row */
} Blob;

/* As a query does, it keeps the thread's connection and view of the store until it is closed. */
bool blob_open(Blob *blob, Store *store, const char *table, const char *column, int64_t row,
               GError **error);
void blob_close(Blob *blob);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Blob, blob_close)

bool blob_read(Blob *blob, void *bytes, size_t size, size_t offset, GError **error);
