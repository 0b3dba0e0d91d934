#include "fs/job/import.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fs/job/target.h"
#include "store/base/file.h"
#include "store/base/progress.h"

enum {
    COPY_BYTES = 1 << 20
};

struct Import {
    const ImportRequest *request;
    Change change;
    Origin origin;
    char *source; /* for the log */
    InputFile file;
};

void input_file_close(InputFile *file)
{
    if (file->fd >= 0)
        close(file->fd);
}

static bool read_options(Change *change, const ImportRequest *request, GError **error)
{
    if (request->mode && !job_parse_mode(request->mode, &change->mode, error))
        return false;
    if (!job_check_change(change->mode, request->interval, request->overrides, error))
        return false;
    if (!request->path && !(change->mode == MODE_DELETE && request->interval))
        return fail(error, ERROR_USAGE,
                    "name a FILE, or - for standard input; only --mode delete --interval "
                    "works without one");
    if (request->if_version &&
        !g_ascii_string_to_signed(request->if_version, 10, 0, INT64_MAX, &change->if_version, NULL))
        return fail(error, ERROR_USAGE, "--if-version takes a version's number, not \"%s\"",
                    request->if_version);

    change->has_if_version = request->if_version != NULL;
    change->force = request->force;
    change->interval = request->interval;
    change->overrides = request->overrides;
    return true;
}

static bool open_argument(InputFile *file, const char *path, GError **error)
{
    file->fd = g_str_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    return file->fd >= 0 || fail_errno(error, "cannot open %s", path);
}

static bool copy_stream(const InputFile *stream, InputFile *copy, GError **error)
{
    g_autofree char *buffer = g_malloc(COPY_BYTES);
    for (;;) {
        ssize_t size = TEMP_FAILURE_RETRY(read(stream->fd, buffer, COPY_BYTES));
        if (size < 0)
            return fail_errno(error, "cannot read %s", stream->name);
        if (size == 0)
            return true;
        if (!file_write(copy->fd, buffer, (size_t)size, error))
            return false;
        copy->size += size;
        progress_report("Megabytes received", copy->size / 1000000, 0);
    }
}

/* An input is read at any offset and more than once, so a stream is first copied to a file. */
static bool make_seekable(InputFile *file, Store *store, GError **error)
{
    struct stat status;
    if (fstat(file->fd, &status) < 0)
        return fail_errno(error, "cannot read %s", file->name);
    if (S_ISREG(status.st_mode) && lseek(file->fd, 0, SEEK_CUR) == 0) {
        file->size = status.st_size;
        return true;
    }

    g_auto(InputFile) stream = *file;
    file->fd = file_open_scratch(store_scratch_directory(store), error);
    return file->fd >= 0 && copy_stream(&stream, file, error);
}

static char *source_name(const char *path)
{
    if (!path)
        return NULL;
    return g_str_equal(path, "-") ? g_strdup("stdin") : g_path_get_basename(path);
}

Import *import_new(const ImportRequest *request, GError **error)
{
    g_autoptr(Import) import = g_new0(Import, 1);
    import->request = request;
    import->source = source_name(request->path);
    import->file = (InputFile){.name = import->source, .fd = -1};
    import->change.mode = MODE_UPDATE;
    if (!read_options(&import->change, request, error))
        return NULL;

    import->origin = job_origin(mode_name(import->change.mode), import->source, request->message);
    import->origin.back_dated = request->at != NULL;
    if (request->at && !moment_parse(request->at, &import->origin.at, error))
        return NULL;
    if (request->path && !open_argument(&import->file, request->path, error))
        return NULL;
    return g_steal_pointer(&import);
}

void import_free(Import *import)
{
    input_file_close(&import->file);
    g_free(import->source);
    g_free(import);
}

bool import_may_create(const Import *import)
{
    return import->change.mode != MODE_DELETE;
}

Outcome *import_commit(Import *import, Store *store, const char *dataset, GError **error)
{
    const ImportRequest *request = import->request;
    if (request->path && !make_seekable(&import->file, store, error))
        return NULL;
    if (!import_may_create(import)) {
        g_autoptr(Dataset) existing = target_find_dataset(store, dataset, error);
        if (!existing)
            return NULL;
    }

    Change change = import->change;
    change.input_name = import->source;
    change.open = request->path ? input_open : NULL;
    change.open_data = &import->file;
    /* A stream has no name by which it could be known again. */
    bool is_named = request->path && !g_str_equal(request->path, "-") &&
                    g_file_test(request->path, G_FILE_TEST_IS_REGULAR) &&
                    !g_str_equal(request->path, "/dev/stdin");
    return job_change_by_file(store, dataset, change, is_named ? &import->file : NULL,
                              import->origin, request->dry_run, error);
}
