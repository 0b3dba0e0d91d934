/* The SQL behind check, backup and prune. */
#pragma once

#include "store/db/version.h"

/* Has SQLite verify the pages of @table, or of the whole database if that is NULL. */
bool database_verify(Store *store, const char *table, GError **error);

/* Verifies every tag, memo, retraction and record of a pruned version, whoever it belongs to. */
bool catalog_verify(Store *store, GError **error);

/* The names of the datasets by id, unverified, so that a damaged one hides no other. */
GTree *dataset_names(Store *store, GError **error);

/* Writes the database as the caller's transaction sees it into the empty file @path, synced. */
bool database_copy(Store *store, const char *path, GError **error);

/* What the database's pages hold that is in use, as the caller's transaction sees it. */
bool database_used_bytes(Store *store, int64_t *bytes, GError **error);

/* Gives free pages back to the disk, in steps so small that a nearly full one allows them. */
bool database_shrink(Store *store, GError **error);

/* These two work within the caller's transaction, and are for store/change/ alone. */
bool version_prune(Store *store, const Version *version, GError **error);

/* Deletes the dataset's states that none of its versions reaches. */
bool states_prune(Store *store, int64_t dataset, GError **error);
