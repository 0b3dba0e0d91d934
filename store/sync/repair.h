/* Restores damaged chunks from a remote. */
#pragma once

#include "store/db/store.h"
#include "store/remote/remote.h"

/* Sets @restored to how many. What the remote cannot mend is left for `check` to name. */
bool store_repair(Store *store, Remote *remote, int64_t *restored, GError **error);
