/* Brings a store and a remote to the same datasets and history. docs/design.md has the protocol. */
#pragma once

#include "store/db/store.h"
#include "store/remote/remote.h"

typedef struct {
    const char *const *names; /* of the datasets; all of them if the list is empty */
    bool fetches, sends, merges, dry_run;
    bool may_start_anew; /* where a remote that the store knew is gone */
    const char *user;    /* for the log entry of a merge */
} SyncRequest;

/* What went one way. */
typedef struct {
    int64_t first, last; /* the versions; 0 if there were none */
    bool has_records;    /* also if they held no version */
} Moved;

typedef struct {
    char *name;
    Moved fetched, sent;
    char *branch;     /* that its unsent versions were moved to, or NULL */
    int64_t merged;   /* the version that merged a branch, or 0 */
    GPtrArray *notes; /* texts for people */
    GError *problem;  /* why it is not in step, if it is not */
    bool is_untried;  /* after a problem that it would meet too */
} SyncResult;

/* A SyncResult for each dataset, by name. NULL only if none could be looked at. */
GPtrArray *store_sync(Store *store, Remote *remote, const SyncRequest *request, GError **error);

/* Fails as store_sync() would for a place that cannot serve as a remote, and changes nothing. */
bool sync_check_remote(Store *store, Remote *remote, const SyncRequest *request, GError **error);

/* For the rest of this folder. */
void moved_add(Moved *moved, int64_t after, int64_t last);
void result_note(SyncResult *result, const char *format, ...) G_GNUC_PRINTF(2, 3);
