/* The difference between two versions, as keys to delete and rows to add. A changed row is in both.
 */
#pragma once

#include "store/sql/client.h"

typedef struct Changes Changes;

/* Reads them once. Refuses more than would be quicker than all of @rows, which must outlive it. */
Changes *changes_open(const SqlRows *rows, const char *earlier, GError **error);
void changes_free(Changes *changes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Changes, changes_free)

/* Both are lent. The removed ones have only the time and the keys. */
SqlRows changes_added(Changes *changes);
SqlRows changes_removed(Changes *changes);

/* A guint for each way in which removed rows lack keys: bit i is set if their column i is empty. */
const GArray *changes_empty_keys(const Changes *changes);
