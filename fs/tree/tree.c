/* A node's status and content. Everything in a dataset has the dataset's owner, group and mode. */
#include "fs/tree/tree.h"

#include <fcntl.h>
#include <unistd.h>

#include "fs/tree/data_csv.h"
#include "fs/tree/edit_folder.h"
#include "store/base/blocking.h"

enum {
    TRANSFER_BYTES = 256 * 1024, /* tools such as cp read and write st_blksize at a time */
};

Tree *tree_new(Store *store)
{
    Tree *tree = g_new(Tree, 1);
    *tree = (Tree){store, node_new(NODE_ROOT, NULL, "."), log_sizes_new(store),
                   computed_cache_new(store)};
    tree->root->modified_at = g_get_real_time();
    return tree;
}

void tree_free(Tree *tree)
{
    computed_cache_free(tree->computed);
    log_sizes_free(tree->log_sizes);
    node_unref(tree->root);
    g_free(tree);
}

void status_set_extent(struct stat *status, int64_t size, struct timespec modified)
{
    status->st_nlink = 1; /* for a folder, tells find not to count on its subfolders */
    status->st_size = size;
    status->st_blocks = (size + 511) / 512;
    status->st_blksize = TRANSFER_BYTES;
    status->st_atim = status->st_mtim = status->st_ctim = modified;
}

mode_t mode_for_readers(mode_t mode)
{
    return mode & ~((~mode & 0444) >> 1);
}

/* @mode without the search permission of those who have none of the permissions @needed. */
static mode_t mode_searchable_with(mode_t mode, mode_t needed)
{
    mode_t held = mode & needed;
    return mode & (~0111 | (held & 0444) >> 2 | (held & 0222) >> 1);
}

static mode_t node_mode(const Node *node, mode_t dataset_mode)
{
    mode_t type = node_kind_type(node->kind);
    if (type == S_IFLNK)
        return type | 0777;
    if (node->kind == NODE_DATASET)
        return type | dataset_mode;
    /* It tells of every dataset, also of those that are closed to other users. */
    if (node->kind == NODE_STATUS)
        return type | 0400;
    /* Names and sizes tell of values, as that of where/pay/5200/data.csv does. */
    bool shows_values =
        node->kind == NODE_REJECTED || node->kind == NODE_EDIT || node->kind == NODE_WORKBOOK;
    bool is_for_writers = node->kind == NODE_REPLACE || (node_is_writable(node) && !shows_values);
    if (node->dataset)
        dataset_mode = mode_searchable_with(dataset_mode, is_for_writers ? 0666 : 0444);
    /* Whoever moves a dropped or rejected file owns it, so that takes the right to read it. */
    if (shows_values)
        dataset_mode = mode_for_readers(dataset_mode);
    if (node->kind == NODE_DROP_FOLDER && dataset_mode != mode_for_readers(dataset_mode))
        type |= S_ISVTX;
    mode_t allowed = (S_ISDIR(type) ? 0555 : 0444) | (node_is_writable(node) ? 0222 : 0);
    return type | (dataset_mode & allowed);
}

static struct timespec moment_to_timespec(int64_t moment)
{
    int64_t seconds = floor_divide(moment, G_USEC_PER_SEC);
    return (struct timespec){seconds, (moment - seconds * G_USEC_PER_SEC) * 1000};
}

bool tree_measure(Tree *tree, Node *node, GError **error)
{
    if (node->kind != NODE_COMPUTED && node->kind != NODE_WORKBOOK)
        return true;
    g_autoptr(Content) content = tree_open(tree, node, error);
    node->size = content ? content->size : 0;
    return content != NULL;
}

/* The log as it is now. */
static Content *open_log(Tree *tree, const Node *file, GError **error)
{
    g_autoptr(Dataset) dataset = dataset_load(tree->store, file->dataset, error);
    return dataset ? log_csv_open(tree->log_sizes, dataset->id, dataset->last_log, error) : NULL;
}

bool tree_stat(Tree *tree, const Node *node, struct stat *status, GError **error)
{
    Access access = access_default();
    int64_t modified_at = tree->root->modified_at;
    if (node->dataset) {
        g_autoptr(Dataset) dataset = dataset_load(tree->store, node->dataset, error);
        if (!dataset)
            return false;
        access = dataset->access;
        modified_at = MAX(dataset->created_at, dataset->logged_at);
    }
    g_autoptr(Content) log = node->kind == NODE_LOG ? open_log(tree, node, error) : NULL;
    if (node->kind == NODE_LOG && !log)
        return false;
    *status = (struct stat){
        .st_mode = node_mode(node, access.mode), .st_uid = access.owner, .st_gid = access.group};
    status_set_extent(status, log ? log->size : node->size,
                      moment_to_timespec(node->modified_at ? node->modified_at : modified_at));
    return true;
}

static Content *open_rejected(const Node *file, GError **error)
{
    int fd = open(file->path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0)
        return content_of_file(fd, file->size);
    error_set(error, errno == ENOENT ? ERROR_NOT_FOUND : ERROR_SYSTEM, "cannot open %s: %s",
              file->path, g_strerror(errno));
    return NULL;
}

Content *tree_open(Tree *tree, const Node *file, GError **error)
{
    switch (file->kind) {
    case NODE_DATA:
        about_to_block();
        return data_csv_open(tree->store, file->dataset, file->number, error);
    case NODE_LOG:
        return open_log(tree, file, error);
    case NODE_COMPUTED:
        about_to_block();
        return computed_open(tree->computed, file, error);
    case NODE_WORKBOOK:
        return edit_workbook_open(tree, file, error);
    case NODE_REJECTED_FILE:
        return open_rejected(file, error);
    default:
        return content_of_text(file->text);
    }
}
