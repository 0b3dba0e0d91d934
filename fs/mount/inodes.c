/* An inode number is a tag in its top bits, and below it a count, or a dataset and a version. */
#include "fs/mount/inodes.h"

#include <xxhash.h>

enum {
    TAG_SHIFT = 60,
    DATASET_SHIFT = 36,
};

typedef enum {
    TAG_TABLE,
    TAG_DROP,
    TAG_VERSION,
    TAG_DATA,
    TAG_INFO,
} InodeTag;

static const NodeKind TAGGED_KINDS[] = {
    [TAG_VERSION] = NODE_VERSION, [TAG_DATA] = NODE_DATA, [TAG_INFO] = NODE_INFO};

typedef struct {
    fuse_ino_t number;
    uint64_t lookups;
    Node *node;
} Inode;

struct Inodes {
    Tree *tree;
    pthread_mutex_t lock; /* guards the rest */
    GHashTable *by_number, *by_key;
    fuse_ino_t last;
};

static uint64_t low_bits(uint64_t value, int count)
{
    return value & ((UINT64_C(1) << count) - 1);
}

/* 0 if the node needs a place in the table. */
static fuse_ino_t tagged_number(const Node *node)
{
    if (node->dataset >> (TAG_SHIFT - DATASET_SHIFT) || node->number >> DATASET_SHIFT)
        return 0;
    for (uint64_t tag = TAG_VERSION; tag <= TAG_INFO; tag++)
        if (TAGGED_KINDS[tag] == node->kind)
            return tag << TAG_SHIFT | (uint64_t)node->dataset << DATASET_SHIFT |
                   (uint64_t)node->number;
    return 0;
}

static void inode_free(void *inode)
{
    node_unref(((Inode *)inode)->node);
    g_free(inode);
}

Inodes *inodes_new(Tree *tree)
{
    Inodes *inodes = g_new(Inodes, 1);
    *inodes = (Inodes){
        .tree = tree,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .by_number = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, inode_free),
        .by_key = g_hash_table_new(g_str_hash, g_str_equal),
        .last = FUSE_ROOT_ID - 1,
    };
    inodes_remember(inodes, tree->root);
    return inodes;
}

void inodes_free(Inodes *inodes)
{
    g_hash_table_destroy(inodes->by_key);
    g_hash_table_destroy(inodes->by_number);
    g_free(inodes);
}

fuse_ino_t inodes_remember(Inodes *inodes, const Node *node)
{
    fuse_ino_t number = tagged_number(node);
    if (number)
        return number;
    pthread_mutex_lock(&inodes->lock);
    Inode *inode = g_hash_table_lookup(inodes->by_key, node->key);
    if (!inode) {
        inode = g_new(Inode, 1);
        *inode = (Inode){.number = ++inodes->last, .node = node_ref(node)};
        g_hash_table_insert(inodes->by_number, &inode->number, inode);
        /*
         * The log grows. The kernel pads its last page with zeros, which a reader would see while
         * another's stat() raises the size. So no two lookups of it share an inode.
         */
        if (node->kind != NODE_LOG)
            g_hash_table_insert(inodes->by_key, node->key, inode);
    }
    inode->lookups++;
    number = inode->number;
    pthread_mutex_unlock(&inodes->lock);
    return number;
}

void inodes_forget(Inodes *inodes, fuse_ino_t number, uint64_t lookups)
{
    pthread_mutex_lock(&inodes->lock);
    Inode *inode = g_hash_table_lookup(inodes->by_number, &number);
    if (inode && (inode->lookups -= lookups) == 0) {
        g_hash_table_remove(inodes->by_key, inode->node->key);
        g_hash_table_remove(inodes->by_number, &number);
    }
    pthread_mutex_unlock(&inodes->lock);
}

Node *inodes_find(Inodes *inodes, fuse_ino_t number, GError **error)
{
    uint64_t tag = number >> TAG_SHIFT;
    if (tag >= TAG_VERSION)
        return tree_version_node(inodes->tree, TAGGED_KINDS[tag],
                                 (int64_t)(low_bits(number, TAG_SHIFT) >> DATASET_SHIFT),
                                 (int64_t)low_bits(number, DATASET_SHIFT), error);
    pthread_mutex_lock(&inodes->lock);
    const Inode *inode = g_hash_table_lookup(inodes->by_number, &number);
    Node *node = inode ? node_ref(inode->node) : NULL;
    pthread_mutex_unlock(&inodes->lock);
    if (!node)
        error_set(error, ERROR_NOT_FOUND, "the file has gone");
    return node;
}

ino_t node_serial(const Node *node)
{
    fuse_ino_t number = low_bits(node->serial, TAG_SHIFT) ?: tagged_number(node);
    return number ? number : low_bits(XXH3_64bits(node->key, strlen(node->key)), TAG_SHIFT);
}

fuse_ino_t inode_of_drop(const Drop *drop)
{
    return (uint64_t)TAG_DROP << TAG_SHIFT | drop_id(drop);
}

uint64_t inode_drop_id(fuse_ino_t inode)
{
    return inode >> TAG_SHIFT == TAG_DROP ? low_bits(inode, TAG_SHIFT) : 0;
}
