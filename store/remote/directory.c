/*
 * A remote in a directory, which others may write too, also over NFS. Below the top, each part of a
 * key is opened on its own and no link is followed. An object is written and synced under another
 * name first.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/base/file.h"
#include "store/remote/kind.h"

#define UNFINISHED_PREFIX ".seriesfs-unfinished-"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

typedef int Descriptor;

static void descriptor_close(Descriptor fd)
{
    int saved = errno;
    close(fd);
    errno = saved;
}

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Descriptor, descriptor_close, -1)

/* Some filesystems, such as CIFS, cannot sync a folder, and do not need to. */
static bool folder_sync(int folder)
{
    return fsync(folder) == 0 || errno == EINVAL;
}

static int child_open(int parent, const char *name, int flags, bool make)
{
    flags |= O_RDONLY | O_DIRECTORY | O_CLOEXEC;
    int child = openat(parent, name, flags);
    if (child >= 0 || errno != ENOENT || !make)
        return child;
    if ((mkdirat(parent, name, 0777) != 0 && errno != EEXIST) || !folder_sync(parent))
        return -1;
    return openat(parent, name, flags);
}

static int top_open(const char *path, bool make)
{
    int top = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (top >= 0 || errno != ENOENT || !make)
        return top;
    g_autofree char *above = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_auto(Descriptor) parent = top_open(above, true);
    return parent < 0 ? -1 : child_open(parent, name, 0, true);
}

/* Opens the folder named by the first @length bytes of @key. -1 and errno on failure. */
static int folder_open(const Remote *remote, const char *key, size_t length, bool make)
{
    g_autofree char *path = g_strndup(key, length);
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    int folder = top_open(remote->location, make);
    for (char **part = parts; folder >= 0 && *part && **part; part++) {
        g_auto(Descriptor) parent = folder;
        folder = child_open(parent, *part, O_NOFOLLOW, make);
    }
    return folder;
}

static const char *key_name(const char *key)
{
    const char *slash = strrchr(key, '/');
    return slash ? slash + 1 : key;
}

static int parent_open(const Remote *remote, const char *key, bool make)
{
    return folder_open(remote, key, (size_t)(key_name(key) - key), make);
}

/* Takes the cause from errno. */
static bool key_fail(const Remote *remote, const char *verb, const char *key, GError **error)
{
    if (errno == ELOOP || errno == ENOTDIR)
        return fail(error, ERROR_REFUSED,
                    "cannot %s %s/%s: a part of that path is a symbolic link, or is not a folder",
                    verb, remote->location, key);
    if (errno == EEXIST)
        return fail(error, ERROR_EXISTS, "%s/%s exists already", remote->location, key);
    return fail_errno(error, "cannot %s %s/%s", verb, remote->location, key);
}

static GBytes *directory_get(Remote *remote, const char *key, int64_t offset, size_t size,
                             G_GNUC_UNUSED bool whole, GError **error)
{
    /* Without O_NONBLOCK, a pipe in the object's place would be waited for. */
    const int flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    g_auto(Descriptor) folder = parent_open(remote, key, false);
    g_auto(Descriptor) fd = folder < 0 ? -1 : openat(folder, key_name(key), flags);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0) {
        key_fail(remote, "read", key, error);
        return NULL;
    }
    if (!S_ISREG(status.st_mode)) {
        error_set(error, ERROR_DAMAGED, "%s/%s is not a file", remote->location, key);
        return NULL;
    }

    size = MIN(size, (size_t)MAX(status.st_size - offset, 0));
    g_autofree char *bytes = g_malloc(size);
    if (file_read_at(fd, bytes, size, offset, error))
        return g_bytes_new_take(g_steal_pointer(&bytes), size);
    g_prefix_error(error, "%s/%s: ", remote->location, key);
    return NULL;
}

/* NFS has links but no exclusive rename; FAT and exFAT have it the other way round. */
static bool name_take(int folder, const char *unfinished, const char *name)
{
    if (linkat(folder, unfinished, folder, name, 0) == 0)
        return true;
    return (errno == EPERM || errno == EOPNOTSUPP || errno == ENOSYS) &&
           renameat2(folder, unfinished, folder, name, RENAME_NOREPLACE) == 0;
}

static bool directory_put(Remote *remote, const char *key, const RemoteContent *content,
                          bool replace, GError **error)
{
    g_autofree char *id = g_uuid_string_random();
    g_autofree char *unfinished = g_strconcat(UNFINISHED_PREFIX, id, NULL);
    g_auto(Descriptor) folder = parent_open(remote, key, true);
    int fd =
        folder < 0 ? -1 : openat(folder, unfinished, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return key_fail(remote, "write", key, error);

    bool written = (content->bytes ? file_write(fd, content->bytes, (size_t)content->size, NULL)
                                   : file_copy(content->fd, content->size, fd, NULL)) &&
                   fsync(fd) == 0;
    descriptor_close(fd);
    bool named = written && (replace ? renameat(folder, unfinished, folder, key_name(key)) == 0
                                     : name_take(folder, unfinished, key_name(key)));
    int cause = errno;
    unlinkat(folder, unfinished, 0);
    /* Also if the name was taken, as the caller may now rely on an object that is not synced. */
    if (written && !folder_sync(folder))
        return key_fail(remote, "sync", key, error);
    errno = cause;
    return named || key_fail(remote, "write", key, error);
}

static bool directory_remove_key(Remote *remote, const char *key, GError **error)
{
    g_auto(Descriptor) folder = parent_open(remote, key, false);
    return (folder >= 0 && unlinkat(folder, key_name(key), 0) == 0) || errno == ENOENT ||
           key_fail(remote, "remove", key, error);
}

static bool entry_is_folder(DIR *listing, const struct dirent *entry)
{
    struct stat status;
    if (entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_DIR;
    return fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISDIR(status.st_mode);
}

static bool directory_list(Remote *remote, const char *folder, const char *after, GPtrArray *names,
                           GError **error)
{
    int fd = folder_open(remote, folder, strlen(folder), false);
    if (fd < 0)
        return errno == ENOENT || key_fail(remote, "list", folder, error);
    g_autoptr(DIR) listing = fdopendir(fd);
    if (!listing) {
        descriptor_close(fd);
        return key_fail(remote, "list", folder, error);
    }

    while (names->len <= REMOTE_NAMES_MAX) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry)
            return errno == 0 || key_fail(remote, "list", folder, error);
        const char *name = entry->d_name;
        if (g_str_equal(name, ".") || g_str_equal(name, "..") ||
            g_str_has_prefix(name, UNFINISHED_PREFIX))
            continue;
        g_autofree char *listed =
            g_strconcat(name, entry_is_folder(listing, entry) ? "/" : "", NULL);
        if (!after || strcmp(listed, after) > 0)
            g_ptr_array_add(names, g_steal_pointer(&listed));
    }
    return true;
}

Remote *directory_remote_open(const char *path)
{
    static const RemoteKind KIND = {directory_get, directory_put, directory_remove_key,
                                    directory_list, NULL};
    Remote *remote = g_new0(Remote, 1);
    remote->kind = &KIND;
    remote->location = g_canonicalize_filename(path, NULL);
    return remote;
}
