/*
 * The database is written under another name, and renamed once all else is durable. Until then the
 * directory is neither a store nor free to become one.
 */
#include "store/upkeep/backup.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/base/file.h"
#include "store/db/upkeep.h"

static const char PARTIAL_NAME[] = "unfinished-backup";

typedef struct {
    Store *store;
    char *directory, *partial, *rejected;
    int lock;
    int64_t size_bytes;
} Backup;

static void backup_clear(Backup *backup)
{
    if (backup->lock >= 0)
        close(backup->lock);
    g_free(backup->directory);
    g_free(backup->partial);
    g_free(backup->rejected);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Backup, backup_clear)

static bool backup_finds_room(const Backup *backup, GError **error)
{
    bool interrupted = g_file_test(backup->partial, G_FILE_TEST_EXISTS);
    g_autoptr(GDir) entries = g_dir_open(backup->directory, 0, error);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        bool is_ours =
            g_str_has_prefix(name, PARTIAL_NAME) || g_str_equal(name, STORE_REJECTED_NAME);
        if (!g_str_equal(name, "lost+found") && !(interrupted && is_ours))
            return fail(
                error, ERROR_NOT_EMPTY,
                "%s is not empty, and a backup overwrites nothing: name a new or empty directory",
                backup->directory);
    }
    return entries;
}

static bool backup_claim(Backup *backup, GError **error)
{
    const char *directory = backup->directory;
    g_autofree char *inside = g_strconcat(store_directory(backup->store), "/", NULL);
    if (g_str_has_prefix(directory, inside))
        return fail(error, ERROR_REFUSED, "%s is inside the store: name a directory outside it",
                    directory);
    if (g_mkdir_with_parents(directory, 0700) != 0 ||
        (backup->lock = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return fail_errno(error, "cannot make %s", directory);
    /* Some network filesystems cannot lock a directory, which is no reason to have no backup. */
    if (flock(backup->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return fail(error, ERROR_BUSY, "another backup is being written to %s", directory);
    return backup_finds_room(backup, error);
}

/* Deletes what a failed or interrupted backup left, but for the partial database. */
static void backup_discard(const Backup *backup)
{
    g_autofree char *journal = g_strconcat(backup->partial, "-journal", NULL);
    unlink(journal);
    directory_remove(backup->rejected);
}

static bool backup_begin(const Backup *backup, GError **error)
{
    backup_discard(backup);
    int fd = open(backup->partial, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail_errno(error, "cannot make %s", backup->partial);
    close(fd);
    /* EPERM is how a filesystem without permissions answers. */
    if (fchmod(backup->lock, 0700) != 0 && errno != EPERM)
        return fail_errno(error, "cannot make %s private", backup->directory);
    return true;
}

static bool file_duplicate(int from, const struct stat *status, const char *path, GError **error)
{
    int to = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (to < 0)
        return fail_errno(error, "cannot make %s", path);
    const struct timespec times[] = {status->st_atim, status->st_mtim};
    bool copied = file_copy(from, status->st_size, to, error) &&
                  ((futimens(to, times) == 0 && fsync(to) == 0) ||
                   fail_errno(error, "cannot write %s", path));
    close(to);
    return copied;
}

static bool entry_copy(Backup *backup, const char *from, const char *to, GError **error);

static bool folder_copy(Backup *backup, const char *from, const char *to, GError **error)
{
    if (g_mkdir(to, 0700) != 0)
        return fail_errno(error, "cannot make %s", to);
    g_autoptr(GDir) entries = g_dir_open(from, 0, error);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *source = g_build_filename(from, name, NULL);
        g_autofree char *target = g_build_filename(to, name, NULL);
        if (!entry_copy(backup, source, target, error))
            return false;
    }
    return entries && file_sync_path(to, error);
}

/* A user may remove a rejected file at any time. */
static bool entry_copy(Backup *backup, const char *from, const char *to, GError **error)
{
    int fd = open(from, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT || fail_errno(error, "cannot open %s", from);
    struct stat status;
    bool copied = fstat(fd, &status) == 0 || fail_errno(error, "cannot read %s", from);
    if (copied && S_ISDIR(status.st_mode)) {
        copied = folder_copy(backup, from, to, error);
    } else if (copied) {
        copied = file_duplicate(fd, &status, to, error);
        backup->size_bytes += status.st_size;
    }
    close(fd);
    return copied;
}

/* The database first: a refused file is in its folder before the log names it. */
static bool backup_copy(Backup *backup, GError **error)
{
    struct stat status;
    if (!database_copy(backup->store, backup->partial, error))
        return false;
    if (stat(backup->partial, &status) != 0)
        return fail_errno(error, "cannot read %s", backup->partial);
    backup->size_bytes = status.st_size;
    g_autofree char *rejected =
        g_build_filename(store_directory(backup->store), STORE_REJECTED_NAME, NULL);
    return entry_copy(backup, rejected, backup->rejected, error) &&
           file_sync_path(backup->directory, error);
}

static bool backup_finish(const Backup *backup, GError **error)
{
    g_autofree char *database = g_build_filename(backup->directory, STORE_DATABASE_NAME, NULL);
    g_autofree char *parent = g_path_get_dirname(backup->directory);
    if (rename(backup->partial, database) != 0)
        return fail_errno(error, "cannot rename %s", backup->partial);
    return file_sync_path(backup->directory, error) && file_sync_path(parent, error);
}

/* A directory may have a colon in its name, as in `daily-06:00`. */
static bool is_url(const char *text)
{
    const char *scheme = g_uri_peek_scheme(text);
    return scheme && g_str_has_prefix(text + strlen(scheme), "://");
}

bool store_backup(Store *store, const char *directory, int64_t *size_bytes, GError **error)
{
    /* The message leaves it out, as it may hold a password. */
    if (is_url(directory))
        return fail(error, ERROR_REFUSED,
                    "a backup goes into a directory, not to a URL: back up to a disk, and upload "
                    "that copy");
    g_auto(Backup) backup = {
        .store = store, .directory = g_canonicalize_filename(directory, NULL), .lock = -1};
    backup.partial = g_build_filename(backup.directory, PARTIAL_NAME, NULL);
    backup.rejected = g_build_filename(backup.directory, STORE_REJECTED_NAME, NULL);
    if (!backup_claim(&backup, error))
        return false;
    if (!backup_begin(&backup, error) || !backup_copy(&backup, error)) {
        backup_discard(&backup);
        unlink(backup.partial);
        return false;
    }
    *size_bytes = backup.size_bytes;
    return backup_finish(&backup, error);
}
