/* The state of one mount, and the table of its handlers. */
#include "fs/mount/server.h"

#include "fs/job/mount_lock.h"
#include "fs/mount/handshake.h"

enum {
    DRAIN_QUIET_MICROS = 2 * G_USEC_PER_SEC,
    DRAIN_MOST_MICROS = 60 * G_USEC_PER_SEC,
    DRAIN_POLL_MICROS = 5000,
};

Server *server_new(Store *store, bool is_shared)
{
    Tree *tree = tree_new(store);
    Server *server = g_new(Server, 1);
    *server = (Server){
        .store = store,
        .tree = tree,
        .drops = drops_new(tree),
        .inodes = inodes_new(tree),
        .store_link = node_new_link(tree->root, STORE_LINK, "%s", store_directory(store)),
        .is_shared = is_shared,
        .hidden_settings = RECENT_INIT,
        .removed_workbooks = RECENT_INIT,
        .absent_workbooks = RECENT_INIT,
        .times_set = RECENT_INIT,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    return server;
}

void server_drain(Server *server)
{
    server->is_closing = true;
    int64_t start = g_get_monotonic_time();
    for (int64_t now = start, busy_at = start;
         server->saving && now - busy_at < DRAIN_QUIET_MICROS && now - start < DRAIN_MOST_MICROS;
         now = g_get_monotonic_time()) {
        if (server->flushing)
            busy_at = now;
        g_usleep(DRAIN_POLL_MICROS);
    }
}

void server_free(Server *server, bool all_closed)
{
    files_release_all(server, all_closed);
    folders_release_all(server);
    node_unref(server->store_link);
    inodes_free(server->inodes);
    drops_retire_all(server->drops);
    drops_free(server->drops);
    tree_free(server->tree);
    recent_clear(&server->hidden_settings);
    recent_clear(&server->removed_workbooks);
    recent_clear(&server->absent_workbooks);
    recent_clear(&server->times_set);
    g_free(server);
}

Server *server_of(fuse_req_t request)
{
    return *(Server **)fuse_req_userdata(request);
}

void server_settle(Server *server, int64_t dataset)
{
    barrier_wait(drops_barrier(server->drops), dataset);
}

static void handle_forget(fuse_req_t request, fuse_ino_t inode, uint64_t lookups)
{
    inodes_forget(server_of(request)->inodes, inode, lookups);
    fuse_reply_none(request);
}

/* Extended attributes are left out, so the kernel answers ENOTSUP and stops asking. */
const struct fuse_lowlevel_ops SERVER_OPERATIONS = {
    .init = handle_init,
    .forget = handle_forget,
    .lookup = handle_lookup,
    .readlink = handle_readlink,
    .opendir = handle_opendir,
    .readdir = handle_readdir,
    .readdirplus = handle_readdirplus,
    .releasedir = handle_releasedir,
    .mkdir = handle_mkdir,
    .rmdir = handle_rmdir,
    .unlink = handle_unlink,
    .symlink = handle_symlink,
    .rename = handle_rename,
    .open = handle_open,
    .create = handle_create,
    .read = handle_read,
    .write = handle_write,
    .flush = handle_flush,
    .fsync = handle_fsync,
    .release = handle_release,
    .getattr = handle_getattr,
    .setattr = handle_setattr,
    .access = handle_access,
    .statfs = handle_statfs,
};
