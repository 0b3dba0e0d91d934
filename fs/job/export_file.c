/* Exports to a file: it is written in full under a hidden name, synced, and then renamed. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fs/job/export.h"
#include "store/edit/imprint.h"
#include "store/output/format.h"

/* What a writer works with. The descriptors are -1 until they are open. */
typedef struct {
    const ExportRows *rows;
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

static bool output_write(const Output *output, const OutputFormat *format, GError **error)
{
    const ExportRows *sent = output->rows;
    const Version *version = sent->snapshot->version;
    Store *store = sent->snapshot->store;
    g_auto(Imprint) imprint = {0};
    if (!imprint_of_version(store, version->dataset, version->number, sent->selectors, &imprint,
                            error))
        return false;
    g_autofree char *printed = imprint_print(&imprint);
    const OutputRows rows = {sent->open, sent->data, store_scratch_directory(store), printed, NULL};
    if (format->check_size && !format->check_size(sent->schema, sent->count, error))
        return false;
    if (output->old.fd < 0)
        return format->write(&rows, output->fd, error);
    return format->append ? format->append(&output->old, &rows, output->fd, error)
                          : fail(error, ERROR_REFUSED, "such a file cannot be appended to");
}

/* As in ".csv, .parquet or .xlsx". */
static char *list_extensions(void)
{
    GString *text = g_string_new(NULL);
    const char *held = NULL;
    for (const OutputFormat *format = OUTPUT_FORMATS; format->extension; format++) {
        if (format->holds_tables && held)
            g_string_append_printf(text, "%s.%s", text->len ? ", " : "", held);
        held = format->holds_tables ? format->extension : held;
    }
    g_string_append_printf(text, " or .%s", held);
    return g_string_free(text, false);
}

static const OutputFormat *find_format(const char *path, GError **error)
{
    const OutputFormat *format = output_format_find(path);
    if (format && format->holds_tables)
        return format;
    g_autofree char *extensions = list_extensions();
    error_set(error, ERROR_REFUSED, "cannot export to %s: a file's name must end in %s", path,
              extensions);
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

bool export_file(const char *path, bool append, const ExportRows *rows, GError **error)
{
    const OutputFormat *format = find_format(path, error);
    if (!format)
        return false;
    g_auto(Output) output = {.rows = rows,
                             .path = realpath(path, NULL) ?: g_strdup(path),
                             .directory = -1,
                             .fd = -1,
                             .old = {.name = path, .fd = -1}};
    if (output_open(&output, append, error) && output_write(&output, format, error) &&
        output_publish(&output, error))
        return true;
    g_prefix_error(error, "cannot export to %s: ", path);
    return false;
}
