/* Finds the store, dataset, version and mode that a command names. */
#include "fs/cli/command.h"

#include <unistd.h>

#include "fs/cli/suggest.h"
#include "fs/mount/lock.h"
#include "store/db/version.h"

Store *command_open_store(const char *path, bool create, GError **error)
{
    g_autofree char *directory = mount_settle_store(path);
    return store_open(directory, create, error);
}

Dataset *command_find_dataset(Store *store, const char *name, GError **error)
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

char *command_bare_name(Store *store, const char *name)
{
    /* A dataset's own name may hold an @. */
    const char *at = strrchr(name, '@');
    g_autoptr(Dataset) whole = at ? dataset_find(store, name, NULL) : NULL;
    return at && !whole ? g_strndup(name, (size_t)(at - name)) : g_strdup(name);
}

Dataset *command_find_version(Store *store, const char *name, int64_t *version, GError **error)
{
    g_autofree char *bare = command_bare_name(store, name);
    const char *wanted = name[strlen(bare)] ? name + strlen(bare) + 1 : NULL;
    g_autoptr(Dataset) dataset = command_find_dataset(store, bare, error);
    if (!dataset)
        return NULL;

    *version = wanted ? version_resolve(store, dataset->id, wanted, error) : dataset->head;
    if (*version)
        return g_steal_pointer(&dataset);
    if (!wanted)
        error_set(error, ERROR_NOT_FOUND, "\"%s\" has no version yet", dataset->name);
    return NULL;
}

Node *command_find_node(Tree *tree, const char *path, GError **error)
{
    g_autoptr(GError) cause = NULL;
    Node *node = tree_resolve(tree, path, &cause);
    if (node)
        return node;
    g_autofree char *name = g_strndup(path, strcspn(path, "/"));
    g_autoptr(Node) top = tree_resolve(tree, name, NULL);
    g_autoptr(Dataset) dataset = top ? NULL : command_find_dataset(tree->store, name, error);
    if (top || dataset)
        error_pass(error, &cause);
    return NULL;
}

bool command_parse_mode(const char *name, Mode *mode, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (mode_parse(name, mode, &cause))
        return true;

    const char *names[MODE_DELETE + 2] = {NULL};
    for (Mode each = MODE_UPDATE; each <= MODE_DELETE; each++)
        names[each] = mode_name(each);
    g_autofree char *ending = suggest_ending(name, names, "");
    return fail(error, ERROR_USAGE, "%s%s", cause->message, ending);
}

bool command_check_change(Mode mode, const char *interval, char *const *overrides, GError **error)
{
    if (interval && mode != MODE_REPLACE && mode != MODE_DELETE)
        return fail(error, ERROR_USAGE, "--interval needs --mode replace or --mode delete");
    for (; overrides && *overrides; overrides++)
        if (!strchr(*overrides, '='))
            return fail(error, ERROR_USAGE, "--set takes KEY=VALUE, not \"%s\"", *overrides);
    return true;
}

void input_file_close(InputFile *file)
{
    if (file->fd >= 0)
        close(file->fd);
}
