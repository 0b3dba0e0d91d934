/* Looking into folders: lookups, links and listings, which wait for closed files to commit. */
#include <errno.h>
#include <limits.h>

#include "fs/job/mount_lock.h"
#include "fs/mount/interrupt.h"
#include "fs/mount/server.h"
#include "fs/tree/status.h"

#define UNKNOWN_SERIAL 0xffffffff /* as libfuse's own listings have it */

enum {
    LOOK_AHEAD_ENTRIES = 128, /* few enough to be used before the kernel forgets their names */
};

typedef struct {
    GList link;
    GArray *entries; /* as they were when the folder was first read, or rewound */
} OpenFolder;

void hide_settings(fuse_req_t request, int64_t dataset)
{
    recent_add(&server_of(request)->hidden_settings, fuse_req_ctx(request)->pid, dataset);
}

static bool is_hidden(fuse_req_t request, const Node *folder, const char *name)
{
    return folder->kind == NODE_DATASET &&
           recent_take(&server_of(request)->hidden_settings, fuse_req_ctx(request)->pid,
                       folder->dataset) &&
           g_str_equal(name, SETTINGS_NAME);
}

/* No commit changes the root or a version, so nothing there waits for one. */
static bool settle_folder(fuse_req_t request, const Node *folder, GError **error)
{
    Server *server = server_of(request);
    interrupt_watch(request);
    if (folder->kind == NODE_DROP_FOLDER || folder->kind == NODE_REPLACE ||
        folder->kind == NODE_SCOPE)
        barrier_wait_to_setattr(drops_barrier(server->drops), folder->dataset);
    else if (folder->dataset && !folder->number)
        server_settle(server, folder->dataset);
    return interrupt_unwatch(error);
}

/* status.csv tells of every dataset. */
static bool settle_status(fuse_req_t request, const Node *folder, const char *name, GError **error)
{
    if (folder->kind != NODE_ROOT || !g_str_equal(name, STATUS_NAME))
        return true;
    interrupt_watch(request);
    server_settle(server_of(request), EVERY_DATASET);
    return interrupt_unwatch(error);
}

static bool measure(fuse_req_t request, Node *node, GError **error)
{
    interrupt_watch(request);
    bool measured = tree_measure(server_of(request)->tree, node, error);
    interrupt_unwatch(NULL);
    return measured;
}

static void reply_drop(fuse_req_t request, Drop *drop)
{
    g_autoptr(GError) error = NULL;
    struct fuse_entry_param entry;
    if (entry_of_drop(drop, &entry, &error))
        fuse_reply_entry(request, &entry);
    else
        reply_result(request, error);
}

/* The mount has two names that the tree does not. */
static Node *find_node(Server *server, DropPlace place, GError **error)
{
    if (place.folder->kind == NODE_ROOT && g_str_equal(place.name, STORE_LINK))
        return node_ref(server->store_link);
    if (!folder_is_holding(place.folder))
        return holding_folder_at(place)
                   ?: tree_lookup(server->tree, place.folder, place.name, error);
    error_set(error, ERROR_NOT_FOUND, "%s is not held", place.name);
    return NULL;
}

static void look_up(fuse_req_t request, const Node *folder, const char *name)
{
    Server *server = server_of(request);
    g_autoptr(GError) error = NULL;
    if (!settle_folder(request, folder, &error) || !settle_status(request, folder, name, &error)) {
        reply_result(request, error);
        return;
    }
    g_autoptr(Node) own = editing_folder(request, folder, name);
    g_autoptr(Drop) drop = drops_find(server->drops, (DropPlace){own, name});
    if (drop) {
        reply_drop(request, drop);
        return;
    }
    g_autoptr(Node) node = find_node(server, (DropPlace){folder, name}, &error);
    bool found = node && measure(request, node, &error);
    if (found)
        editing_number(request, folder, node);
    reply_node(request, found ? node : NULL, error);
}

void handle_lookup(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Node) folder = inodes_find(server_of(request)->inodes, parent, &error);
    if (!folder)
        reply_result(request, error);
    else if (strlen(name) > NAME_MAX && folder->kind != NODE_SELECTION &&
             folder->kind != NODE_SCOPE)
        fuse_reply_err(request, ENAMETOOLONG);
    else if (is_hidden(request, folder, name) || editing_hides(request, (DropPlace){folder, name}))
        fuse_reply_err(request, ENOENT);
    else
        look_up(request, folder, name);
}

void handle_readlink(fuse_req_t request, fuse_ino_t inode)
{
    Server *server = server_of(request);
    g_autoptr(GError) error = NULL;
    g_autoptr(Node) link = inodes_find(server->inodes, inode, &error);
    if (!link) {
        reply_result(request, error);
        return;
    }
    /* Not in its lookup, during which the kernel would hold up others in the root. */
    interrupt_watch(request);
    if (link == server->store_link)
        server_settle(server, EVERY_DATASET);
    if (interrupt_unwatch(&error))
        fuse_reply_readlink(request, link->text);
    else
        reply_result(request, error);
}

static void open_folder_free(Server *server, OpenFolder *opened)
{
    pthread_mutex_lock(&server->lock);
    g_queue_unlink(&server->folders, &opened->link);
    pthread_mutex_unlock(&server->lock);
    g_clear_pointer(&opened->entries, g_array_unref);
    g_free(opened);
}

