/*
 * Files that users save into a mount: into a drop folder or edit/, or as a dataset's settings.
 *
 * A write goes to the spool. A close prepares the change and reports what is wrong, but is never
 * final, as the descriptor may have copies. The file is published, or rejected, once it has a real
 * name and the handle that wrote it is released. It then lingers in its folder for a while.
 *
 * So rows pass from drop_write() and drop_flush() in handle.c to change_prepare() in
 * validation.c, and drop_release() has state.c commit or reject them. state.h draws the states.
 *
 * Everything here is thread-safe, and waits at the barrier itself.
 */
#pragma once

#include "fs/drop/barrier.h"
#include "fs/tree/tree.h"

typedef struct Drops Drops;
typedef struct Drop Drop;
typedef struct DropHandle DropHandle;

/* A name in a folder. */
typedef struct {
    const Node *folder;
    const char *name;
} DropPlace;

/* What a daemon that died left in the spool: recover.c. Call it before drops_new(). */
bool drops_recover(Store *store, GError **error);

/* The files that there are: drops.c */

Drops *drops_new(Tree *tree);

/* Call drops_retire_all() first. */
void drops_free(Drops *drops);

Barrier *drops_barrier(Drops *drops);

/* These return a reference, or NULL. An id is never used again. */
Drop *drops_find(Drops *drops, DropPlace place);
Drop *drops_find_id(Drops *drops, uint64_t id);

/* Adds an Entry for each file in @folder. */
void drops_list(Drops *drops, const Node *folder, GArray *entries);

/* Whether any of the dataset's folders has a file that is not empty. */
bool drops_hold_bytes(Drops *drops, int64_t dataset);

Drop *drop_ref(Drop *drop);
void drop_unref(Drop *drop);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Drop, drop_unref)

/* How long they stay: expiry.c */

/* Removes the files that have lingered long enough at the monotonic time @now. */
void drops_expire(Drops *drops, int64_t now);

/* Rejects what is still scratch, and forgets the rest. No handle may be open. */
void drops_retire_all(Drops *drops);

/* Their status: status.c */

uint64_t drop_id(const Drop *drop);
bool drop_stat(Drop *drop, struct stat *status, GError **error);

/* Says which running spreadsheet writes it, as edit_prepare_in_place() takes that. */
void drop_set_window(Drop *drop, int64_t window);

/*
 * `rsync --delay-updates` holds its files in .~tmp~/ until all have come, and discards them if it
 * cannot. So every drop folder has that folder, unlisted, and all that is in it is scratch. NULL if
 * @place is any other.
 */
Node *holding_folder_at(DropPlace place);
bool folder_is_holding(const Node *folder);

/* What can happen to one that is not open: state.c */

/* A file that is still being written is then never published. */
void drop_unlink(Drop *drop);

/* Sets the mtime: to now if @time is NULL. */
void drop_set_mtime(Drop *drop, const struct timespec *time);

/* Their names: names.c */

/* Makes a file, with a handle on it. @flags are those of open(). */
DropHandle *drops_create(Drops *drops, DropPlace place, int flags, uid_t user, GError **error);

/* A handle on a private copy of @file, which is dataset.ini or a workbook under edit/. */
DropHandle *drops_edit_copy(Drops *drops, const Node *file, int flags, uid_t user, GError **error);

/* Whether @folder has scratch that was written, and is still to be renamed. */
bool drops_await_name(Drops *drops, const Node *folder);

/* Fails, and logs why there can be no folder at @place. */
bool drops_refuse_folder(Drops *drops, DropPlace place, uid_t user, GError **error);

/* Moves a dropped or rejected file, or copies an editable one. A real name publishes it. */
bool drops_rename(Drops *drops, DropPlace from, DropPlace to, uid_t user, GError **error);

/* Reading and writing them: handle.c */

/* Fails as busy if it is for writing, and another handle is writing. */
DropHandle *drop_open(Drop *drop, int flags, uid_t user, GError **error);

/* Lends the file. */
Drop *drop_of(const DropHandle *handle);

GBytes *drop_read(DropHandle *handle, int64_t offset, size_t size, GError **error);
bool drop_truncate(DropHandle *handle, int64_t size, GError **error);

typedef struct Write Write;

struct Write {
    int64_t offset;
    const char *bytes;
    size_t size;
    /* Called once, perhaps before the bytes are spooled. @error is NULL on success. */
    void (*answer)(const Write *write, const GError *error);
    void *request;
};

void drop_write(DropHandle *handle, Write write);

typedef enum {
    FLUSH_OPENER, /* a close by the thread that opened the file, which is mostly the last */
    FLUSH_COPY,   /* a close by any other */
    FLUSH_SYNC,
} Flush;

/* Fails if the file would be refused as it stands. */
bool drop_flush(DropHandle *handle, Flush flush, GError **error);

/* Has what this handle wrote rejected, because it may be incomplete. */
void drop_abandon(DropHandle *handle, const char *reason);

/* Frees the handle, and publishes what it wrote. Raises the barrier before it blocks. */
void drop_release(DropHandle *handle);
