#include "store/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glib/gstdio.h>
#include <unistd.h>

enum {
    COPY_BYTES = 256 * 1024
};

int file_open_scratch(const char *directory, GError **error)
{
    /* Not O_TMPFILE, which some filesystems lack. */
    g_autofree char *path = g_build_filename(directory, "scratch-XXXXXX", NULL);
    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0)
        error_set_errno(error, "cannot make a scratch file in %s", directory);
    else
        unlink(path);
    return fd;
}

bool file_read_at(int fd, void *bytes, size_t size, off_t offset, GError **error)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(fd, (char *)bytes + done, size - done, offset + (off_t)done);
        if (got == 0)
            return fail(error, ERROR_SYSTEM, "a file became shorter while it was being read");
        if (got < 0 && errno != EINTR)
            return fail_errno(error, "cannot read");
        done += MAX(got, 0);
    }
    return true;
}

/* A negative @offset means the current position. */
bool file_write_at(int fd, const void *bytes, size_t size, off_t offset, GError **error)
{
    for (size_t done = 0; done < size;) {
        const char *rest = (const char *)bytes + done;
        ssize_t put = offset < 0 ? write(fd, rest, size - done)
                                 : pwrite(fd, rest, size - done, offset + (off_t)done);
        if (put < 0 && errno != EINTR)
            return fail_errno(error, "cannot write");
        done += MAX(put, 0);
    }
    return true;
}

bool file_write(int fd, const void *bytes, size_t size, GError **error)
{
    return file_write_at(fd, bytes, size, -1, error);
}

bool file_copy(int from, int64_t size, int to, GError **error)
{
    g_autofree char *buffer = g_malloc(COPY_BYTES);
    for (int64_t offset = 0; offset < size; offset += COPY_BYTES) {
        size_t length = (size_t)MIN(size - offset, COPY_BYTES);
        if (!file_read_at(from, buffer, length, offset, error) ||
            !file_write(to, buffer, length, error))
            return false;
    }
    return true;
}

static int entry_remove(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *place)
{
    remove(path);
    return 0;
}

void directory_remove(const char *path)
{
    nftw(path, entry_remove, 8, FTW_DEPTH | FTW_PHYS);
}

bool file_sync_path(const char *path, GError **error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, "cannot open %s", path);
    bool synced = fsync(fd) == 0 || fail_errno(error, "cannot sync %s", path);
    close(fd);
    return synced;
}

bool files_equal(int a, int b)
{
    struct stat a_status, b_status;
    if (fstat(a, &a_status) != 0 || fstat(b, &b_status) != 0 ||
        a_status.st_size != b_status.st_size)
        return false;
    char a_bytes[BUFSIZ], b_bytes[BUFSIZ];
    for (off_t offset = 0; offset < a_status.st_size; offset += BUFSIZ) {
        size_t size = (size_t)MIN(a_status.st_size - offset, BUFSIZ);
        if (!file_read_at(a, a_bytes, size, offset, NULL) ||
            !file_read_at(b, b_bytes, size, offset, NULL) || memcmp(a_bytes, b_bytes, size) != 0)
            return false;
    }
    return true;
}

bool file_is_locked(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    struct flock lock = {.l_type = F_RDLCK};
    bool held = fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(fd);
    return held;
}
