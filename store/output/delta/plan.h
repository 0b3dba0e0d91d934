/* Decides what an export does to a table, before anything is written. */
#pragma once

#include "store/output/delta/data_files.h"

/* Starts zeroed. */
typedef struct {
    json_t *columns; /* that the table will have */
    GArray *planned_files;
    GPtrArray *empty; /* the names, lent, of the columns that kept or appended files lack */
} DeltaPlan;

void delta_plan_clear(DeltaPlan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DeltaPlan, delta_plan_clear)

void delta_plan_append(DeltaPlan *plan, const Snapshot *snapshot, const DeltaTable *table);

/* Reads only the rows that it does not keep, unless the columns have changed. */
bool delta_plan_overwrite(DeltaPlan *plan, const Snapshot *snapshot, const DeltaTable *table,
                          GError **error);
