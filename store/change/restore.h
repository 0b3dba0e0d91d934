/* Versions made from an earlier one without copying its data. A refusal is the caller's to log. */
#pragma once

#include "store/change/commit.h"
#include "store/select/snapshot.h"

/* Gives @draft, which changes nothing yet, the rows and columns of @model. They share chunks. */
bool draft_become(Draft *draft, const Snapshot *model, GError **error);

/*
 * Drafts what the three below publish: a version like @dataset's @number, for the dataset @name or,
 * if that is NULL, for @dataset itself.
 */
Prepared *restore_prepare(Store *store, int64_t dataset, int64_t number, const char *name,
                          bool may_exist, GError **error);

/* Makes a new version like version @number, with its keys, zone and types. */
LogEntry *dataset_revert(Store *store, int64_t dataset, int64_t number, const Origin *origin,
                         GError **error);

/* Creates the dataset @name, whose version 1 is version @number of @dataset. */
LogEntry *dataset_clone(Store *store, int64_t dataset, int64_t number, const char *name,
                        const Origin *origin, GError **error);

/* As a clone, but if @name exists it gets that version's rows and columns as its next version. */
LogEntry *dataset_clone_again(Store *store, int64_t dataset, int64_t number, const char *name,
                              const Origin *origin, GError **error);