void folders_release_all(Server *server)
{
    while (server->folders.head)
        open_folder_free(server, server->folders.head->data);
}

void handle_opendir(fuse_req_t request, G_GNUC_UNUSED fuse_ino_t inode, struct fuse_file_info *info)
{
    Server *server = server_of(request);
    OpenFolder *opened = g_new(OpenFolder, 1);
    *opened = (OpenFolder){.link.data = opened};
    pthread_mutex_lock(&server->lock);
    g_queue_push_tail_link(&server->folders, &opened->link);
    pthread_mutex_unlock(&server->lock);
    info->fh = (uintptr_t)opened;
    if (fuse_reply_open(request, info) != 0)
        open_folder_free(server, opened);
}

static bool open_folder_fill(fuse_req_t request, OpenFolder *opened, fuse_ino_t inode,
                             GError **error)
{
    Server *server = server_of(request);
    g_autoptr(Node) folder = inodes_find(server->inodes, inode, error);
    if (!folder || !settle_folder(request, folder, error))
        return false;
    g_clear_pointer(&opened->entries, g_array_unref);
    opened->entries = tree_list(server->tree, folder, error);
    if (!opened->entries)
        return false;
    if (folder_is_holding(folder))
        g_array_set_size(opened->entries, 0); /* the folders of the modes */
    if (node_is_writable(folder))
        drops_list(server->drops, folder, opened->entries);
    Entry dots[] = {{g_strdup("."), S_IFDIR}, {g_strdup(".."), S_IFDIR}};
    g_array_prepend_vals(opened->entries, dots, G_N_ELEMENTS(dots));
    return true;
}

/* The entries to go on with from @offset, or NULL once the request is answered. */
static const GArray *open_folder_entries(fuse_req_t request, fuse_ino_t inode, off_t offset,
                                         const struct fuse_file_info *info)
{
    OpenFolder *opened = (OpenFolder *)(uintptr_t)info->fh;
    g_autoptr(GError) error = NULL;
    if ((offset && opened->entries) || open_folder_fill(request, opened, inode, &error))
        return opened->entries;
    reply_result(request, error);
    return NULL;
}

static struct stat entry_status(const Entry *entry)
{
    return (struct stat){.st_ino = UNKNOWN_SERIAL, .st_mode = entry->type};
}

void handle_readdir(fuse_req_t request, fuse_ino_t inode, size_t size, off_t offset,
                    struct fuse_file_info *info)
{
    const GArray *entries = open_folder_entries(request, inode, offset, info);
    if (!entries)
        return;
    g_autofree char *buffer = g_malloc(size);
    size_t used = 0;
    for (size_t i = (size_t)offset; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        struct stat status = entry_status(entry);
        size_t needed = fuse_add_direntry(request, buffer + used, size - used, entry->name, &status,
                                          (off_t)i + 1);
        if (needed > size - used)
            break;
        used += needed;
    }
    fuse_reply_buf(request, buffer, used);
}

/* Only a version is looked up, and counted. Any other entry is left for the kernel to ask about. */
static struct fuse_entry_param entry_look_ahead(Server *server, const Node *folder,
                                                const Entry *entry)
{
    bool is_version = folder && folder->kind == NODE_VERSIONS && entry->name[0] != '.';
    g_autoptr(Node) node = is_version ? tree_lookup(server->tree, folder, entry->name, NULL) : NULL;
    struct fuse_entry_param found;
    if (node && entry_of_node(server, node, &found, NULL))
        return found;
    return (struct fuse_entry_param){.attr = entry_status(entry)};
}

/* Spares `ls -l` a request for each version. */
void handle_readdirplus(fuse_req_t request, fuse_ino_t inode, size_t size, off_t offset,
                        struct fuse_file_info *info)
{
    const GArray *entries = open_folder_entries(request, inode, offset, info);
    if (!entries)
        return;
    Server *server = server_of(request);
    g_autoptr(Node) folder = inodes_find(server->inodes, inode, NULL);
    g_autofree char *buffer = g_malloc(size);
    fuse_ino_t counted[LOOK_AHEAD_ENTRIES];
    size_t used = 0, count = 0;
    for (size_t i = (size_t)offset; i < entries->len && count < LOOK_AHEAD_ENTRIES; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        if (fuse_add_direntry_plus(request, NULL, 0, entry->name, NULL, 0) > size - used)
            break;
        struct fuse_entry_param found = entry_look_ahead(server, folder, entry);
        counted[count++] = found.ino;
        used += fuse_add_direntry_plus(request, buffer + used, size - used, entry->name, &found,
                                       (off_t)i + 1);
    }
    if (fuse_reply_buf(request, buffer, used) == 0)
        return;
    while (count--)
        if (counted[count])
            inodes_forget(server->inodes, counted[count], 1);
}

void handle_releasedir(fuse_req_t request, G_GNUC_UNUSED fuse_ino_t inode,
                       struct fuse_file_info *info)
{
    open_folder_free(server_of(request), (OpenFolder *)(uintptr_t)info->fh);
    fuse_reply_err(request, 0);
}
