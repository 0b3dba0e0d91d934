/* The file that a dataset came from by `import`, which stands in for a last pull if it has none. */
#pragma once

#include "store/change/change.h"

#define IMPORTED_FILE_MEMO "imported_file"

/*
 * The memo for an import of the one regular file @path, or NULL unless that starts the dataset or
 * replaces all of it. Later files, such as corrections, are not what it is refreshed from.
 */
char *imported_file_memo(Store *store, const char *dataset, const char *path, const Change *change);

/*
 * Sets @terms to those of a pull of that file, or to NULL. @is_alone says whether no other source
 * has sent the dataset anything since.
 */
bool imported_file_recall(Store *store, const Dataset *dataset, json_t **terms, bool *is_alone,
                          GError **error);
