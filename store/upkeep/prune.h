/* Takes old versions away for good. Those that stay read exactly as before. */
#pragma once

#include "store/db/log.h"

/*
 * A version goes only if all three rules allow it, and never if it is the newest, has a tag, or is
 * the base for a merge with another dataset.
 */
typedef struct {
    int64_t keep;   /* this many of the newest stay */
    int64_t before; /* those committed at or after this moment stay, in CLOCK_FORMAT */
    int64_t last;   /* unless it is 0, those with a higher number stay */
    bool dry_run;
    bool takes_bases; /* those go like any other */
} PruneRule;

typedef struct {
    GArray *removed; /* the versions' numbers, as int64_t, rising */
    GArray *bases;   /* likewise, those that stay only for being a base */
    int64_t kept;
    int64_t freed_bytes;
    GError *unfinished; /* why their data is still in the files, if it is */
} Pruning;

void pruning_clear(Pruning *pruning);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pruning, pruning_clear)

/*
 * Removes the versions and logs that, entirely or not at all; a refusal is the caller's to log.
 * Then frees their space, and any that an earlier prune or removal did not get to.
 */
bool dataset_prune(Store *store, int64_t dataset, PruneRule rule, const Origin *origin,
                   Pruning *pruning, GError **error);
