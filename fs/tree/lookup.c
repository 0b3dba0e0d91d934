/* From a folder and a name to a node, and from a path. */
#include <inttypes.h>

#include "fs/tree/computed_path.h"
#include "fs/tree/edit_folder.h"
#include "fs/tree/fixed_names.h"
#include "fs/tree/info_json.h"
#include "fs/tree/status.h"
#include "fs/tree/tree.h"
#include "store/base/blocking.h"
#include "store/change/apply_units.h"
#include "store/db/tag.h"
#include "store/select/selector.h"
#include "store/table/settings_ini.h"

static Node *no_entry(const char *name, GError **error)
{
    error_set(error, ERROR_NOT_FOUND, "there is no \"%s\" in that folder", name);
    return NULL;
}

static Node *version_link(const Node *folder, const char *name, int64_t number)
{
    return number ? node_new_link(folder, name, "../versions/%" PRId64, number) : NULL;
}

Node *tree_version_node(Tree *tree, NodeKind kind, int64_t dataset, int64_t number, GError **error)
{
    g_autoptr(Version) version = version_load(tree->store, dataset, number, error);
    if (!version)
        return NULL;
    g_autoptr(Node) node =
        node_new(kind, tree->root, "%" PRId64 "/%" PRId64 "/%d", dataset, number, (int)kind);
    node->dataset = dataset;
    node->number = number;
    node->modified_at = version->modified_at;
    if (kind == NODE_DATA)
        node->size = version_csv_bytes(version);
    if (kind == NODE_INFO) {
        char *text = info_json_print(tree->store, version, error);
        if (!text)
            return NULL;
        node_set_text(node, text);
    }
    return g_steal_pointer(&node);
}

/* dataset.ini, log.csv or latest: the entries that follow the dataset as it changes. */
static Node *find_changing(Tree *tree, const Node *folder, const FixedName *fixed, GError **error)
{
    g_autoptr(Dataset) dataset = dataset_load(tree->store, folder->dataset, error);
    if (!dataset)
        return NULL;
    if (fixed->kind == NODE_SETTINGS) {
        g_autoptr(Settings) shown = settings_with_units(tree->store, dataset, error);
        if (!shown)
            return NULL;
        /* A file's units change the text, but not the revision. */
        char *text = settings_print(shown, true);
        Node *node = node_new(NODE_SETTINGS, folder, "ini/%" PRId64 "/%u",
                              dataset->settings_revision, g_str_hash(text));
        node->modified_at = dataset->settings_at;
        return node_set_text(node, text);
    }
    if (fixed->kind == NODE_LOG)
        return node_new(NODE_LOG, folder, "log");
    if (dataset->head)
        return node_new_link(folder, fixed->name, "versions/%" PRId64, dataset->head);
    error_set(error, ERROR_NOT_FOUND, "\"%s\" has no version yet", dataset->name);
    return NULL;
}

static Node *find_fixed(Tree *tree, const Node *folder, const FixedName *fixed, GError **error)
{
    if (fixed->folder == NODE_VERSION)
        return tree_version_node(tree, fixed->kind, folder->dataset, folder->number, error);
    if (fixed->folder == NODE_DATASET && node_kind_type(fixed->kind) != S_IFDIR)
        return find_changing(tree, folder, fixed, error);

    Node *node = node_new(fixed->kind, folder, "%s", fixed->name);
    node->mode = fixed->mode;
    return fixed->kind == NODE_README ? node_set_text(node, g_strdup(README_TEXT)) : node;
}

static Node *find_status(Tree *tree, GError **error)
{
    about_to_block();
    g_autoptr(GPtrArray) statuses = status_list(tree->store, error);
    if (!statuses)
        return NULL;
    char *text = status_print_csv(statuses);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    Node *node = node_set_text(node_new(NODE_STATUS, tree->root, "status/%s", hash), text);
    for (size_t i = 0; i < statuses->len; i++)
        node->modified_at = MAX(node->modified_at, ((Status *)statuses->pdata[i])->changed_at);
    return node;
}

