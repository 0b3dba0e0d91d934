/*
 * Takes out of the store's files what a prune or a removal has left unseen.
 *
 * A chunk that is still in use may hold a row that lies under a patch in every state, or a column
 * that every version has dropped. Such a chunk is rewritten in its place, so that no state, version
 * or cached listing changes. That holds for good: a later state only adds patches to a stored one,
 * or merges its newest, and so hides all that that one does.
 */
#pragma once

#include "store/db/garbage.h"

/*
 * Deletes the garbage, rewrites the chunks that @dataset or the states @deleted name as far as that
 * is due, and shrinks the database. @deleted may be NULL. After a failure or a crash, every version
 * reads as before, and the next call goes on.
 */
bool store_erase(Store *store, int64_t dataset, const Unreached *deleted, GError **error);
