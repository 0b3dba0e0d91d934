/* seriesfs cat: prints a file of the tree, without a mount. */
#include <unistd.h>

#include "fs/cli/command.h"
#include "fs/tree/tree.h"

static bool cat_run(char **arguments, GError **error)
{
    g_autoptr(Store) store = target_inspect_store(arguments[0], error);
    g_autoptr(Tree) tree = store ? tree_new(store) : NULL;
    g_autoptr(Node) node = tree ? target_find_node(tree, arguments[1], error) : NULL;
    if (!node)
        return false;
    if (node_kind_type(node->kind) == S_IFDIR)
        return fail(error, ERROR_REFUSED, "%s is a folder; name a file, such as %s", arguments[1],
                    node->number ? "data.csv in it" : "DATASET/latest/data.csv");
    if (node->kind == NODE_COMPUTED && !isatty(STDOUT_FILENO))
        return computed_write(node->computed, STDOUT_FILENO, error);
    g_autoptr(Content) content = tree_open(tree, node, error);
    return content && terminal_write(content, error);
}

const Command CAT_COMMAND = {
    .name = "cat",
    .usage = "STORE PATH",
    .summary = "Print a file of the tree, without a mount.",
    .details = "PATH is as it would be below the mount point. A bad one is explained.",
    .example =
        "  seriesfs cat ~/store demand/latest/data.csv\n"
        "  seriesfs cat ~/store demand/versions/2/range/2024-03/data.parquet > march.parquet",
    .min_arguments = 2,
    .max_arguments = 2,
    .run = cat_run,
};
