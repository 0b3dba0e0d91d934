/* Open files: the tree's, which are only read, and drops. */
#include <errno.h>
#include <fcntl.h>

#include "fs/mount/interrupt.h"
#include "fs/mount/server.h"
#include "fs/mount/writers.h"

/* Has either a content or a drop's handle. */
typedef struct {
    GList link;
    Content *content;
    Node *log; /* if the content is that of a log, which may have grown since */
    DropHandle *handle;
    bool is_saving;
    pid_t opener;
    Writers writers; /* if it is saving */
} File;

static File *file_of(const struct fuse_file_info *info)
{
    return (File *)(uintptr_t)info->fh;
}

DropHandle *file_drop_handle(const struct fuse_file_info *info)
{
    return info ? file_of(info)->handle : NULL;
}

static bool is_for_writing(int flags)
{
    return (flags & O_ACCMODE) != O_RDONLY;
}

/* Takes @content or @handle, and tells the kernel how to treat it. */
static File *file_new(fuse_req_t request, Content *content, DropHandle *handle,
                      struct fuse_file_info *info)
{
    Server *server = server_of(request);
    File *file = g_new(File, 1);
    *file = (File){.link.data = file,
                   .content = content,
                   .handle = handle,
                   .opener = fuse_req_ctx(request)->pid,
                   .is_saving = is_for_writing(info->flags)};
    if (file->is_saving) {
        writers_init(&file->writers, file->opener);
        server->saving++;
    }
    pthread_mutex_lock(&server->lock);
    g_queue_push_tail_link(&server->files, &file->link);
    pthread_mutex_unlock(&server->lock);

    info->fh = (uintptr_t)file;
    info->noflush = !file->is_saving;
    /* What is only written need not be copied into the page cache first. */
    info->direct_io |= (info->flags & O_ACCMODE) == O_WRONLY;
    return file;
}

static void file_release(Server *server, File *file)
{
    pthread_mutex_lock(&server->lock);
    g_queue_unlink(&server->files, &file->link);
    pthread_mutex_unlock(&server->lock);
    content_free(file->content);
    node_unref(file->log);
    if (file->handle)
        drop_release(file->handle);
    if (file->is_saving) {
        writers_clear(&file->writers);
        server->saving--;
    }
    g_free(file);
}

void files_release_all(Server *server, bool all_closed)
{
    while (server->files.head) {
        File *file = server->files.head->data;
        if (file->handle && !all_closed)
            drop_abandon(file->handle, "it was still open when the mount stopped");
        file_release(server, file);
    }
}

static bool check_accepting(const Server *server, GError **error)
{
    return !server->is_closing || fail(error, ERROR_BUSY, "the mount is stopping");
}

DropHandle *inode_open_drop(fuse_req_t request, fuse_ino_t inode, int flags, GError **error)
{
    Server *server = server_of(request);
    uid_t user = fuse_req_ctx(request)->uid;
    if (is_for_writing(flags) && !check_accepting(server, error))
        return NULL;
    g_autoptr(Drop) drop = drops_find_id(server->drops, inode_drop_id(inode));
    if (drop)
        return drop_open(drop, flags, user, error);

    g_autoptr(Node) node = inodes_find(server->inodes, inode, error);
    if (node && (node->kind == NODE_SETTINGS || node->kind == NODE_WORKBOOK)) {
        DropHandle *handle = drops_edit_copy(server->drops, node, flags, user, error);
        if (handle)
            editing_note_writer(request, (DropPlace){node, WORKBOOK_NAME}, drop_of(handle));
        return handle;
    }
    if (node)
        error_set(error, ERROR_DENIED, "only dataset.ini, edit/ and updates/ can be written");
    return NULL;
}

static File *file_open(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *info,
                       GError **error)
{
    Server *server = server_of(request);
    if (inode_drop_id(inode) || is_for_writing(info->flags) || (info->flags & O_TRUNC)) {
        DropHandle *handle = inode_open_drop(request, inode, info->flags, error);
        /* An edit of dataset.ini or of a workbook is private until it is saved. */
        info->direct_io = !inode_drop_id(inode);
        return handle ? file_new(request, NULL, handle, info) : NULL;
    }
    g_autoptr(Node) node = inodes_find(server->inodes, inode, error);
    interrupt_watch(request);
    Content *content = node ? tree_open(server->tree, node, error) : NULL;
    interrupt_unwatch(NULL);
    if (!content)
        return NULL;
    info->keep_cache = node->kind != NODE_SETTINGS;
    File *file = file_new(request, content, NULL, info);
    file->log = node->kind == NODE_LOG ? node_ref(node) : NULL;
    return file;
}

