/*
 * A store as folders and files, for the mount and for `ls` and `cat`. It only reads, it remembers
 * nothing that another process could change, and any thread may use it.
 */
#pragma once

#include <sys/stat.h>

#include "fs/tree/computed_cache.h"
#include "fs/tree/content.h"
#include "fs/tree/log_csv.h"
#include "fs/tree/node.h"

typedef struct {
    Store *store;
    Node *root;
    LogSizes *log_sizes;
    ComputedCache *computed;
} Tree;

typedef struct {
    char *name;
    mode_t type;
} Entry;

Tree *tree_new(Store *store);
void tree_free(Tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tree, tree_free)

/* Finding nodes: lookup.c. A name that is not there fails as not found, with the reason. */

Node *tree_lookup(Tree *tree, const Node *folder, const char *name, GError **error);

/* Walks @path from the root, following every link. */
Node *tree_resolve(Tree *tree, const char *path, GError **error);

/* A version's folder, data.csv or info.json, without the way there. */
Node *tree_version_node(Tree *tree, NodeKind kind, int64_t dataset, int64_t number, GError **error);

/* Whether @name is one that every dataset folder has, or will have. */
bool tree_is_dataset_entry(const char *name);

/* Listing: list.c */

/* Every Entry of @folder, in order. Decodes no data. */
GArray *tree_list(Tree *tree, const Node *folder, GError **error);
void entries_add(GArray *entries, const char *name, mode_t type);

/* Reading: tree.c */

/*
 * Gives a computed file that is not yet shared its size, and for that makes it unless it is cached.
 * Its status then no longer depends on the cache or on its version. Any other node has its size.
 */
bool tree_measure(Tree *tree, Node *node, GError **error);

/* Leaves out st_ino. */
bool tree_stat(Tree *tree, const Node *node, struct stat *status, GError **error);

Content *tree_open(Tree *tree, const Node *file, GError **error);

/* @mode without the write permission of those who may not read. */
mode_t mode_for_readers(mode_t mode);

/* Sets all of a status's times, and its size in bytes and in blocks. */
void status_set_extent(struct stat *status, int64_t size, struct timespec modified);
