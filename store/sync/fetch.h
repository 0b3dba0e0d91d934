/* Takes in a dataset's new records, a few megabytes of them in each transaction. */
#pragma once

#include "store/sync/link.h"
#include "store/sync/sync.h"

typedef enum {
    FETCH_ALL,
    FETCH_KNOWN,   /* stops at anything that the store does not have already */
    FETCH_PREVIEW, /* moves only the link on, and does not store it */
} FetchMode;

typedef struct {
    bool has_diverged; /* both sides have other versions after @common */
    int64_t common;
    bool is_behind; /* FETCH_KNOWN has stopped */
} Standing;

bool link_fetch(Link *link, FetchMode mode, SyncResult *result, Standing *standing, GError **error);
