/* Changes a dataset by files or a stream. */
#pragma once

#include "fs/job/change.h"
#include "fs/job/preview.h"
#include "store/input/input.h"

/* As on the command line. What is not given is NULL. */
typedef struct {
    char *const *paths; /* up to a NULL; "-" is standard input */
    char *mode, *interval, *message, *if_version, *at;
    char *format; /* an extension without its point, which outranks the files' own */
    GStrv where;  /* each COLUMN=VALUE */
    char *columns;
    GStrv overrides;
    gboolean dry_run, force;
    ChangesSink show_changes; /* for a dry run */

    /* Rows that a program holds, in place of any paths, and a memo to commit with them. */
    SourceOpener open_rows;
    void *rows;
    const char *rows_name, *memo_name, *memo_value;
} ImportRequest;

typedef struct Import Import;

/* Checks @request, which must outlive it, and opens its files. That needs no store yet. */
Import *import_new(const ImportRequest *request, GError **error);
void import_free(Import *import);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Import, import_free)

/* Whether it can start a dataset, and so a store. */
bool import_may_create(const Import *import);

Outcome *import_commit(Import *import, Store *store, const char *dataset, GError **error);

/* In place of import_commit(). @store may be NULL. */
Preview *import_preview(Import *import, Store *store, const char *dataset, int64_t rows,
                        GError **error);

/* For a job that owns its input's descriptor, which is -1 until it is open. */
void input_file_close(InputFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(InputFile, input_file_close)
