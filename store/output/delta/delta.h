/* Exports a version as a Delta Lake table, for Spark, Trino and other cluster engines. */
#pragma once

#include "store/select/snapshot.h"

typedef enum {
    DELTA_OVERWRITE, /* the table becomes the version; files whose rows are the same stay */
    DELTA_APPEND,    /* the table keeps its rows and schema, which the version's must fit */
} DeltaMethod;

typedef struct {
    int64_t version; /* the Delta version that the export added */
    int64_t files_written, files_kept, files_removed;
    GError *checkpoint_error; /* for the caller to free: the version stands without a checkpoint */
} DeltaResult;

/*
 * Adds one version to the table at @location, a directory or an s3:// URL, creating it if need be.
 * It is durable on success. On failure the table is as it was, unless the message says that this
 * is not known. @dataset_name is noted in the table's history.
 */
bool delta_export(const Snapshot *snapshot, const char *dataset_name, const char *location,
                  DeltaMethod method, DeltaResult *result, GError **error);
