/* Sends one version, or a selection of it, to a server, a file or a Delta table. */
#pragma once

#include "fs/job/change.h"
#include "fs/job/sources.h"
#include "store/select/cursor.h"
#include "store/sql/client.h"

typedef struct {
    const Endpoint *endpoint;
    const char *table;   /* NULL for the dataset's name */
    SqlMethod method;    /* to a file or a Delta table, a mirror overwrites */
    bool recreate;       /* a table that the rows do not fit may be replaced */
    const char *select;  /* selectors, as in a path; NULL for the whole version */
    const char *message; /* for the log; may be NULL */
} Export;

bool export_parse_method(const char *name, SqlMethod *method, GError **error);

/* Refuses what is certain to fail, without any contact. */
bool export_check(const Export *export, GError **error);

/* Exports DATASET[@VERSION], and logs the result. */
Outcome *export_dataset(const Export *export, Store *store, const char *name, GError **error);

/* For an export that failed before export_dataset(). */
void export_log(const Export *export, Store *store, const char *name, Result result,
                const char *notes);

/* What is sent. */
typedef struct {
    Snapshot *snapshot;
    char *selectors; /* as a path, or "" */
    RowsOpener open;
    void *data;
    Schema *schema;
    int64_t count;
    Interval times;
} ExportRows;

/* Mirrors: export_changes.c */

/* What stands for the rows of @version in any store, as SqlRows needs it. */
char *export_name_version(const Version *version);

/* For SqlRows, with a Snapshot as the data. */
Source *export_open_changes(void *snapshot, const char *earlier, GError **error);

/* Files: export_file.c */

bool export_file_check(const char *path, GError **error);

/* The file is replaced in one step, also when it is appended to, and is durable on success. */
bool export_file(const char *path, bool append, const ExportRows *rows, GError **error);
