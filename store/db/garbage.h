/*
 * Finds what no version needs, without the writer lock, and deletes it.
 *
 * A chunk that no state names is garbage for good. A commit names only new chunks and those of a
 * version that exists as it publishes, and a chunk's id is never given out again. So garbage may be
 * deleted at any later time, in short transactions, beside commits and other collections.
 */
#pragma once

#include "store/db/store.h"

/* The states of one dataset that go with some of its versions. */
typedef struct Unreached Unreached;

/* Those that none of the versions @kept reaches. @kept is int64_t, rising; NULL for none. */
Unreached *unreached_find(Store *store, int64_t dataset, const GArray *kept, GError **error);
void unreached_free(Unreached *unreached);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Unreached, unreached_free)

/* Whether one of them names @chunk. */
bool unreached_names(const Unreached *unreached, int64_t chunk);

/* Within the caller's transaction. No version may have been pruned since they were found. */
bool unreached_delete(Store *store, const Unreached *unreached, GError **error);

/* What deleting them would free, within the read transaction in which they were found. */
bool unreached_measure(Store *store, const Unreached *unreached, int64_t *bytes, GError **error);

/*
 * Deletes the chunks and schemas that nothing names, after @deleted was. A damaged state may name
 * any chunk, so while the store has one, only the chunks of @deleted go. That may be NULL.
 */
bool garbage_collect(Store *store, const Unreached *deleted, GError **error);
