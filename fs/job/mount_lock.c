/* The lock that a mount holds on its store, and waiting for a mount from outside. */
#include "fs/job/mount_lock.h"

#include <fcntl.h>
#include <unistd.h>

#include "store/base/file.h"
#include "store/db/store.h"

enum {
    POLL_MICROS = 1000,
    LEASE_MOST_MICROS = 30000, /* NAME_LEASE_SECONDS under the slowest clock, and a margin */
    NOTICE_POLLS = 2000,       /* how long a daemon may take to notice that its mount has gone */
};

static char *lock_path(const char *directory)
{
    return g_build_filename(directory, STORE_MOUNT_LOCK_NAME, NULL);
}

/* The lock is one of an open file description: unlike flock(), it can be seen without taking it. */
static bool lock_is_held(const char *directory)
{
    g_autofree char *path = lock_path(directory);
    return file_is_locked(path);
}

/* The mount point that the lock file names, or NULL. */
static char *lock_point(const char *directory)
{
    g_autofree char *path = lock_path(directory);
    g_autofree char *point = NULL;
    return g_file_get_contents(path, &point, NULL, NULL) && *point ? g_steal_pointer(&point) : NULL;
}

/* Processes that have the same user and mount namespace can reach the same mounts. */
static char *mount_view_print(void)
{
    g_autofree char *namespace = g_file_read_link("/proc/self/ns/mnt", NULL);
    return g_strdup_printf("%u %s", geteuid(), namespace ?: "");
}

static bool daemon_sees_same_mounts(const char *directory)
{
    g_autofree char *path = lock_path(directory);
    g_autofree char *text = NULL;
    g_autofree char *own = mount_view_print();
    size_t size = 0;
    return g_file_get_contents(path, &text, &size, NULL) && strlen(text) < size &&
           g_str_equal(text + strlen(text) + 1, own);
}

char *mount_find_store(const char *path)
{
    g_autofree char *link = g_build_filename(path, STORE_LINK, NULL);
    return g_file_read_link(link, NULL);
}

/*
 * Waits until the store's daemon has answered a request or has gone. Returns its mount point if it
 * is still there. One that cannot be reached was just unmounted, unless it is another user's or in
 * another namespace: that gets only @foreign_polls.
 */
static char *daemon_settle(const char *directory, int foreign_polls)
{
    for (int polls = 0; lock_is_held(directory);) {
        g_autofree char *point = lock_point(directory);
        g_autofree char *answer = point ? mount_find_store(point) : NULL;
        if (answer || (point && polls++ >= (daemon_sees_same_mounts(directory) ? NOTICE_POLLS
                                                                               : foreign_polls)))
            return g_steal_pointer(&point);
        g_usleep(POLL_MICROS);
    }
    return NULL;
}

char *mount_find_point(const char *directory)
{
    return daemon_settle(directory, NOTICE_POLLS / 20);
}

char *mount_settle_store(const char *path)
{
    char *directory = mount_find_store(path);
    if (directory)
        return directory;
    g_free(mount_find_point(path));
    return g_strdup(path);
}

void mount_outlast_names(const char *directory)
{
    if (lock_is_held(directory))
        g_usleep(LEASE_MOST_MICROS);
}

void mount_lock_await(const char *directory)
{
    g_free(daemon_settle(directory, NOTICE_POLLS));
}

static bool lock_acquire(int fd, const char *directory, GError **error)
{
    while (fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) != 0) {
        if (errno != EAGAIN && errno != EACCES)
            return fail_errno(error, "cannot lock %s", directory);
        g_autofree char *point = daemon_settle(directory, NOTICE_POLLS);
        if (point)
            return fail(error, ERROR_BUSY, "%s is already mounted at %s", directory, point);
    }
    return true;
}

int mount_lock_take(const char *directory, char **stale_point, GError **error)
{
    g_autofree char *path = lock_path(directory);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0) {
        error_set_errno(error, "cannot open %s", path);
        return -1;
    }
    if (!lock_acquire(fd, directory, error)) {
        close(fd);
        return -1;
    }
    *stale_point = lock_point(directory);
    return fd;
}

bool mount_lock_name(int lock, const char *point, GError **error)
{
    /* Written before it is cut, so that its block is there even if the disk is full. */
    g_autofree char *view = mount_view_print();
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s%c%s", point, '\0', view);
    return file_write_at(lock, text->str, text->len, 0, error) &&
           (ftruncate(lock, (off_t)text->len) == 0 || fail_errno(error, "cannot write mount.lock"));
}
