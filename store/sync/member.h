/* Works out which datasets a sync is about, and brings their names on both sides into line. */
#pragma once

#include "store/sync/catalog.h"
#include "store/sync/diverge.h"

/* A dataset of either side. */
typedef struct {
    Uuid uuid;
    int64_t dataset;  /* 0 if the store lacks it */
    GArray *branches; /* of SyncBranch */
    SyncResult *result;
    Link *link; /* NULL if there is nothing to sync it with */
} Member;

/* Adds a SyncResult for each to @results, which then owns it. */
GPtrArray *members_find(Catalog *catalog, const SyncRequest *request, GPtrArray *results,
                        GError **error);