/* An earlier release let a dataset be named status.csv, which then stays in place of that file. */
static Node *find_in_root(Tree *tree, const char *name, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(Dataset) dataset = dataset_find(tree->store, name, &cause);
    if (error_is(cause, ERROR_NOT_FOUND) && g_str_equal(name, STATUS_NAME))
        return find_status(tree, error);
    if (!error_pass(error, &cause))
        return NULL;
    Node *node = node_new(NODE_DATASET, tree->root, "%" PRId64, dataset->id);
    node->dataset = dataset->id;
    return node;
}

static Node *find_version(Tree *tree, const Node *folder, const char *name, GError **error)
{
    gint64 number = 0;
    if (name[0] < '1' || !g_ascii_string_to_signed(name, 10, 1, INT64_MAX, &number, NULL))
        return no_entry(name, error);
    return tree_version_node(tree, NODE_VERSION, folder->dataset, number, error);
}

static Node *find_computed(Tree *tree, const Node *folder, const char *name, GError **error)
{
    g_autoptr(Version) version = version_load(tree->store, folder->dataset, folder->number, error);
    g_autofree char *path = g_build_filename(folder->path ? folder->path : "", name, NULL);
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    Computed *computed =
        version ? computed_find(tree->store, version, (const char *const *)names, error) : NULL;
    if (!computed)
        return NULL;

    Node *node = computed_is_folder(computed)
                     ? node_new(NODE_SELECTION, folder, "%s", name)
                     : node_new(NODE_COMPUTED, folder, "%s//%s", name, computed_identity(computed));
    node->number = folder->number;
    node->modified_at = folder->modified_at;
    node->path = g_steal_pointer(&path);
    node->computed = computed;
    return node;
}

/* A name that is misspelled names nothing. */
static Node *not_found(const GError *cause, GError **error)
{
    error_set(error, ERROR_NOT_FOUND, "%s", cause->message);
    return NULL;
}

static Node *find_moment(Tree *tree, const Node *folder, const char *name, GError **error)
{
    g_autoptr(GError) cause = NULL;
    int64_t moment = 0;
    if (!moment_parse(name, &moment, &cause))
        return not_found(cause, error);
    return version_link(folder, name, version_at(tree->store, folder->dataset, moment, error));
}

static Node *find_report(Tree *tree, const Node *folder, const char *name, GError **error)
{
    g_auto(GStrv) names = report_names(tree->store, folder->dataset, error);
    if (!names)
        return NULL;
    return g_strv_contains((const char *const *)names, name)
               ? node_new_link(folder, name, "../latest/%s", name)
               : no_entry(name, error);
}

static Node *find_interval(const Node *folder, const char *name, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (!interval_check_syntax(name, &cause))
        return not_found(cause, error);
    Node *node = node_new(NODE_DROP_FOLDER, folder, "%s", name);
    node->mode = MODE_REPLACE;
    node->interval = g_strdup(name);
    return node;
}

/* The dataset may have no columns yet, so whether the names fit it shows only when a file comes. */
static Node *find_scope(const Node *folder, const char *name, GError **error)
{
    bool starts = g_str_equal(name, SELECTOR_NAMES[SELECTOR_WHERE]) ||
                  g_str_equal(name, SELECTOR_NAMES[SELECTOR_COLUMNS]);
    if (folder->kind == NODE_DROP_FOLDER && (!starts || folder->mode != MODE_UPDATE))
        return no_entry(name, error);
    g_autofree char *path = g_build_filename(folder->path ?: "", name, NULL);
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    const char *const *rest = (const char *const *)names;
    g_auto(Selection) scope = selection_all();
    g_autoptr(GError) cause = NULL;
    bool finished;
    if (!selection_read_path(&scope, NULL, &rest, &finished, &cause))
        return not_found(cause, error);
    if (scope.conditions->len > LIMIT_KEY_COLUMNS)
        return no_entry(name, error);

    Node *node = node_new(finished ? NODE_DROP_FOLDER : NODE_SCOPE, folder, "%s", name);
    node->path = g_steal_pointer(&path);
    node_set_scope(node, &scope);
    return node;
}

