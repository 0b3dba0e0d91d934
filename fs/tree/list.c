/* What a folder shows. Selectors, computed files, moments and intervals are only found by name. */
#include <inttypes.h>

#include "fs/tree/edit_folder.h"
#include "fs/tree/fixed_names.h"
#include "fs/tree/status.h"
#include "fs/tree/tree.h"
#include "store/base/blocking.h"
#include "store/db/tag.h"

void entries_add(GArray *entries, const char *name, mode_t type)
{
    Entry entry = {g_strdup(name), type};
    g_array_append_val(entries, entry);
}

static void entry_clear(void *entry)
{
    g_free(((Entry *)entry)->name);
}

static int entry_compare(const void *a, const void *b)
{
    return strcmp(((const Entry *)a)->name, ((const Entry *)b)->name);
}

static bool list_fixed(Tree *tree, const Node *folder, GArray *entries, GError **error)
{
    bool has_latest = false;
    if (folder->kind == NODE_DATASET) {
        g_autoptr(Dataset) dataset = dataset_load(tree->store, folder->dataset, error);
        if (!dataset)
            return false;
        has_latest = dataset->head != 0;
    }
    for (const FixedName *fixed = FIXED_NAMES; fixed->name; fixed++)
        if (fixed_name_is_in(fixed, folder) && (fixed->kind != NODE_LINK || has_latest))
            entries_add(entries, fixed->name, node_kind_type(fixed->kind));
    return true;
}

static bool list_datasets(Tree *tree, GArray *entries, GError **error)
{
    g_auto(GStrv) names = dataset_list(tree->store, error);
    if (names && !g_strv_contains((const char *const *)names, STATUS_NAME))
        entries_add(entries, STATUS_NAME, S_IFREG);
    for (GStrv name = names; name && *name; name++)
        entries_add(entries, *name, S_IFDIR);
    return names != NULL;
}

static bool list_versions(Tree *tree, int64_t dataset, GArray *entries, GError **error)
{
    g_autoptr(GArray) numbers = version_list(tree->store, dataset, error);
    for (guint i = 0; numbers && i < numbers->len; i++) {
        g_autofree char *name = g_strdup_printf("%" PRId64, g_array_index(numbers, int64_t, i));
        entries_add(entries, name, S_IFDIR);
    }
    return numbers != NULL;
}

static bool list_tags(Tree *tree, int64_t dataset, GArray *entries, GError **error)
{
    g_autoptr(GPtrArray) tags = tag_list(tree->store, dataset, error);
    for (guint i = 0; tags && i < tags->len; i++)
        entries_add(entries, ((const Tag *)tags->pdata[i])->name, S_IFLNK);
    return tags != NULL;
}

static bool list_reports(Tree *tree, int64_t dataset, GArray *entries, GError **error)
{
    g_auto(GStrv) names = report_names(tree->store, dataset, error);
    for (size_t i = 0; names && names[i]; i++)
        entries_add(entries, names[i], S_IFLNK);
    return names != NULL;
}

static bool list_rejected(Tree *tree, int64_t dataset, GArray *entries, GError **error)
{
    g_autofree char *path = store_rejected_directory(tree->store, dataset);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDir) directory = g_dir_open(path, 0, &cause);
    if (!directory)
        return g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_NOENT) ||
               error_pass(error, &cause);
    for (const char *name; (name = g_dir_read_name(directory));)
        entries_add(entries, name, S_IFREG);
    g_array_sort(entries, entry_compare);
    return true;
}

static bool list_stored(Tree *tree, const Node *folder, GArray *entries, GError **error)
{
    switch (folder->kind) {
    case NODE_ROOT:
        return list_datasets(tree, entries, error);
    case NODE_VERSIONS:
        return list_versions(tree, folder->dataset, entries, error);
    case NODE_TAGS:
        return list_tags(tree, folder->dataset, entries, error);
    case NODE_REPORTS:
        return list_reports(tree, folder->dataset, entries, error);
    case NODE_EDIT:
        return edit_folder_list(tree, folder, entries, error);
    case NODE_REJECTED:
        return list_rejected(tree, folder->dataset, entries, error);
    default:
        return true;
    }
}

GArray *tree_list(Tree *tree, const Node *folder, GError **error)
{
    if (folder->kind != NODE_VERSION)
        about_to_block();
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(Entry));
    g_array_set_clear_func(entries, entry_clear);
    if (!list_fixed(tree, folder, entries, error) || !list_stored(tree, folder, entries, error))
        return NULL;
    return g_steal_pointer(&entries);
}
