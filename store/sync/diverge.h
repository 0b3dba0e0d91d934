/*
 * Where both sides have new versions, the store's go to a branch, which is then merged. The branch
 * stays. It remembers its dataset, so that a later sync merges whatever is still missing: after a
 * conflict, a crash, or a file that was being saved at the very moment.
 */
#pragma once

#include "store/sync/link.h"
#include "store/sync/sync.h"

/* A dataset that sync has made of unsent versions. */
typedef struct {
    int64_t id;
    Uuid of;
    int64_t common;    /* the last version that it shares with that dataset */
    int64_t merged;    /* its last version that has reached the remote by a merge */
    bool is_refetched; /* the common version was pruned, so the dataset was fetched anew */
} SyncBranch;

/* Leaves its id 0 if @dataset is no such branch. */
bool sync_branch_load(Store *store, int64_t dataset, SyncBranch *branch, GError **error);

/*
 * Moves the versions after @common to a new @branch, and the link to the dataset that is left. If
 * the newest is still @spare, they are only this sync's own merges, and are dropped instead.
 */
bool link_branch_off(Link *link, int64_t common, int64_t spare, SyncBranch *branch,
                     SyncResult *result, GError **error);

/*
 * Sets @made to the version that merges @branch, or to 0 if it has nothing new, and moves its
 * `merged` on. Unless @request merges, anything new is an error.
 */
bool link_merge(const Link *link, SyncBranch *branch, const SyncRequest *request, int64_t *made,
                GError **error);

/* Once the merge has been sent. */
bool sync_branch_settle(const Link *link, SyncBranch *branch, const char *user, GError **error);
