/* Making, removing and renaming: datasets, tags, and dropped and rejected files. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "fs/drop/record.h"
#include "fs/mount/server.h"
#include "store/base/blocking.h"
#include "store/db/tag.h"
#include "store/upkeep/remove.h"

/* The folder that is to be changed, once the drops that came before are in it. */
static Node *folder_to_change(Server *server, fuse_ino_t inode, GError **error)
{
    about_to_block();
    Node *folder = inodes_find(server->inodes, inode, error);
    if (folder && folder->dataset)
        server_settle(server, folder->dataset);
    return folder;
}

static bool deny(const char *name, GError **error)
{
    return fail(error, ERROR_DENIED, "%s cannot be changed", name);
}

/* Fails as denied: a refusal would reach the user as "Bad message". */
static bool check_name(const char *name, GError **error)
{
    return name_check(name, NULL) || deny(name, error);
}

static bool make_folder(fuse_req_t request, DropPlace place, mode_t mode, GError **error)
{
    Server *server = server_of(request);
    const struct fuse_ctx *caller = fuse_req_ctx(request);
    NodeKind kind = place.folder->kind;
    if (kind == NODE_DROP_FOLDER || kind == NODE_REPLACE)
        return drops_refuse_folder(server->drops, place, caller->uid, error);
    if (kind != NODE_ROOT)
        return deny(place.name, error);
    Access access = {caller->uid, caller->gid, mode & ALLPERMS};
    return check_name(place.name, error) &&
           dataset_create(server->store, place.name, access, error);
}

void handle_mkdir(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode)
{
    Server *server = server_of(request);
    g_autoptr(GError) error = NULL;
    g_autoptr(Node) folder = folder_to_change(server, parent, &error);
    g_autoptr(Node) made = folder && make_folder(request, (DropPlace){folder, name}, mode, &error)
                               ? tree_lookup(server->tree, folder, name, &error)
                               : NULL;
    reply_node(request, made, error);
}

static int64_t dataset_at(Server *server, DropPlace place, GError **error)
{
    g_autoptr(Node) node = tree_lookup(server->tree, place.folder, place.name, error);
    if (node && node->kind != NODE_DATASET)
        deny(place.name, error);
    return node && node->kind == NODE_DATASET ? node->dataset : 0;
}

static bool remove_folder(Server *server, DropPlace place, GError **error)
{
    int64_t dataset = dataset_at(server, place, error);
    if (!dataset)
        return false;
    server_settle(server, dataset);
    if (drops_hold_bytes(server->drops, dataset))
        return fail(error, ERROR_NOT_EMPTY, "%s has files in it", place.name);
    return dataset_remove_empty(server->store, dataset, error);
}

static bool remove_file(fuse_req_t request, DropPlace place, GError **error)
{
    Server *server = server_of(request);
    g_autoptr(Node) own = editing_folder(request, place.folder, place.name);
    g_autoptr(Drop) drop = drops_find(server->drops, (DropPlace){own, place.name});
    if (drop) {
        drop_unlink(drop);
        return true;
    }
    if (place.folder->kind == NODE_TAGS) {
        g_autofree char *user = user_name(fuse_req_ctx(request)->uid);
        return tag_remove(server->store, place.folder->dataset, place.name, user, error);
    }
    g_autoptr(Node) file = tree_lookup(server->tree, place.folder, place.name, error);
    if (!file)
        return false;
    if (file->kind == NODE_REJECTED_FILE)
        return unlink(file->path) == 0 || fail_errno(error, "cannot remove %s", file->path);
    if (file->kind == NODE_WORKBOOK)
        editing_note_gone(request, place, true);
    else if (file->kind == NODE_SETTINGS)
        hide_settings(request, file->dataset);
    else
        return deny(place.name, error);
    return true;
}

void handle_rmdir(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Node) folder = folder_to_change(server_of(request), parent, &error);
    if (folder)
        remove_folder(server_of(request), (DropPlace){folder, name}, &error);
    reply_result(request, error);
}

void handle_unlink(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Node) folder = folder_to_change(server_of(request), parent, &error);
    if (folder)
        remove_file(request, (DropPlace){folder, name}, &error);
    reply_result(request, error);
}