static Node *find_rejected(Tree *tree, const Node *folder, const char *name, GError **error)
{
    g_autofree char *directory = store_rejected_directory(tree->store, folder->dataset);
    g_autofree char *path = g_build_filename(directory, name, NULL);
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return no_entry(name, error);

    Node *node =
        node_new(NODE_REJECTED_FILE, folder, "%s/%ju/%jd.%ld", name, (uintmax_t)status.st_ino,
                 (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    node->size = status.st_size;
    node->modified_at = status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000;
    node->path = g_steal_pointer(&path);
    return node;
}

static const FixedName *fixed_name_find(const Node *folder, const char *name)
{
    for (const FixedName *fixed = FIXED_NAMES; fixed->name; fixed++)
        if (fixed_name_is_in(fixed, folder) && g_str_equal(fixed->name, name))
            return fixed;
    return NULL;
}

bool tree_is_dataset_entry(const char *name)
{
    return fixed_name_find(&(Node){.kind = NODE_DATASET}, name) != NULL;
}

/* A dataset's own folder has only fixed names. */
static Node *no_entry_in_dataset(const char *name, GError **error)
{
    g_auto(GStrv) files = computed_file_names();
    if (!g_strv_contains(SELECTOR_NAMES, name) &&
        !g_strv_contains((const char *const *)files, name))
        return no_entry(name, error);
    error_set(error, ERROR_NOT_FOUND,
              "\"%s\" belongs to a version: put latest/ or versions/N/ before it", name);
    return NULL;
}

Node *tree_lookup(Tree *tree, const Node *folder, const char *name, GError **error)
{
    const FixedName *fixed = fixed_name_find(folder, name);
    if (fixed)
        return find_fixed(tree, folder, fixed, error);

    switch (folder->kind) {
    case NODE_ROOT:
        return find_in_root(tree, name, error);
    case NODE_DATASET:
        return no_entry_in_dataset(name, error);
    case NODE_VERSIONS:
        return find_version(tree, folder, name, error);
    case NODE_VERSION:
    case NODE_SELECTION:
        return find_computed(tree, folder, name, error);
    case NODE_TAGS:
        return version_link(folder, name, tag_find(tree->store, folder->dataset, name, error));
    case NODE_AT:
        return find_moment(tree, folder, name, error);
    case NODE_REPORTS:
        return find_report(tree, folder, name, error);
    case NODE_DROP_FOLDER:
    case NODE_SCOPE:
        return find_scope(folder, name, error);
    case NODE_EDIT:
    case NODE_EDIT_SELECTOR:
        return edit_folder_find(tree, folder, name, error);
    case NODE_REPLACE:
        return find_interval(folder, name, error);
    case NODE_REJECTED:
        return find_rejected(tree, folder, name, error);
    default:
        return no_entry(name, error);
    }
}

/* @way holds the nodes from the root down to where the walk is. Links lead to no cycle. */
static bool walk(Tree *tree, GPtrArray *way, const char *path, GError **error)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    for (char **name = names; *name; name++) {
        if (!**name || g_str_equal(*name, "."))
            continue;
        if (g_str_equal(*name, "..")) {
            g_ptr_array_set_size(way, MAX((int)way->len - 1, 1));
            continue;
        }
        g_autoptr(Node) node = tree_lookup(tree, way->pdata[way->len - 1], *name, error);
        if (!node)
            return false;
        if (node->kind != NODE_LINK)
            g_ptr_array_add(way, g_steal_pointer(&node));
        else if (!walk(tree, way, node->text, error))
            return false;
    }
    return true;
}

Node *tree_resolve(Tree *tree, const char *path, GError **error)
{
    g_autoptr(GPtrArray) way = g_ptr_array_new_with_free_func((GDestroyNotify)node_unref);
    g_ptr_array_add(way, node_ref(tree->root));
    if (walk(tree, way, path, error))
        return node_ref(way->pdata[way->len - 1]);
    g_prefix_error(error, "%s: ", path);
    return NULL;
}
