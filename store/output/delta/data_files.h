/*
 * Divides a version among a table's data files. A file holds whole segments, which its tags name.
 */
#pragma once

#include "store/output/delta/table.h"
#include "store/select/snapshot.h"
#include "store/table/source.h"

typedef struct {
    size_t first, count; /* its segments */
    int64_t rows;
    const char *kept; /* the path of the table's file that holds it already, or NULL; lent */
} PlannedFile;

/*
 * Every PlannedFile of @snapshot, in order. With a @table, its files are kept wherever they still
 * fit.
 */
GArray *data_files_plan(const Snapshot *snapshot, const DeltaTable *table);

Source *planned_open(const Snapshot *snapshot, const PlannedFile *planned);

/* The `tags` of its `add` action. */
json_t *planned_tags(const Snapshot *snapshot, const PlannedFile *planned);