/*
 * The version that a link in tags/ would lead to, or 0. As `ln -s` is often given a path from
 * where the user stands, it may also be from the dataset, from versions/, or from above them.
 */
static int64_t target_version(Tree *tree, const Dataset *dataset, const char *target)
{
    g_autofree char *step = g_strconcat("/", dataset->name, "/", NULL);
    g_autofree char *rooted = g_strconcat("/", target, NULL);
    const char *below = g_strrstr(rooted, step);
    const char *const ways[][2] = {
        {"tags", target}, {".", target}, {"versions", target}, {"..", below ? below : step}};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        g_autofree char *path = g_build_filename(dataset->name, ways[i][0], ways[i][1], NULL);
        g_autoptr(Node) node = tree_resolve(tree, path, NULL);
        if (node && node->kind == NODE_VERSION && node->dataset == dataset->id)
            return node->number;
    }
    return 0;
}

static bool make_tag(fuse_req_t request, DropPlace place, const char *target, GError **error)
{
    Server *server = server_of(request);
    if (place.folder->kind != NODE_TAGS)
        return deny(place.name, error);
    g_autoptr(Dataset) dataset = dataset_load(server->store, place.folder->dataset, error);
    if (!dataset)
        return false;
    int64_t version = target_version(server->tree, dataset, target);
    if (!version)
        return fail(error, ERROR_NOT_FOUND, "%s is no version of %s", target, dataset->name);
    g_autoptr(GError) cause = NULL;
    g_autofree char *user = user_name(fuse_req_ctx(request)->uid);
    tag_create(server->store, dataset->id, place.name, version, user, &cause);
    return error_is(cause, ERROR_REFUSED) ? deny(place.name, error) : error_pass(error, &cause);
}

void handle_symlink(fuse_req_t request, const char *target, fuse_ino_t parent, const char *name)
{
    Server *server = server_of(request);
    g_autoptr(GError) error = NULL;
    g_autoptr(Node) folder = folder_to_change(server, parent, &error);
    g_autoptr(Node) made = folder && make_tag(request, (DropPlace){folder, name}, target, &error)
                               ? tree_lookup(server->tree, folder, name, &error)
                               : NULL;
    reply_node(request, made, error);
}

static bool move(fuse_req_t request, DropPlace from, DropPlace to, GError **error)
{
    Server *server = server_of(request);
    bool is_in_place = from.folder == to.folder;
    if (is_in_place && from.folder->kind == NODE_TAGS) {
        g_autofree char *user = user_name(fuse_req_ctx(request)->uid);
        return tag_rename(server->store, from.folder->dataset, from.name, to.name, user, error);
    }
    if (is_in_place && from.folder->kind == NODE_ROOT) {
        int64_t dataset = dataset_at(server, from, error);
        return dataset && check_name(to.name, error) &&
               dataset_rename(server->store, dataset, to.name, error);
    }
    g_autoptr(Node) own_from = editing_folder(request, from.folder, from.name);
    g_autoptr(Node) own_to = editing_folder(request, to.folder, to.name);
    if (!drops_rename(server->drops, (DropPlace){own_from, from.name}, (DropPlace){own_to, to.name},
                      fuse_req_ctx(request)->uid, error))
        return false;
    editing_note_gone(request, from, false);
    editing_note_made(request, to);
    if (from.folder->kind == NODE_DATASET && g_str_equal(from.name, SETTINGS_NAME))
        hide_settings(request, from.folder->dataset);
    return true;
}

void handle_rename(fuse_req_t request, fuse_ino_t parent, const char *name, fuse_ino_t new_parent,
                   const char *new_name, unsigned flags)
{
    /* The kernel has seen to RENAME_NOREPLACE. */
    if (flags & ~RENAME_NOREPLACE) {
        fuse_reply_err(request, EINVAL);
        return;
    }
    Server *server = server_of(request);
    g_autoptr(GError) error = NULL;
    g_autoptr(Node) from = folder_to_change(server, parent, &error);
    g_autoptr(Node) to = from ? folder_to_change(server, new_parent, &error) : NULL;
    if (to)
        move(request, (DropPlace){from, name}, (DropPlace){to, new_name}, &error);
    reply_result(request, error);
    store_checkpoint(server->store);
}
