/* Locks that keep long jobs apart, across processes. Neither commits nor readers take them. */
#pragma once

#include "store/db/store.h"

typedef struct StoreLock StoreLock;

/*
 * Erasing decides from the states that it has seen which chunks go or are rewritten. A fetched
 * state may name a chunk that none of those shows in full. So any number may erase at once, or one
 * may keep all chunks as they are.
 */
StoreLock *store_lock_to_erase(Store *store, GError **error);
StoreLock *store_lock_to_keep_chunks(Store *store, GError **error);

/* One sync at a time, since each goes by what the store has sent to any remote. */
StoreLock *store_lock_to_sync(Store *store, GError **error);

void store_lock_release(StoreLock *lock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoreLock, store_lock_release)
