#include "store/upkeep/remove.h"

#include <unistd.h>

#include "store/base/file.h"
#include "store/db/dataset.h"
#include "store/db/garbage.h"
#include "store/db/query.h"
#include "store/db/upkeep.h"
#include "store/upkeep/erase.h"

static bool directory_has_files(const char *path)
{
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    return entries && g_dir_read_name(entries);
}

int64_t dataset_find_to_remove(Store *store, const char *name, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(Dataset) dataset = dataset_find(store, name, &cause);
    if (dataset)
        return dataset->id;
    g_autoptr(GTree) names = dataset_names(store, NULL);
    for (GTreeNode *at = names ? g_tree_node_first(names) : NULL; at; at = g_tree_node_next(at)) {
        if (!g_str_equal(g_tree_node_value(at), name))
            continue;
        /* A damaged id may be that of a sound dataset. */
        int64_t id = (int64_t)GPOINTER_TO_SIZE(g_tree_node_key(at));
        g_autoptr(Dataset) sound = dataset_load(store, id, NULL);
        if (!sound || g_str_equal(sound->name, name))
            return id;
    }
    error_pass(error, &cause);
    return 0;
}

static bool dataset_check_empty(Store *store, int64_t id, const char *rejected, GError **error)
{
    g_autoptr(Dataset) dataset = dataset_load(store, id, error);
    if (dataset && (dataset->head || directory_has_files(rejected)))
        return fail(error, ERROR_NOT_EMPTY, "%s has %s: use seriesfs remove", dataset->name,
                    dataset->head ? "versions" : "rejected files");
    return dataset;
}

/* A mount keeps the files that it has lately accepted, in case they grow. */
static void spooled_files_remove(Store *store, int64_t dataset)
{
    g_auto(GStrv) paths = store_list_spooled(store, dataset);
    for (char **path = paths; *path; path++)
        unlink(*path);
}

static bool records_remove(Store *store, int64_t dataset, bool only_empty, GError **error)
{
    g_autofree char *rejected = store_rejected_directory(store, dataset);
    g_autoptr(Txn) txn = txn_begin(store, error);
    if (!txn || (only_empty && !dataset_check_empty(store, dataset, rejected, error)) ||
        !dataset_delete(store, dataset, error) || !txn_commit(txn, error))
        return false;
    g_clear_pointer(&txn, txn_end);
    /* What cannot be deleted does no harm, since the id is never used again. */
    directory_remove(rejected);
    return true;
}

bool dataset_remove(Store *store, int64_t dataset, GError **unfinished, GError **error)
{
    g_autoptr(Unreached) states = unreached_find(store, dataset, NULL, NULL);
    if (!records_remove(store, dataset, false, error))
        return false;
    spooled_files_remove(store, dataset);
    store_erase(store, dataset, states, unfinished);
    return true;
}

bool dataset_remove_empty(Store *store, int64_t dataset, GError **error)
{
    return records_remove(store, dataset, true, error);
}
