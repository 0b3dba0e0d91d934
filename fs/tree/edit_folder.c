#include "fs/tree/edit_folder.h"

#include "fs/tree/fixed_names.h"
#include "fs/tree/zip_member.h"
#include "store/base/blocking.h"
#include "store/edit/edit.h"
#include "store/edit/imprint.h"
#include "store/input/xlsx/properties.h"
#include "store/select/selector.h"

static Node *find_selector(const Node *folder, const char *name, const Version *version,
                           GError **error)
{
    g_autofree char *path = g_build_filename(folder->path ?: "", name, NULL);
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    const char *const *rest = (const char *const *)names;
    g_auto(Selection) selection = selection_all();
    g_autoptr(GError) cause = NULL;
    bool finished;
    if (!selection_read_path(&selection, version->schema, &rest, &finished, &cause) || *rest ||
        !selection_is_editable(&selection)) {
        error_set(error, ERROR_NOT_FOUND, "%s",
                  cause ? cause->message
                        : "edit/ has only " WORKBOOK_NAME
                          ", also below range/, where/, except/ and columns/");
        return NULL;
    }
    Node *node = node_new(finished ? NODE_EDIT : NODE_EDIT_SELECTOR, folder, "%s", name);
    node->path = g_steal_pointer(&path);
    return node;
}

static Node *find_workbook(Tree *tree, const Node *folder, const Version *version, GError **error)
{
    const char *selectors = folder->path ?: "";
    g_autofree char *path = g_build_filename(selectors, WORKBOOK_NAME, NULL);
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    g_auto(Imprint) imprint = {0};
    g_autoptr(Computed) computed =
        computed_find(tree->store, version, (const char *const *)names, error);
    if (!computed || !imprint_of_version(tree->store, version->dataset, version->number, selectors,
                                         &imprint, error))
        return NULL;
    imprint_name_copy(&imprint);
    Node *node = node_new(NODE_WORKBOOK, folder, WORKBOOK_NAME "/%s", imprint.copy);
    node->computed = g_steal_pointer(&computed);
    node->text = imprint_print_properties(&imprint);
    return node;
}

Node *edit_folder_find(Tree *tree, const Node *folder, const char *name, GError **error)
{
    g_autoptr(Dataset) dataset = dataset_load(tree->store, folder->dataset, error);
    if (dataset && !dataset->head)
        error_set(error, ERROR_NOT_FOUND, "\"%s\" has no version yet", dataset->name);
    g_autoptr(Version) version = dataset && dataset->head
                                     ? version_load(tree->store, dataset->id, dataset->head, error)
                                     : NULL;
    if (!version)
        return NULL;
    if (folder->kind != NODE_EDIT || !g_str_equal(name, WORKBOOK_NAME))
        return find_selector(folder, name, version, error);
    Node *workbook = find_workbook(tree, folder, version, error);
    /* If its mtime moved, a spreadsheet would warn that Save overwrites what others have done. */
    if (workbook)
        workbook->modified_at = dataset->created_at;
    return workbook;
}

/* Whoever lists a name soon asks for its size, so it is offered as in reports/. */
bool edit_folder_list(Tree *tree, const Node *folder, GArray *entries, GError **error)
{
    g_auto(GStrv) reports = report_names(tree->store, folder->dataset, error);
    if (reports && (folder->path || g_strv_contains((const char *const *)reports, WORKBOOK_NAME)))
        entries_add(entries, WORKBOOK_NAME, S_IFREG);
    return reports != NULL;
}

Content *edit_workbook_open(Tree *tree, const Node *workbook, GError **error)
{
    about_to_block();
    Content *shared = computed_open(tree->computed, workbook, error);
    return shared ? zip_replace_member(shared, PROPERTIES_PART, workbook->text, error) : NULL;
}
