/* Errors, entries and statuses as the kernel takes them, and how long it may keep them. */
#include <errno.h>
#include <unistd.h>

#include "fs/job/mount_lock.h"
#include "fs/mount/server.h"
#include "store/base/system_log.h"

#define PERMANENT_SECONDS 86400.0
#define STATUS_SECONDS 1.0

static int error_to_errno(const GError *error)
{
    switch (error_code(error)) {
    case ERROR_REFUSED:
    case ERROR_ACCIDENT:
    case ERROR_NO_ROWS:
    case ERROR_USAGE:
        return EBADMSG; /* with EINVAL, mv would speak of a subdirectory of itself */
    case ERROR_CLASH:
    case ERROR_CONFLICT:
    case ERROR_EXISTS:
        return EEXIST;
    case ERROR_NOT_FOUND:
        return ENOENT;
    case ERROR_NOT_EMPTY:
        return ENOTEMPTY;
    case ERROR_DENIED:
        return EACCES;
    case ERROR_BUSY:
        return EBUSY;
    case ERROR_CANCELLED:
        return EINTR;
    case ERROR_FULL:
        return ENOSPC;
    default:
        return EIO;
    }
}

void reply_result(fuse_req_t request, const GError *error)
{
    int code = error ? error_to_errno(error) : 0;
    if (code == EIO || code == ENOSPC)
        system_log(LOG_ERR, "%s", error->message);
    fuse_reply_err(request, code);
}

static double name_seconds(const Node *node)
{
    if (node->kind == NODE_DATASET || node->kind == NODE_VERSION)
        return NAME_LEASE_SECONDS;
    return node_is_permanent(node) ? PERMANENT_SECONDS : 0;
}

/*
 * A name that can change is looked up again and again, which renews its status too. One that cannot
 * must still follow a chmod of its dataset at once, where that guards it from other users.
 */
static double status_seconds(const Server *server, const Node *node)
{
    bool is_guarded = server->is_shared && node->dataset && node_is_permanent(node);
    return is_guarded || node->kind == NODE_SETTINGS || node->kind == NODE_LOG ? 0 : STATUS_SECONDS;
}

bool node_status(Server *server, const Node *node, struct stat *status, GError **error)
{
    if (!tree_stat(server->tree, node, status, error))
        return false;
    status->st_ino = node_serial(node);
    /* As in /tmp, anybody may make a dataset, and only its owner may rename or remove it. */
    if (node->kind == NODE_ROOT)
        status->st_mode = S_IFDIR | (server->is_shared ? S_ISVTX | 0777 : 0700);
    return true;
}

bool entry_of_node(Server *server, const Node *node, struct fuse_entry_param *entry, GError **error)
{
    *entry = (struct fuse_entry_param){
        .attr_timeout = status_seconds(server, node),
        .entry_timeout = name_seconds(node),
    };
    if (!node_status(server, node, &entry->attr, error))
        return false;
    entry->ino = inodes_remember(server->inodes, node);
    return true;
}

bool entry_of_drop(Drop *drop, struct fuse_entry_param *entry, GError **error)
{
    *entry = (struct fuse_entry_param){.ino = inode_of_drop(drop), .attr_timeout = STATUS_SECONDS};
    if (!drop_stat(drop, &entry->attr, error))
        return false;
    entry->attr.st_ino = entry->ino;
    return true;
}

void reply_node(fuse_req_t request, const Node *node, const GError *error)
{
    Server *server = server_of(request);
    g_autoptr(GError) cause = NULL;
    struct fuse_entry_param entry;
    if (!node || !entry_of_node(server, node, &entry, &cause))
        reply_result(request, node ? cause : error);
    else if (fuse_reply_entry(request, &entry) != 0)
        inodes_forget(server->inodes, entry.ino, 1);
}

void reply_status(fuse_req_t request, fuse_ino_t inode, Drop *drop)
{
    Server *server = server_of(request);
    g_autoptr(GError) error = NULL;
    g_autoptr(Node) node = drop ? NULL : inodes_find(server->inodes, inode, &error);
    struct fuse_entry_param entry = {0};
    if (node && node_status(server, node, &entry.attr, &error))
        fuse_reply_attr(request, &entry.attr, status_seconds(server, node));
    else if (drop && entry_of_drop(drop, &entry, &error))
        fuse_reply_attr(request, &entry.attr, entry.ino == inode ? entry.attr_timeout : 0);
    else
        reply_result(request, error);
}
