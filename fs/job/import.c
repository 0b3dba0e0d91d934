#include "fs/job/import.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fs/job/imported_file.h"
#include "fs/job/target.h"
#include "store/base/file.h"
#include "store/base/progress.h"
#include "store/select/selector.h"

enum {
    COPY_BYTES = 1 << 20,
    NAMES_LOGGED = 3,
};

struct Import {
    const ImportRequest *request;
    Change change;
    Origin origin;
    char *source; /* for the log */
    Selection scope;
    size_t count;
    GStrv names;
    InputFile *files;
};

void input_file_close(InputFile *file)
{
    if (file->fd >= 0)
        close(file->fd);
}

static bool read_scope(Selection *scope, const ImportRequest *request, GError **error)
{
    g_autoptr(GError) cause = NULL;
    for (GStrv where = request->where; where && *where; where++) {
        g_auto(GStrv) sides = g_strsplit(*where, "=", 2);
        if (g_strv_length(sides) < 2 || !selection_add_where(scope, NULL, sides[0], sides[1], NULL))
            return fail(error, ERROR_USAGE, "--where takes COLUMN=VALUE, not \"%s\"", *where);
    }
    return !request->columns ||
           selection_add(scope, NULL, SELECTOR_COLUMNS, request->columns, &cause) ||
           fail(error, ERROR_USAGE, "--columns: %s", cause->message);
}

static bool read_options(Change *change, const ImportRequest *request, GError **error)
{
    if (request->mode && !job_parse_mode(request->mode, &change->mode, error))
        return false;
    if (!job_check_change(change->mode, request->interval, request->overrides, error) ||
        (request->format && !input_check_format(request->format, error)))
        return false;
    if (!*request->paths && !request->open_rows &&
        !(change->mode == MODE_DELETE && (request->interval || request->where)))
        return fail(
            error, ERROR_USAGE,
            "name a FILE, or - for standard input; only --mode delete with --interval or --where "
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
    file->fd = file_open_scratch(store ? store_scratch_directory(store) : g_get_tmp_dir(), error);
    return file->fd >= 0 && copy_stream(&stream, file, error);
}

/* As "a.csv, b.csv, c.csv and 2 more", or NULL if there is none. */
static char *names_summarize(GStrv names, size_t count)
{
    if (!count)
        return NULL;
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < MIN(count, NAMES_LOGGED); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", names[i]);
    if (count > NAMES_LOGGED)
        g_string_append_printf(text, " and %zu more", count - NAMES_LOGGED);
    return g_string_free(text, false);
}

/* All stay open until the commit, which may read them again, and 1,024 is the usual soft limit. */
static bool open_arguments(Import *import, GError **error)
{
    struct rlimit limit;
    if (import->count > 1 && getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    for (size_t i = 0; i < import->count; i++)
        if (!open_argument(&import->files[i], import->request->paths[i], error))
            return false;
    return true;
}

/* An input is read by its name's extension, so @format is added to a name that lacks it. */
static char *name_of(const char *path, const char *format)
{
    g_autofree char *name = g_str_equal(path, "-") ? g_strdup("stdin") : g_path_get_basename(path);
    g_autofree char *ending = format ? g_strconcat(".", format, NULL) : g_strdup("");
    return g_strconcat(name, g_str_has_suffix(name, ending) ? "" : ending, NULL);
}

Import *import_new(const ImportRequest *request, GError **error)
{
    g_autoptr(Import) import = g_new(Import, 1);
    size_t count = g_strv_length((GStrv)request->paths);
    *import = (Import){.request = request,
                       .change = {.mode = MODE_UPDATE, .scope = &import->scope},
                       .scope = selection_all(),
                       .count = count,
                       .names = g_new0(char *, count + 1),
                       .files = g_new(InputFile, count + 1)};
    for (size_t i = 0; i < count; i++) {
        import->names[i] = name_of(request->paths[i], request->format);
        import->files[i] = (InputFile){.name = import->names[i], .fd = -1};
    }
    import->source =
        request->open_rows ? g_strdup(request->rows_name) : names_summarize(import->names, count);
    if (!read_options(&import->change, request, error) ||
        !read_scope(&import->scope, request, error))
        return NULL;

    import->origin = job_origin(mode_name(import->change.mode), import->source, request->message);
    import->origin.memo_name = request->memo_name;
    import->origin.memo_value = request->memo_value;
    import->origin.back_dated = request->at != NULL;
    if (request->at && !moment_parse(request->at, &import->origin.at, error))
        return NULL;
    return open_arguments(import, error) ? g_steal_pointer(&import) : NULL;
}

void import_free(Import *import)
{
    for (size_t i = 0; i < import->count; i++)
        input_file_close(&import->files[i]);
    g_free(import->files);
    g_strfreev(import->names);
    selection_clear(&import->scope);
    g_free(import->source);
    g_free(import);
}

bool import_may_create(const Import *import)
{
    return import->change.mode != MODE_DELETE;
}

static Change import_change(const Import *import)
{
    Change change = import->change;
    change.input_name = import->source;
    change.open = import->request->open_rows;
    change.open_data = import->request->rows;
    change.files = import->files;
    change.file_count = import->count;
    return change;
}

Preview *import_preview(Import *import, Store *store, const char *dataset, int64_t rows,
                        GError **error)
{
    if (!import->count) {
        error_set(error, ERROR_USAGE, "--preview needs a FILE, or - for standard input");
        return NULL;
    }
    for (size_t i = 0; i < import->count; i++)
        if (!make_seekable(&import->files[i], store, error))
            return NULL;
    return preview_change(store, dataset, import_change(import), rows, error);
}

/*
 * The names by which the files are known again. A stream has none, and north/log.csv and
 * south/log.csv that come together go by their paths.
 */
static GPtrArray *lasting_names(const Import *import)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) shared = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < import->count; i++)
        if (!g_hash_table_add(seen, import->names[i]))
            g_hash_table_add(shared, import->names[i]);

    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < import->count; i++) {
        const char *path = import->request->paths[i];
        if (g_str_equal(path, "-") || g_str_equal(path, "/dev/stdin") ||
            !g_file_test(path, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(names, NULL);
        else if (g_hash_table_contains(shared, import->names[i]))
            g_ptr_array_add(names, g_canonicalize_filename(path, NULL));
        else
            g_ptr_array_add(names, g_strdup(import->names[i]));
    }
    return names;
}

Outcome *import_commit(Import *import, Store *store, const char *dataset, GError **error)
{
    const ImportRequest *request = import->request;
    for (size_t i = 0; i < import->count; i++)
        if (!make_seekable(&import->files[i], store, error))
            return NULL;
    if (!import_may_create(import)) {
        g_autoptr(Dataset) existing = target_find_dataset(store, dataset, error);
        if (!existing)
            return NULL;
    }

    g_autoptr(GPtrArray) names = lasting_names(import);
    g_autofree char *memo =
        import->count == 1 && names->pdata[0] && !request->format
            ? imported_file_memo(store, dataset, request->paths[0], &import->change)
            : NULL;
    Origin origin = import->origin;
    if (memo) {
        origin.memo_name = IMPORTED_FILE_MEMO;
        origin.memo_value = memo;
    }
    return job_change_by_files(store, dataset, import_change(import),
                               (const char *const *)names->pdata, origin, request->dry_run,
                               request->show_changes, error);
}
