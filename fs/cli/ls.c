/* seriesfs ls: lists a folder of the tree, without a mount. */
#include "fs/cli/command.h"
#include "fs/tree/tree.h"

static bool ls_run(char **arguments, GError **error)
{
    const char *path = arguments[1] ? arguments[1] : "";
    g_autoptr(Store) store = target_inspect_store(arguments[0], error);
    g_autoptr(Tree) tree = store ? tree_new(store) : NULL;
    g_autoptr(Node) node = tree ? target_find_node(tree, path, error) : NULL;
    if (!node)
        return false;
    if (node_kind_type(node->kind) != S_IFDIR) {
        terminal_print_name(path);
        return true;
    }
    g_autoptr(GArray) entries = tree_list(tree, node, error);
    for (guint i = 0; entries && i < entries->len; i++)
        terminal_print_name(g_array_index(entries, Entry, i).name);
    return entries != NULL;
}

const Command LS_COMMAND = {
    .name = "ls",
    .usage = "STORE [PATH]",
    .summary = "List the datasets, or a folder of one, without a mount.",
    .example = "  seriesfs ls ~/store\n"
               "  seriesfs ls ~/store demand/versions",
    .min_arguments = 1,
    .max_arguments = 2,
    .run = ls_run,
};
