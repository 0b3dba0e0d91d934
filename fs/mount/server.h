/* What the handlers share. A handler translates, replies exactly once, and decides little else. */
#pragma once

#include <stdatomic.h>

#include "fs/mount/inodes.h"
#include "fs/mount/recent.h"

typedef struct {
    Store *store;
    Tree *tree;
    Drops *drops;
    Inodes *inodes;
    Node *store_link;
    bool is_shared; /* other users may enter, and the kernel checks their permissions */
    atomic_bool is_closing;
    atomic_int saving;                          /* handles that are open for writing */
    atomic_int flushing;                        /* closes that are being answered */
    Recent hidden_settings;                     /* by dataset: see hide_settings() */
    Recent removed_workbooks, absent_workbooks; /* by folder: see editing.c */
    Recent times_set;                           /* by inode */

    pthread_mutex_t lock;  /* guards the rest */
    GQueue files, folders; /* the open ones, oldest first */
} Server;

/* server.c */

/* The session's user data is the address of a pointer to the server. */
extern const struct fuse_lowlevel_ops SERVER_OPERATIONS;

Server *server_new(Store *store, bool is_shared);

/*
 * Files that are still open are published if @all_closed says that their writers had closed them,
 * and are otherwise rejected.
 */
void server_free(Server *server, bool all_closed);

/* Takes no more files, and gives those that are being saved a moment to finish. */
void server_drain(Server *server);

Server *server_of(fuse_req_t request);

/* Waits for the dataset's closed files to be published. */
void server_settle(Server *server, int64_t dataset);

/* reply.c */

/* Replies with success if @error is NULL. */
void reply_result(fuse_req_t request, const GError *error);

bool node_status(Server *server, const Node *node, struct stat *status, GError **error);

/* Also counts a lookup. */
bool entry_of_node(Server *server, const Node *node, struct fuse_entry_param *entry,
                   GError **error);
bool entry_of_drop(Drop *drop, struct fuse_entry_param *entry, GError **error);

/* Replies with @node, or if that is NULL with @error. */
void reply_node(fuse_req_t request, const Node *node, const GError *error);

/* Replies with the status of @drop if there is one, and otherwise with that of @inode. */
void reply_status(fuse_req_t request, fuse_ino_t inode, Drop *drop);

/* folders.c */

void handle_lookup(fuse_req_t request, fuse_ino_t parent, const char *name);
void handle_readlink(fuse_req_t request, fuse_ino_t inode);
void handle_opendir(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *info);
void handle_readdir(fuse_req_t request, fuse_ino_t inode, size_t size, off_t offset,
                    struct fuse_file_info *info);
void handle_readdirplus(fuse_req_t request, fuse_ino_t inode, size_t size, off_t offset,
                        struct fuse_file_info *info);
void handle_releasedir(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *info);
void folders_release_all(Server *server);

/*
 * dataset.ini cannot be removed, but mv and install remove a file before they make it anew. So the
 * next look that this thread takes at the dataset, if it comes soon, does not find it.
 */
void hide_settings(fuse_req_t request, int64_t dataset);

/* editing.c. Each does nothing unless its folder is edit/, or below that. */

/* A reference to the folder in which the caller finds @name. A lock file is its maker's alone. */
Node *editing_folder(fuse_req_t request, const Node *folder, const char *name);

/* For a @node that was just looked up in @folder. */
void editing_number(fuse_req_t request, const Node *folder, Node *node);

/* The caller has removed the file at @place or renamed it away, or has made one there. */
void editing_note_gone(fuse_req_t request, DropPlace place, bool is_removed);
void editing_note_made(fuse_req_t request, DropPlace place);

/* The caller has opened @drop, at @place, in order to write it. */
void editing_note_writer(fuse_req_t request, DropPlace place, Drop *drop);

bool editing_hides(fuse_req_t request, DropPlace place);

/* names.c */

void handle_mkdir(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode);
void handle_rmdir(fuse_req_t request, fuse_ino_t parent, const char *name);
void handle_unlink(fuse_req_t request, fuse_ino_t parent, const char *name);
void handle_symlink(fuse_req_t request, const char *target, fuse_ino_t parent, const char *name);
void handle_rename(fuse_req_t request, fuse_ino_t parent, const char *name, fuse_ino_t new_parent,
                   const char *new_name, unsigned flags);

/* files.c */

void handle_open(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *info);
void handle_create(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode,
                   struct fuse_file_info *info);
void handle_read(fuse_req_t request, fuse_ino_t inode, size_t size, off_t offset,
                 struct fuse_file_info *info);
void handle_write(fuse_req_t request, fuse_ino_t inode, const char *bytes, size_t size,
                  off_t offset, struct fuse_file_info *info);
void handle_flush(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *info);
void handle_fsync(fuse_req_t request, fuse_ino_t inode, int data_only, struct fuse_file_info *info);
void handle_release(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *info);
void files_release_all(Server *server, bool all_closed);

/* The handle of an open file that is a drop. NULL for any other, and if @info is. */
DropHandle *file_drop_handle(const struct fuse_file_info *info);

/* Opens @inode as a drop: a dropped file, or for writing dataset.ini or a workbook. */
DropHandle *inode_open_drop(fuse_req_t request, fuse_ino_t inode, int flags, GError **error);

/* status.c */

void handle_getattr(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *info);
void handle_setattr(fuse_req_t request, fuse_ino_t inode, struct stat *wanted, int fields,
                    struct fuse_file_info *info);
void handle_access(fuse_req_t request, fuse_ino_t inode, int mask);
void handle_statfs(fuse_req_t request, fuse_ino_t inode);
