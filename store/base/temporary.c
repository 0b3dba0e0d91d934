#include "store/base/temporary.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/base/file.h"

#define FOLDER_PREFIX "seriesfs-temporary-"

static int folder_open(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* An empty one may have been made just now, and not be locked yet. */
static void remove_if_abandoned(const char *path)
{
    int fd = folder_open(path);
    if (fd < 0)
        return;
    struct stat status;
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    if (fstat(fd, &status) == 0 && status.st_uid == geteuid() && entries &&
        g_dir_read_name(entries) && flock(fd, LOCK_EX | LOCK_NB) == 0)
        directory_remove(path);
    close(fd);
}

static void remove_abandoned(void)
{
    g_autoptr(GDir) entries = g_dir_open(g_get_tmp_dir(), 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(g_get_tmp_dir(), name, NULL);
        if (g_str_has_prefix(name, FOLDER_PREFIX))
            remove_if_abandoned(path);
    }
}

TemporaryFolder *temporary_folder_new(GError **error)
{
    remove_abandoned();
    char *path = g_dir_make_tmp(FOLDER_PREFIX "XXXXXX", error);
    if (!path)
        return NULL;
    TemporaryFolder *folder = g_new(TemporaryFolder, 1);
    *folder = (TemporaryFolder){path, folder_open(path)};
    /* Where a folder cannot be locked, nobody can take it for abandoned either. */
    if (folder->lock >= 0)
        flock(folder->lock, LOCK_EX);
    return folder;
}

void temporary_folder_free(TemporaryFolder *folder)
{
    directory_remove(folder->path);
    if (folder->lock >= 0)
        close(folder->lock);
    g_free(folder->path);
    g_free(folder);
}
