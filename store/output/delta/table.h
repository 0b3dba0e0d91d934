/* A Delta table that an export may write to, and its columns. */
#pragma once

#include "store/output/delta/log.h"

typedef struct {
    const char *location; /* for messages */
    DeltaLog log;
    json_t *columns; /* the fields of the metadata's schema; NULL if the table is new */
} DeltaTable;

/* @remote must stay. Refuses a table that asks more of a writer than this one does. */
DeltaTable *delta_table_open(Remote *remote, const char *scratch_directory, GError **error);
void delta_table_free(DeltaTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DeltaTable, delta_table_free)

bool delta_table_is_append_only(const DeltaTable *table);

/* Adds to @actions whatever protocol and metadata it takes for the table to have @columns. */
void delta_table_set_columns(const DeltaTable *table, json_t *columns, json_t *actions);

/* A new name for the export's data file of this @number. */
char *delta_name_data_file(unsigned number);
