/*
 * The names below a version that are found but never listed: selector folders such as
 * range/2024-03/, and the files computed from what they select. Everything here is thread-safe.
 */
#pragma once

#include "fs/tree/content.h"
#include "store/db/version.h"
#include "store/table/source.h"

/* A path below a version that names a selector folder or a computed file. Immutable. */
typedef struct Computed Computed;

/*
 * @names are the path's components below @version, at least one, and end with NULL. Decodes no
 * data. A bad path fails with ERROR_NOT_FOUND and a message that says why. A selector that still
 * lacks its argument, such as "range" alone, is a folder. Folders have no entries to list.
 */
Computed *computed_find(Store *store, const Version *version, const char *const *names,
                        GError **error);
void computed_free(Computed *computed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Computed, computed_free)

bool computed_is_folder(const Computed *computed);

/*
 * Files with one identity have the same bytes, however often they are made. A path keeps its
 * identity, except that a prune or a moved tag alters those of files that read several versions,
 * and `expect` that of gaps.csv. They then need a new inode.
 */
const char *computed_identity(const Computed *computed);

/* A RowsOpener for the rows of a Computed that is a file, which must outlive them. */
Source *computed_open_rows(void *computed, GError **error);

/* An upper bound of those rows, within about an eighth. -1 if only reading them would tell. */
int64_t computed_rows_at_most(const Computed *computed);

/* Writes the file at the position of @fd, which may be a pipe. Uses no cache. */
bool computed_write(const Computed *computed, int fd, GError **error);

/* The files of @version that are worth offering unasked, in order. */
GStrv computed_report_names(const Version *version);
