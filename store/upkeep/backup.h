/* Copies a store as it stands at one moment, while others read and write it. */
#pragma once

#include "store/db/store.h"

/*
 * Makes @directory a store with all the datasets and rejected files, durable on success. It must
 * be new, empty, or what an interrupted backup left, which nothing takes for a store. Sets
 * @size_bytes to what was copied.
 */
bool store_backup(Store *store, const char *directory, int64_t *size_bytes, GError **error);
