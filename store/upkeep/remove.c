#include "store/upkeep/remove.h"

#include "store/base/file.h"
#include "store/db/dataset.h"
#include "store/db/query.h"
#include "store/db/segment.h"
#include "store/db/upkeep.h"

static bool directory_has_files(const char *path)
{
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    return entries && g_dir_read_name(entries);
}

static bool records_remove(Store *store, int64_t dataset, bool only_empty, GError **error)
{
    g_autoptr(Txn) txn = txn_begin(store, error);
    g_autoptr(Dataset) found = txn ? dataset_load(store, dataset, error) : NULL;
    if (!found)
        return false;
    g_autofree char *rejected = store_rejected_directory(store, dataset);
    if (only_empty && (found->head || directory_has_files(rejected)))
        return fail(error, ERROR_NOT_EMPTY, "%s has %s: use seriesfs remove", found->name,
                    found->head ? "versions" : "rejected files");

    if (!dataset_delete(store, dataset, error) ||
        (found->head && !segments_collect_garbage(store, error)) || !txn_commit(txn, error))
        return false;
    /* What cannot be deleted does no harm, since the id is never used again. */
    directory_remove(rejected);
    return true;
}

bool dataset_remove(Store *store, int64_t dataset, bool only_empty, GError **error)
{
    if (!records_remove(store, dataset, only_empty, error))
        return false;
    /* If it fails, new versions use the room. */
    if (!only_empty)
        database_shrink(store, NULL);
    return true;
}
