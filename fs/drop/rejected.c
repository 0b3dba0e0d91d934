/* Moves refused files to rejected/ without ever overwriting one. */
#include "fs/drop/rejected.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/base/file.h"
#include "store/base/system_log.h"
#include "store/base/text.h"

/* Held from finding a name free to filling it. */
static pthread_mutex_t naming = PTHREAD_MUTEX_INITIALIZER;

static char *reason_path(const char *path)
{
    return g_strconcat(path, STORE_REASON_SUFFIX, NULL);
}

static bool paths_equal(const char *a, const char *b)
{
    int fds[] = {open(a, O_RDONLY | O_CLOEXEC), open(b, O_RDONLY | O_CLOEXEC)};
    bool equal = fds[0] >= 0 && fds[1] >= 0 && files_equal(fds[0], fds[1]);
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    return equal;
}

/* x.csv.gz becomes x~TIME.csv.gz, so that it can still be dropped as it is. */
static char *dated_path(const char *directory, const char *name)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%Y%m%d-%H%M%S-%f");
    int stem = 1 + (int)strcspn(name + 1, ".");
    return g_strdup_printf("%s/%.*s~%s%s", directory, stem, name, time, name + stem);
}

/* Frees @name for the file at @newcomer. A job that sends one bad file every hour leaves one. */
static bool make_way(const char *directory, const char *name, const char *newcomer, GError **error)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    struct stat status;
    if (stat(path, &status) != 0 || (newcomer && paths_equal(path, newcomer)))
        return true;
    g_autofree char *dated = dated_path(directory, name);
    if (rename(path, dated) != 0)
        return fail_errno(error, "cannot rename %s", path);
    g_autofree char *reason = reason_path(path);
    g_autofree char *dated_reason = reason_path(dated);
    return rename(reason, dated_reason) == 0 || errno == ENOENT ||
           fail_errno(error, "cannot rename %s", reason);
}

static bool move_in(const char *from, const char *path, const char *directory, GError **error)
{
    if (rename(from, path) != 0)
        return fail_errno(error, "cannot move %s to %s", from, path);
    return file_sync_path(directory, error);
}

static bool keep(const char *directory, const char *name, const char *from, const char *reason,
                 GError **error)
{
    if (g_mkdir_with_parents(directory, 0700) != 0)
        return fail_errno(error, "cannot make %s", directory);
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autofree char *beside = reason_path(path);
    g_autofree char *shown = text_printable(reason, -1, "\n");
    g_autofree char *text = g_strconcat(shown, "\n", NULL);
    return make_way(directory, name, from, error) &&
           (!from || move_in(from, path, directory, error)) &&
           g_file_set_contents_full(beside, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
}

static char *kept_name(const SpoolLabel *label)
{
    return g_strconcat(name_shortened(label->name),
                       g_str_has_suffix(label->name, STORE_REASON_SUFFIX) ? ".txt" : "", NULL);
}

void rejected_keep(Store *store, const SpoolLabel *label, Spool *spool, const char *reason)
{
    g_autofree char *directory = store_rejected_directory(store, label->dataset);
    g_autofree char *name = kept_name(label);
    g_autofree char *from = spool ? g_steal_pointer(&spool->path) : NULL;
    g_autoptr(GError) error = NULL;
    /* Whoever sees the file in rejected/ may delete their own copy. */
    if (from)
        file_sync_path(from, NULL);
    pthread_mutex_lock(&naming);
    if (!keep(directory, name, from, reason, &error))
        system_log(LOG_ERR, "%s was refused (%s), and then: %s", label->name, reason,
                   error->message);
    pthread_mutex_unlock(&naming);
}

char *rejected_take_reason(const char *path)
{
    g_autofree char *reason = reason_path(path);
    char *text = NULL;
    g_file_get_contents(reason, &text, NULL, NULL);
    unlink(reason);
    return text;
}

void rejected_withdraw_reason(Store *store, const SpoolLabel *label)
{
    g_autofree char *directory = store_rejected_directory(store, label->dataset);
    g_autofree char *name = kept_name(label);
    g_autofree char *path = g_build_filename(directory, name, NULL);
    if (access(path, F_OK) != 0)
        g_free(rejected_take_reason(path));
}
