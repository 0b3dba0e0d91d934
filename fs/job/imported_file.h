/* The file that a dataset came from by `import`, which stands in for a last pull if it has none. */
#pragma once

#include "store/change/change.h"

#define IMPORTED_FILE_MEMO "imported_file"

/*
 * The memo for an import of the one regular file @path, or NULL unless that starts the dataset or
 * replaces all of it. Later files, such as corrections, are not what it is refreshed from.
 */
char *imported_file_memo(Store *store, const char *dataset, const char *path, const Change *change);

typedef struct {
    json_t *terms; /* those of a pull of the file; NULL if there is none */
    int64_t after; /* the last log entry before the file gave the dataset all of its rows */
} ImportedFile;

bool imported_file_recall(Store *store, int64_t dataset, ImportedFile *file, GError **error);

/* Sets @is_alone unless rows have been added or changed since, which the file may not have. */
bool imported_file_is_alone(const ImportedFile *file, Store *store, const char *dataset,
                            bool *is_alone, GError **error);

/* The memo for a pull of @file, which is to be repeated by @terms. */
char *imported_file_renew(const ImportedFile *file, Store *store, const char *dataset,
                          json_t *terms, const Change *change);
