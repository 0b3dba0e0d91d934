#include "fs/job/target.h"

#include "fs/job/mount_lock.h"
#include "store/base/file.h"
#include "store/base/suggest.h"
#include "store/db/version.h"

Store *target_open_store(const char *path, bool create, GError **error)
{
    g_autofree char *directory = mount_settle_store(path);
    return store_open(directory, create, error);
}

Store *target_inspect_store(const char *path, GError **error)
{
    g_autofree char *directory = mount_settle_store(path);
    return store_inspect(directory, error);
}

Store *target_open_to_change(const char *path, bool dry_run, GError **error)
{
    return dry_run ? target_inspect_store(path, error) : target_open_store(path, false, error);
}

StandIn *stand_in_open(GError **error)
{
    g_autofree char *directory = g_dir_make_tmp("seriesfs-XXXXXX", error);
    Store *store = directory ? store_open(directory, true, error) : NULL;
    if (directory && !store)
        directory_remove(directory);
    return store;
}

void stand_in_close(StandIn *store)
{
    g_autofree char *directory = g_strdup(store_directory(store));
    store_close(store);
    directory_remove(directory);
}

bool stand_in_if_missing(bool may_create, GError **cause, StandIn **stand_in, GError **error)
{
    if (!may_create || !error_is(*cause, ERROR_NOT_FOUND))
        return error_pass(error, cause);
    return (*stand_in = stand_in_open(error)) != NULL;
}

Dataset *target_find_dataset(Store *store, const char *name, GError **error)
{
    g_autoptr(GError) cause = NULL;
    Dataset *dataset = dataset_find(store, name, &cause);
    if (!error_is(cause, ERROR_NOT_FOUND)) {
        error_pass(error, &cause);
        return dataset;
    }

    g_auto(GStrv) names = dataset_list(store, error);
    if (!names)
        return NULL;
    g_autofree char *ending =
        suggest_ending(name, (const char *const *)names, "; seriesfs ls STORE lists them");
    error_set(error, ERROR_NOT_FOUND, "there is no dataset \"%s\"%s", name, ending);
    return NULL;
}

char *target_bare_name(Store *store, const char *name)
{
    /* A dataset's own name may hold an @. */
    const char *at = strrchr(name, '@');
    g_autoptr(Dataset) whole = at ? dataset_find(store, name, NULL) : NULL;
    return at && !whole ? g_strndup(name, (size_t)(at - name)) : g_strdup(name);
}

Dataset *target_find_version(Store *store, const char *name, int64_t *version, GError **error)
{
    g_autofree char *bare = target_bare_name(store, name);
    const char *wanted = name[strlen(bare)] ? name + strlen(bare) + 1 : NULL;
    g_autoptr(Dataset) dataset = target_find_dataset(store, bare, error);
    if (!dataset)
        return NULL;

    *version = dataset->head;
    if (wanted && !version_resolve_or_date(store, dataset->id, wanted, false, version, error))
        return NULL;
    if (*version)
        return g_steal_pointer(&dataset);
    error_set(error, ERROR_NOT_FOUND, "\"%s\" has no version yet", dataset->name);
    return NULL;
}

Node *target_find_node(Tree *tree, const char *path, GError **error)
{
    g_autoptr(GError) cause = NULL;
    Node *node = tree_resolve(tree, path, &cause);
    if (node)
        return node;
    g_autofree char *name = g_strndup(path, strcspn(path, "/"));
    g_autoptr(Node) top = tree_resolve(tree, name, NULL);
    g_autoptr(Dataset) dataset = top ? NULL : target_find_dataset(tree->store, name, error);
    if (top || dataset)
        error_pass(error, &cause);
    return NULL;
}
