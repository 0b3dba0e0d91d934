/*
 * Divides a version among a table's data files. A file holds whole segments, which its tags name.
 */
#pragma once

#include "fs/format/delta/table.h"
#include "store/read/snapshot.h"
#include "store/table/source.h"

typedef struct {
    size_t first, count; /* its segments */
    int64_t rows;
    const char *kept; /* the path of the table's file that holds it already, or NULL; lent */
} Part;

/* Every Part of @snapshot, in order. With a @table, its files are kept wherever they still fit. */
GArray *parts_plan(const Snapshot *snapshot, const DeltaTable *table);

Source *part_open(const Snapshot *snapshot, const Part *part);

/* The `tags` of the part's file. */
json_t *part_tags(const Snapshot *snapshot, const Part *part);
