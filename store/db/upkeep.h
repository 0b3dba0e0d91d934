/* The SQL behind check, backup and prune. */
#pragma once

#include "store/db/version.h"

/* Has SQLite verify the pages of @table, or of the whole database if that is NULL. */
bool database_verify(Store *store, const char *table, GError **error);

/* Verifies every tag, identity, memo, retraction and record of a pruned version, whoever it belongs
 * to. */
bool records_verify(Store *store, GError **error);

/* The names of the datasets by id, unverified, so that a damaged one hides no other. */
GTree *dataset_names(Store *store, GError **error);

/* The versions of @dataset that have a tag, as a set. Fails if damage may hide one of its tags. */
GHashTable *versions_tagged(Store *store, int64_t dataset, GError **error);

/* Writes the database, without deleted bytes, into the new or empty file @path, and syncs it. */
bool database_copy(Store *store, const char *path, GError **error);

/*
 * Gives free pages back to the disk, in steps so small that a nearly full one allows them, and
 * wipes what was deleted from the files. Fails as ERROR_BUSY if a long read still needs that.
 */
bool database_shrink(Store *store, GError **error);

/* Within the caller's transaction: forgets what log entries up to @last sent again. */
bool resent_memos_prune(Store *store, int64_t dataset, int64_t last, GError **error);

/* Within the caller's transaction, which must delete the states that only @version reached. */
bool version_prune(Store *store, const Version *version, GError **error);
