/*
 * SQL functions that guard the store's records, so that a damaged one fails rather than names the
 * wrong version. The tables do not mention them, and any SQLite tool can read the database.
 *
 *   checksum(VALUE, ...)           the checksum of a record
 *   verified(STORED, VALUE, ...)   1 if STORED is their checksum; otherwise the query fails
 *
 * A look-up verifies the key that it asked for, since a damaged index can lead to another record.
 */
#pragma once

#include <sqlite3.h>

/* Returns SQLite's status. */
int checksum_functions_add(sqlite3 *db);
