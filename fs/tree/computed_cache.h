/* Keeps the computed files that were used last, up to a bound. Any thread may use it. */
#pragma once

#include "fs/tree/node.h"

typedef struct ComputedCache ComputedCache;

ComputedCache *computed_cache_new(Store *store);

/* Waits until the files that nobody wants any more have been given up. */
void computed_cache_free(ComputedCache *cache);

/*
 * Makes the computed @file unless it is cached, which may take long: hold no lock. A caller that is
 * cancelled returns at once, and the work goes on only if somebody else waits for it.
 *
 * Until the content is freed its bytes stay, even if evicted. A selection that a format cannot
 * hold, such as too many rows for a sheet, is ERROR_NOT_FOUND.
 */
Content *computed_open(ComputedCache *cache, const Node *file, GError **error);
