/* A Delta table on disk: what its log says, and adding to that log. */
#pragma once

#include "store/base/error.h"

typedef struct {
    char *directory, *log_directory;
    int lock;                    /* keeps other exports waiting */
    int64_t version;             /* the newest, or -1 if the table is new */
    json_t *protocol, *metadata; /* the newest of each action; NULL if the table is new */
    json_t *columns;             /* the fields of the metadata's schema */
    json_t *files;               /* the `add` of each live file, by path; `stats` only if tagged */
} DeltaTable;

/*
 * Creates the directory if need be. Refuses a table that asks more of a writer than this one does.
 */
DeltaTable *delta_table_open(const char *directory, GError **error);
void delta_table_free(DeltaTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DeltaTable, delta_table_free)

bool delta_table_is_append_only(const DeltaTable *table);

/* Adds to @actions whatever protocol and metadata it takes for the table to have @columns. */
void delta_table_set_columns(const DeltaTable *table, json_t *columns, json_t *actions);

/*
 * Makes @actions the next version, durably, or fails with ERROR_BUSY if another writer was first.
 * `version` goes up as soon as readers can see it, even if it then fails to sync.
 */
bool delta_table_commit(DeltaTable *table, json_t *actions, GError **error);

/* Now, as the log counts time. */
json_int_t delta_now(void);
