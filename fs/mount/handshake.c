/* The answer to the kernel's first request. */
#include "fs/mount/handshake.h"

#include <glib.h>
#include <linux/fuse.h>
#include <stdbool.h>
#include <unistd.h>

static _Thread_local bool is_answering_init;

void handle_init(G_GNUC_UNUSED void *data, struct fuse_conn_info *connection)
{
    /* No byte changes under an inode (the log only grows), so reads need not ask whether one has.
     */
    connection->want &= ~(FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_ASYNC_DIO);
    /* A release is a background request. Held back behind readers, it would come after a lookup. */
    connection->max_background = UINT16_MAX;
    connection->congestion_threshold = UINT16_MAX;
    is_answering_init = connection->capable & FUSE_CAP_PARALLEL_DIROPS;
}

/*
 * libfuse 3.14 agrees to parallel lookups but leaves the flag out of its answer. The kernel would
 * then hold up every lookup in a version's folder while one of them makes a computed file.
 */
static ssize_t device_write(int fd, struct iovec *parts, int count, G_GNUC_UNUSED void *data)
{
    if (is_answering_init && count > 1)
        ((struct fuse_init_out *)parts[1].iov_base)->flags |= FUSE_PARALLEL_DIROPS;
    is_answering_init = false;
    return writev(fd, parts, count);
}

static ssize_t device_read(int fd, void *bytes, size_t size, G_GNUC_UNUSED void *data)
{
    return read(fd, bytes, size);
}

void handshake_prepare(struct fuse_session *session)
{
    static const struct fuse_custom_io DEVICE = {.writev = device_write, .read = device_read};
    fuse_session_custom_io(session, &DEVICE, fuse_session_fd(session));
}
