/*
 * Which versions of other datasets a version includes, by a clone or by merges. Datasets go by
 * their UUIDs, so the records mean the same in any store, and outlast renames and prunes.
 *
 * A dataset's versions form a line, so it is enough to know the newest that is included of each.
 * A clone's origin says so for one. The memo "merged/N" has what version N added.
 */
#pragma once

#include "store/db/version.h"

/* A version in this store. */
typedef struct {
    int64_t dataset, number;
} VersionId;

/* Within the transaction that makes the version @made: it includes @model, and all that does. */
bool lineage_record(Store *store, VersionId made, VersionId model, GError **error);

/* How many of the dataset's versions have such a record, which only grows. -1 if unreadable. */
int64_t lineage_count(Store *store, int64_t dataset);

/*
 * The base for a merge of @a and @b: the last version that both include, or else the first
 * version of a clone of it. Fails as ERROR_REFUSED if there is none, or no one last.
 * Its number is 0 if all that they have in common is a dataset without versions.
 */
bool lineage_find_base(Store *store, VersionId a, VersionId b, VersionId *base, GError **error);

/*
 * The numbers of the versions of @dataset that are the base between it and another dataset, which
 * has no copy of its own, as a set. Damage to the others is passed over.
 */
GHashTable *lineage_list_bases(Store *store, int64_t dataset, GError **error);
