/* One column in the three versions of a merge. */
#pragma once

#include "store/change/merge/versions.h"

/* It is NULL in those that lack it. */
typedef struct {
    const Column *base, *ours, *theirs;
} Trio;

/* One for each column of @schema. */
Trio *trios_new(const VersionMerge *merge, const Schema *schema);