void handle_open(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *info)
{
    Server *server = server_of(request);
    g_autoptr(GError) error = NULL;
    File *file = file_open(request, inode, info, &error);
    if (error_is(error, ERROR_NOT_FOUND))
        fuse_reply_err(request, ESTALE); /* the kernel then looks the name up again */
    else if (!file)
        reply_result(request, error);
    else if (fuse_reply_open(request, info) != 0)
        file_release(server, file);
}

void handle_create(fuse_req_t request, fuse_ino_t parent, const char *name,
                   G_GNUC_UNUSED mode_t mode, struct fuse_file_info *info)
{
    Server *server = server_of(request);
    g_autoptr(GError) error = NULL;
    g_autoptr(Node) shared = inodes_find(server->inodes, parent, &error);
    g_autoptr(Node) folder = shared ? editing_folder(request, shared, name) : NULL;
    DropHandle *handle = folder && check_accepting(server, &error)
                             ? drops_create(server->drops, (DropPlace){folder, name}, info->flags,
                                            fuse_req_ctx(request)->uid, &error)
                             : NULL;
    if (!handle) {
        reply_result(request, error);
        return;
    }
    editing_note_made(request, (DropPlace){folder, name});
    editing_note_writer(request, (DropPlace){folder, name}, drop_of(handle));
    File *file = file_new(request, NULL, handle, info);
    struct fuse_entry_param entry;
    if (!entry_of_drop(drop_of(handle), &entry, &error))
        reply_result(request, error);
    else if (fuse_reply_create(request, &entry, info) == 0)
        return;
    file_release(server, file);
}

static GBytes *file_read(Server *server, const File *file, off_t offset, size_t size,
                         GError **error)
{
    if (!file->content)
        return drop_read(file->handle, offset, size, error);
    bool may_have_grown = file->log && offset + (off_t)size > file->content->size;
    g_autoptr(Content) grown = may_have_grown ? tree_open(server->tree, file->log, error) : NULL;
    if (may_have_grown && !grown)
        return NULL;
    return content_read(grown ?: file->content, offset, size, error);
}

void handle_read(fuse_req_t request, G_GNUC_UNUSED fuse_ino_t inode, size_t size, off_t offset,
                 struct fuse_file_info *info)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = file_read(server_of(request), file_of(info), offset, size, &error);
    if (bytes)
        fuse_reply_buf(request, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    else
        reply_result(request, error);
}

static void reply_written(const Write *write, const GError *error)
{
    if (error)
        reply_result(write->request, error);
    else
        fuse_reply_write(write->request, write->size);
}

void handle_write(fuse_req_t request, G_GNUC_UNUSED fuse_ino_t inode, const char *bytes,
                  size_t size, off_t offset, struct fuse_file_info *info)
{
    File *file = file_of(info);
    writers_add(&file->writers, fuse_req_ctx(request)->pid);
    drop_write(file->handle, (Write){offset, bytes, size, reply_written, request});
}

static void reply_flushed(fuse_req_t request, File *file, Flush flush)
{
    Server *server = server_of(request);
    g_autoptr(GError) error = NULL;
    server->flushing++;
    if (file->is_saving)
        drop_flush(file->handle, flush, &error);
    server->flushing--;
    reply_result(request, error);
}

void handle_flush(fuse_req_t request, G_GNUC_UNUSED fuse_ino_t inode, struct fuse_file_info *info)
{
    File *file = file_of(info);
    const struct fuse_ctx *caller = fuse_req_ctx(request);
    g_autofree char *death =
        file->is_saving ? writers_check_close(&file->writers, caller->pid) : NULL;
    if (death)
        drop_abandon(file->handle, death);
    reply_flushed(request, file, caller->pid == file->opener ? FLUSH_OPENER : FLUSH_COPY);
}

void handle_fsync(fuse_req_t request, G_GNUC_UNUSED fuse_ino_t inode, G_GNUC_UNUSED int data_only,
                  struct fuse_file_info *info)
{
    reply_flushed(request, file_of(info), FLUSH_SYNC);
}

void handle_release(fuse_req_t request, G_GNUC_UNUSED fuse_ino_t inode, struct fuse_file_info *info)
{
    Server *server = server_of(request);
    fuse_reply_err(request, 0); /* nobody hears it */
    file_release(server, file_of(info));
}
