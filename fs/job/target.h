/* Finds the store, dataset, version or path that a user names. */
#pragma once

#include "fs/tree/tree.h"
#include "store/db/dataset.h"

/* @path is its directory or its mount point. Waits for the files that were closed in its mount. */
Store *target_open_store(const char *path, bool create, GError **error);

/* The same by store_inspect(), for a command that changes nothing. */
Store *target_inspect_store(const char *path, GError **error);

/* For a change to an existing store. A @dry_run inspects it, and so does not upgrade it. */
Store *target_open_to_change(const char *path, bool dry_run, GError **error);

/* An empty store that a trial uses in place of one that does not exist. Closing deletes it. */
typedef Store StandIn;
StandIn *stand_in_open(GError **error);
void stand_in_close(StandIn *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StandIn, stand_in_close)

/*
 * For a job that @may_create its store. If @cause says that the store was not found, opens
 * @stand_in. Any other @cause is handed on, as by error_pass().
 */
bool stand_in_if_missing(bool may_create, GError **cause, StandIn **stand_in, GError **error);

/* As dataset_find(), but suggests the nearest name. */
Dataset *target_find_dataset(Store *store, const char *name, GError **error);

/* The DATASET of DATASET[@VERSION]. */
char *target_bare_name(Store *store, const char *name);

/* Finds DATASET[@VERSION], and sets @version. Without one it is the newest, which must exist. */
Dataset *target_find_version(Store *store, const char *name, int64_t *version, GError **error);

/* As tree_resolve(), but suggests the nearest name of a dataset. */
Node *target_find_node(Tree *tree, const char *path, GError **error);
