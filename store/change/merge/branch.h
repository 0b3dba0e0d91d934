/* Brings the changes of one dataset into a related one: a clone into its origin, or the reverse. */
#pragma once

#include "store/change/commit.h"
#include "store/change/merge/rows.h"

typedef struct {
    int64_t dataset;                /* gets the new version */
    int64_t branch, branch_version; /* 0 for its newest */
    int64_t base, base_version; /* 0 for the last version that both include: store/db/lineage.h */
    Preference preference;
} BranchMerge;

/*
 * Makes a version whenever the branch has changed since the base, even if no row then differs,
 * since that version is what records the merge. A refusal is the caller's to log.
 */
Prepared *branch_merge_prepare(Store *store, const BranchMerge *request, GError **error);
