/* Merges a branch into a dataset. */
#pragma once

#include "fs/job/change.h"
#include "store/change/merge/rows.h"

typedef struct {
    const char *dataset;
    const char *branch, *base; /* each DATASET[@VERSION]; the base may be NULL */
    const char *message;
    Preference preference;
    bool dry_run;
    ChangesSink show_changes; /* for a dry run; may be NULL */
} MergeRequest;

Outcome *merge_run(Store *store, const MergeRequest *request, GError **error);
