/*
 * Makes SQLite's files grow in long writes. By itself it appends a page at a time, which leaves a
 * file in the smallest pieces of the kernel's cache, and those take several times as long to write,
 * sync and read.
 */
#pragma once

#include "store/db/pool.h"

typedef bool (*BulkFunc)(void *data, GError **error);

/*
 * Calls @store_rows, and joins what SQLite writes to the log meanwhile. The caller has a write
 * transaction, which it must not commit after a failure. So nothing is held back at a commit.
 */
bool bulk_store(Store *store, BulkFunc store_rows, void *data, GError **error);

/*
 * Under the writer lock, appends zeros to the database where a checkpoint is about to put pages.
 * Those writes cannot be held back, since SQLite does not always ask whether they arrived.
 */
void bulk_extend_database(Connection *connection);
