#include "store/db/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "store/base/blocking.h"

struct StoreLock {
    int fd;
};

static StoreLock *lock_take(const char *path, int flags, int operation, GError **error)
{
    about_to_block();
    int fd = open(path, flags | O_CLOEXEC, 0600), status = -1;
    while (fd >= 0 && (status = flock(fd, operation)) != 0 && errno == EINTR)
        ;
    if (status == 0)
        return g_memdup2(&(StoreLock){fd}, sizeof(StoreLock));
    error_set_errno(error, "cannot lock %s", path);
    if (fd >= 0)
        close(fd);
    return NULL;
}

/* These two lock a folder, since a prune must work on a disk that has no room for a new file. */
StoreLock *store_lock_to_erase(Store *store, GError **error)
{
    return lock_take(store_scratch_directory(store), O_RDONLY, LOCK_SH, error);
}

StoreLock *store_lock_to_keep_chunks(Store *store, GError **error)
{
    return lock_take(store_scratch_directory(store), O_RDONLY, LOCK_EX, error);
}

StoreLock *store_lock_to_sync(Store *store, GError **error)
{
    g_autofree char *path = g_build_filename(store_directory(store), "sync.lock", NULL);
    return lock_take(path, O_RDWR | O_CREAT, LOCK_EX, error);
}

void store_lock_release(StoreLock *lock)
{
    close(lock->fd);
    g_free(lock);
}
