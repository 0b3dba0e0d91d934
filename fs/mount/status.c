/* Reading and setting the status of files, and that of the disk. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "fs/mount/process.h"
#include "fs/mount/server.h"
#include "store/base/blocking.h"

enum {
    SET_ACCESS = FUSE_SET_ATTR_MODE | FUSE_SET_ATTR_UID | FUSE_SET_ATTR_GID
};

/* The dropped file that a request is about, or NULL. An edit of dataset.ini has only its handle. */
static Drop *drop_in_question(Server *server, fuse_ino_t inode, const struct fuse_file_info *info)
{
    DropHandle *handle = file_drop_handle(info);
    return handle ? drop_ref(drop_of(handle)) : drops_find_id(server->drops, inode_drop_id(inode));
}

void handle_getattr(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *info)
{
    g_autoptr(Drop) drop = drop_in_question(server_of(request), inode, info);
    reply_status(request, inode, drop);
}

static bool set_size(fuse_req_t request, fuse_ino_t inode, const struct fuse_file_info *info,
                     int64_t size, GError **error)
{
    if (file_drop_handle(info))
        return drop_truncate(file_drop_handle(info), size, error);
    DropHandle *handle = inode_open_drop(request, inode, O_WRONLY, error);
    if (!handle)
        return false;
    bool done = drop_truncate(handle, size, error) && drop_flush(handle, FLUSH_OPENER, error);
    drop_release(handle);
    return done;
}

static bool set_access(Store *store, int64_t id, const struct stat *wanted, int fields,
                       GError **error)
{
    about_to_block();
    g_autoptr(Dataset) dataset = dataset_load(store, id, error);
    if (!dataset)
        return false;
    Access access = {
        .owner = fields & FUSE_SET_ATTR_UID ? wanted->st_uid : dataset->access.owner,
        .group = fields & FUSE_SET_ATTR_GID ? wanted->st_gid : dataset->access.group,
        .mode = fields & FUSE_SET_ATTR_MODE ? wanted->st_mode & ALLPERMS : dataset->access.mode,
    };
    return dataset_set_access(store, id, access, error);
}

/*
 * `cp -a feed/. updates/` gives the folder the times and then the mode of feed/, and must not fail
 * for that. Nor must rsync, which leaves out the times with -O.
 */
static bool is_copying(fuse_req_t request, fuse_ino_t inode)
{
    pid_t thread = fuse_req_ctx(request)->pid;
    return recent_take(&server_of(request)->times_set, thread, inode) ||
           process_is_named(thread, "rsync");
}

/* Whoever gives a mode that is not kept must not believe that it guards anything. */
static bool check_mode(fuse_req_t request, fuse_ino_t inode, const Node *node, mode_t mode,
                       GError **error)
{
    if (node->kind == NODE_SETTINGS || node->kind == NODE_WORKBOOK || is_copying(request, inode))
        return true;
    struct stat status;
    if (!node_status(server_of(request), node, &status, error))
        return false;
    return (status.st_mode & ACCESSPERMS) == (mode & ACCESSPERMS) ||
           fail(error, ERROR_DENIED, "only a dataset's own folder has a mode that can be set");
}

/* Only a dataset's folder keeps what is set. */
static bool set_node(fuse_req_t request, fuse_ino_t inode, const struct stat *wanted, int fields,
                     GError **error)
{
    Server *server = server_of(request);
    g_autoptr(Node) node = inodes_find(server->inodes, inode, error);
    if (!node)
        return false;
    if (node->kind == NODE_DATASET && (fields & SET_ACCESS))
        return set_access(server->store, node->dataset, wanted, fields, error);
    if (node->number && (fields & FUSE_SET_ATTR_MTIME))
        return fail(error, ERROR_DENIED, "a version never changes");
    if (fields & FUSE_SET_ATTR_MTIME)
        recent_add(&server->times_set, fuse_req_ctx(request)->pid, inode);
    return !(fields & FUSE_SET_ATTR_MODE) ||
           check_mode(request, inode, node, wanted->st_mode, error);
}

void handle_setattr(fuse_req_t request, fuse_ino_t inode, struct stat *wanted, int fields,
                    struct fuse_file_info *info)
{
    Server *server = server_of(request);
    g_autoptr(GError) error = NULL;
    g_autoptr(Drop) drop = drop_in_question(server, inode, info);
    if (fields & FUSE_SET_ATTR_SIZE)
        set_size(request, inode, info, wanted->st_size, &error);
    else if (!drop)
        set_node(request, inode, wanted, fields, &error);
    else if (fields & FUSE_SET_ATTR_MTIME)
        drop_set_mtime(drop, fields & FUSE_SET_ATTR_MTIME_NOW ? NULL : &wanted->st_mtim);

    if (error)
        reply_result(request, error);
    else
        reply_status(request, inode, drop);
}

/* Asked only in a private mount, where the kernel leaves permissions to the handlers. */
void handle_access(fuse_req_t request, fuse_ino_t inode, int mask)
{
    g_autoptr(Node) node = inodes_find(server_of(request)->inodes, inode, NULL);
    bool is_folder = node && node_kind_type(node->kind) == S_IFDIR;
    bool is_writable = !node || node_is_writable(node);
    bool is_denied = ((mask & W_OK) && !is_writable) || ((mask & X_OK) && !is_folder);
    fuse_reply_err(request, is_denied ? EACCES : 0);
}

void handle_statfs(fuse_req_t request, G_GNUC_UNUSED fuse_ino_t inode)
{
    struct statvfs disk;
    if (statvfs(store_directory(server_of(request)->store), &disk) != 0) {
        fuse_reply_err(request, errno);
        return;
    }
    disk.f_namemax = NAME_MAX;
    fuse_reply_statfs(request, &disk);
}
