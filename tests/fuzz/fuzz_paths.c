/* Any path in the tree is a file that can be read, a folder that can be listed, or not found. */
#include "fs/tree/tree.h"
#include "tests/fuzz/support.h"

static Tree *tree_fill(void)
{
    static const char *const FILES[] = {
        "time,site,x,note\n2024-03-01 00:00Z,a,1.5,\n2024-03-01 00:00Z,b,2,hi\n"
        "2024-03-31 01:30Z,a,-7,\n2024-03-31 01:30Z,b,,\"a,b\"\n",
        "time,site,x,note\n2024-03-01 00:00Z,a,1e300,ho\n2025-10-26 00:30Z,c,4,\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(FILES); i++)
        fuzz_import("x.csv", FILES[i], strlen(FILES[i]), "d");
    return tree_new(fuzz_store());
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static Tree *tree;
    if (!tree)
        tree = tree_fill();
    g_autofree char *path = g_strndup((const char *)bytes, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(Node) node = tree_resolve(tree, path ? path : "", &error);
    if (node && node_kind_type(node->kind) == S_IFDIR) {
        g_autoptr(GArray) entries = tree_list(tree, node, &error);
    } else if (node) {
        g_autoptr(Content) content = tree_open(tree, node, &error);
        g_autoptr(GBytes) file = content ? content_read(content, 0, content->size, &error) : NULL;
    }
    g_assert(!error || error_is(error, ERROR_NOT_FOUND));
    return 0;
}
