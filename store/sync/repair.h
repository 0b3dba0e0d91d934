/* Restores damaged chunks from a remote. */
#pragma once

#include "store/db/store.h"
#include "store/remote/remote.h"

/*
 * Sets @restored to how many. What the remote never had is left for `check` to name. Damage at the
 * remote is an error only if a chunk stays damaged, and only once all others are restored.
 */
bool store_repair(Store *store, Remote *remote, int64_t *restored, GError **error);
