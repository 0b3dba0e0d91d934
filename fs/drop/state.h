/*
 * The life of a dropped file. Every function here needs the file's lock.
 *
 *   create, or move back                                         copy of dataset.ini
 *   from rejected/    +---------+    finish: commit or skip    +---------+    |
 *   ----------------> | PENDING | ---------------------------> | SETTLED | <--+
 *                     |         | <--------------------------- |         |
 *                     +---------+  change, or move to another  +---------+
 *                      |   ^   |            folder                  ^
 *                 fail |   |   | finish: refuse                     | the committed start is
 *                      v   |   +----------------------+             | put back, if there is one
 *                          | empty                    v             |
 *                     +---------+   finish      to rejected/ -------+
 *                     | FAILED  | ------------------> |
 *                     +---------+                     v otherwise
 *                                                +----------+
 *   From any state, unlink leads to UNLINKED.    | REJECTED |
 *                                                +----------+
 *
 * A file is finished when the handle that wrote it is released, or when it is renamed with no
 * writer. Scratch is never finished: it stays PENDING or FAILED until it is renamed, or expires.
 *
 * After a crash, recovery keeps exactly the PENDING and FAILED files: their spool files have a
 * token that no log entry names.
 */
#pragma once

#include "fs/drop/drop.h"

static inline bool drop_is_unfinished(const Drop *drop)
{
    return drop->state == DROP_PENDING || drop->state == DROP_FAILED;
}

/* A new file's spool is empty, or has @content that is no change, or is moved from rejected/. */
bool drop_start_empty(Drop *drop, GError **error);
bool drop_start_as_copy(Drop *drop, Content *content, GError **error);
bool drop_start_from_rejected(Drop *drop, const Node *file, GError **error);

/* Lists it under its name. A file that had that name is unlinked. */
void drop_list(Drop *drop);

/* Unlocks it. If no handle is open it closes the spool, and if it is not listed either, deletes. */
void drop_unlock(Drop *drop);

/* Makes the content that of @user's handle, and returns the new generation. @writer may be NULL. */
uint64_t drop_take_over(Drop *drop, DropHandle *writer, uid_t user);
void drop_clear_writer(Drop *drop);

/* Call before the bytes from @offset on change. */
bool drop_begin_change(Drop *drop, int64_t offset, GError **error);

/* Call once it has been truncated to nothing, which forgives a failure. */
void drop_emptied(Drop *drop);

/* The writer is about to be told that all its bytes have arrived. */
void drop_flushed(Drop *drop);

/* Takes @failure, which may be NULL for none. The first one stands. */
void drop_fail(Drop *drop, GError *failure);

/* Gives it a new name, under which it is not listed yet. */
bool drop_move(Drop *drop, DropPlace to, uid_t user, GError **error);

/* Commits, skips or rejects it, unless it is scratch or settled. @ticket is NULL in a rename. */
bool drop_finish(Drop *drop, Ticket *ticket, GError **error);

/* Says, once, that scratch is not being read. That is taken back if it is renamed or removed. */
void drop_give_notice(Drop *drop);

/* Takes an idle file out of its folder. Scratch may be somebody's only copy, so it is rejected. */
void drop_retire(Drop *drop);
