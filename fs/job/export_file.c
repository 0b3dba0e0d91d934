/* Exports to a file: it is written in full under a hidden name, synced, and then renamed. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fs/job/export.h"
#include "store/output/append.h"
#include "store/output/csv.h"
#include "store/output/parquet/parquet.h"
#include "store/output/xlsx/xlsx.h"

/* What a writer works with. The descriptors are -1 until they are open. */
typedef struct {
    Snapshot *snapshot;
    char *path;   /* past any symbolic link */
    char *hidden; /* NULL unless it exists */
    int directory, fd;
    InputFile old; /* the file whose rows are kept */
} Output;

static void output_clear(Output *output)
{
    if (output->hidden)
        unlink(output->hidden);
    const int open_ones[] = {output->fd, output->old.fd, output->directory};
    for (size_t i = 0; i < G_N_ELEMENTS(open_ones); i++)
        if (open_ones[i] >= 0)
            close(open_ones[i]);
    g_free(output->hidden);
    g_free(output->path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Output, output_clear)

static bool write_csv(const Output *output, GError **error)
{
    g_autoptr(Source) source = export_open_rows(output->snapshot, error);
    if (output->old.fd >= 0)
        return append_csv(&output->old, source, output->fd, error);
    return csv_write_source(source, output->fd, error);
}

static bool write_parquet(const Output *output, GError **error)
{
    if (output->old.fd < 0)
        return parquet_write(export_open_rows, output->snapshot, output->fd, error);
    g_autoptr(Source) source = export_open_rows(output->snapshot, error);
    return append_parquet(&output->old, source, output->fd, error);
}

static bool write_xlsx(const Output *output, GError **error)
{
    const Snapshot *snapshot = output->snapshot;
    if (!xlsx_check_size(snapshot->version->schema, snapshot->version->rows, error))
        return false;
    g_autoptr(Source) source = export_open_rows(output->snapshot, error);
    const char *scratch_directory = store_scratch_directory(snapshot->store);
    if (output->old.fd >= 0)
        return append_xlsx(&output->old, source, output->fd, scratch_directory, error);
    return xlsx_write_source(source, output->fd, scratch_directory, error);
}

static const struct FileFormat {
    const char *extension;
    bool (*write)(const Output *output, GError **error);
} FORMATS[] = {
    {".csv", write_csv},
    {".parquet", write_parquet},
    {".xlsx", write_xlsx},
};

static const struct FileFormat *find_format(const char *path, GError **error)
{
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < G_N_ELEMENTS(FORMATS); i++)
        if (g_ascii_strcasecmp(extension, FORMATS[i].extension) == 0)
            return &FORMATS[i];
    error_set(error, ERROR_REFUSED,
              "cannot export to %s: a file's name must end in .csv, .parquet or .xlsx", path);
    return NULL;
}

bool export_file_check(const char *path, GError **error)
{
    return find_format(path, error) != NULL;
}

/* The new file gets the old one's permissions, and never replaces one that is write-protected. */
static bool take_over(Output *output, bool append, GError **error)
{
    struct stat status;
    if (stat(output->path, &status) < 0)
        return errno == ENOENT || fail_errno(error, "cannot look at it");
    if (!S_ISREG(status.st_mode))
        return fail(error, ERROR_REFUSED, "it is not a regular file");
    if (access(output->path, W_OK) < 0)
        return fail_errno(error, "cannot replace it");
    /* Some filesystems have no owners or modes, and only root can give a file away. */
    if (fchown(output->fd, status.st_uid, status.st_gid) < 0)
        g_debug("the owner of %s is not kept", output->path);
    fchmod(output->fd, status.st_mode & ACCESSPERMS);

    if (!append || !status.st_size)
        return true;
    output->old.fd = open(output->path, O_RDONLY | O_CLOEXEC);
    output->old.size = status.st_size;
    return output->old.fd >= 0 || fail_errno(error, "cannot read it");
}

static bool output_open(Output *output, bool append, GError **error)
{
    g_autofree char *directory = g_path_get_dirname(output->path);
    output->directory = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (output->directory < 0)
        return fail_errno(error, "cannot open its folder");
    /* Of two appends at once, the second must start from the first one's file. */
    if (append)
        flock(output->directory, LOCK_EX);

    g_autofree char *hidden = g_build_filename(directory, ".seriesfs-export-XXXXXX", NULL);
    output->fd = g_mkstemp_full(hidden, O_RDWR | O_CLOEXEC, DEFFILEMODE);
    if (output->fd < 0)
        return fail_errno(error, "cannot write in its folder");
    output->hidden = g_steal_pointer(&hidden);
    return take_over(output, append, error);
}

static bool output_publish(Output *output, GError **error)
{
    if (fsync(output->fd) < 0 || rename(output->hidden, output->path) < 0)
        return fail_errno(error, "cannot put it in place");
    g_clear_pointer(&output->hidden, g_free);
    return fsync(output->directory) == 0 || errno == EINVAL ||
           fail_errno(error, "cannot sync its folder");
}

bool export_file(const char *path, bool append, Snapshot *snapshot, GError **error)
{
    const struct FileFormat *format = find_format(path, error);
    if (!format)
        return false;
    g_auto(Output) output = {.snapshot = snapshot,
                             .path = realpath(path, NULL) ?: g_strdup(path),
                             .directory = -1,
                             .fd = -1,
                             .old = {.name = path, .fd = -1}};
    if (output_open(&output, append, error) && format->write(&output, error) &&
        output_publish(&output, error))
        return true;
    g_prefix_error(error, "cannot export to %s: ", path);
    return false;
}
