/* Checks and clears mount points, as root by system calls and otherwise through fusermount3. */
#include "fs/mount/point.h"

#include <sys/mount.h>
#include <sys/vfs.h>

#include "fs/job/mount_lock.h"

bool point_is_stale(const char *path)
{
    struct statfs disk; /* unlike stat(), this is never answered from a cache */
    return statfs(path, &disk) != 0 && (errno == ENOTCONN || errno == ECONNABORTED);
}

bool point_unmount(const char *path, bool lazily, GError **error)
{
    if (umount2(path, lazily ? MNT_DETACH : 0) == 0)
        return true;
    if (errno == EBUSY)
        return fail(error, ERROR_BUSY, "%s is in use: close its files, and leave its folders",
                    path);
    if (errno != EPERM)
        return fail_errno(error, "cannot unmount %s", path);

    const char *words[] = {"fusermount3", lazily ? "-uz" : "-u", "--", path, NULL};
    g_autofree char *complaint = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, &complaint,
                      &status, error))
        return false;
    return status == 0 || fail(error, ERROR_SYSTEM, "%s", g_strchomp(complaint));
}

static bool is_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return g_str_has_prefix(path, folder) && (!path[length] || path[length] == '/' || length == 1);
}

static bool check_free(const char *point, const char *store_directory, GError **error)
{
    g_autofree char *other = mount_find_store(point);
    if (other)
        return fail(error, ERROR_BUSY, "%s is already mounted at %s", other, point);
    if (!g_file_test(point, G_FILE_TEST_IS_DIR))
        return fail(error, ERROR_REFUSED, "%s is not a folder", point);
    g_autofree char *store = realpath(store_directory, NULL);
    if (store && (is_within(point, store) || is_within(store, point)))
        return fail(error, ERROR_REFUSED,
                    "the store %s and the mount point %s must not lie within each other",
                    store_directory, point);
    return true;
}

char *point_prepare(const char *path, const char *store_directory, GError **error)
{
    if (point_is_stale(path) && !point_unmount(path, true, error))
        return NULL;
    g_autofree char *point = g_mkdir_with_parents(path, 0777) == 0 ? realpath(path, NULL) : NULL;
    if (!point) {
        error_set_errno(error, "cannot use %s as a mount point", path);
        return NULL;
    }
    return check_free(point, store_directory, error) ? g_steal_pointer(&point) : NULL;
}
