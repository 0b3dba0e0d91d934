/* What the steps of a merge of two stored versions share. */
#pragma once

#include "store/change/merge/rows.h"
#include "store/select/snapshot.h"

/* All that it points to is lent. */
typedef struct {
    const Snapshot *base, *ours, *theirs;
    Preference preference;
    Problems *conflicts; /* gets each one, even if the preference settles it */
    bool by_whole_keys;  /* rows may share a key: see whole_keys.h */
    bool is_blocked;     /* set by a conflict that no preference settles */
} VersionMerge;
