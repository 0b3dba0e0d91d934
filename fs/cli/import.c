/* seriesfs import: does what saving a file into updates/ does, with more to say about it. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fs/cli/command.h"
#include "store/base/file.h"
#include "store/base/progress.h"
#include "store/input/input.h"

enum {
    COPY_BYTES = 1 << 20
};

static struct {
    char *mode, *interval, *message, *if_version, *at;
    GStrv overrides;
    gboolean dry_run;
} given;

static const GOptionEntry OPTIONS[] = {
    {"mode", 0, 0, G_OPTION_ARG_STRING, &given.mode, "What the file means; see above", "MODE"},
    {"interval", 0, 0, G_OPTION_ARG_STRING, &given.interval,
     "The period to replace or delete: FROM..TO, or 2024-03", "INTERVAL"},
    {"set", 0, 0, G_OPTION_ARG_STRING_ARRAY, &given.overrides,
     "A setting of dataset.ini; [input] keys hold for this file only", "KEY=VALUE"},
    MESSAGE_OPTION(&given.message),
    {"dry-run", 'n', 0, G_OPTION_ARG_NONE, &given.dry_run,
     "Say what would change, and store nothing", NULL},
    {"if-version", 0, 0, G_OPTION_ARG_STRING, &given.if_version,
     "Refuse unless N is the newest version (0: there is none)", "N"},
    {"at", 0, 0, G_OPTION_ARG_STRING, &given.at, "Back-date the version, to mirror a history",
     "TIME"},
    G_OPTION_ENTRY_NULL,
};

static bool read_options(Change *change, bool has_file, GError **error)
{
    if (given.mode && !command_parse_mode(given.mode, &change->mode, error))
        return false;
    if (!command_check_change(change->mode, given.interval, given.overrides, error))
        return false;
    if (!has_file && !(change->mode == MODE_DELETE && given.interval))
        return fail(error, ERROR_USAGE,
                    "name a FILE, or - for standard input; only --mode delete --interval "
                    "works without one");
    if (given.if_version &&
        !g_ascii_string_to_signed(given.if_version, 10, 0, INT64_MAX, &change->if_version, NULL))
        return fail(error, ERROR_USAGE, "--if-version takes a version's number, not \"%s\"",
                    given.if_version);

    change->has_if_version = given.if_version != NULL;
    change->interval = given.interval;
    change->overrides = given.overrides;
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

static bool import_run(char **arguments, GError **error)
{
    const char *dataset = arguments[1], *path = arguments[2];
    Change change = {.mode = MODE_UPDATE};
    if (!read_options(&change, path != NULL, error))
        return false;

    g_autofree char *source = source_name(path);
    Origin origin = command_origin(mode_name(change.mode), source, given.message);
    origin.back_dated = given.at != NULL;
    if (given.at && !moment_parse(given.at, &origin.at, error))
        return false;

    g_auto(InputFile) file = {.name = source, .fd = -1};
    if (path && !open_argument(&file, path, error))
        return false;
    g_autoptr(Store) store = command_open_store(arguments[0], change.mode != MODE_DELETE, error);
    if (!store || (path && !make_seekable(&file, store, error)))
        return false;

    if (change.mode == MODE_DELETE) { /* the one mode that cannot create a dataset */
        g_autoptr(Dataset) existing = command_find_dataset(store, dataset, error);
        if (!existing)
            return false;
    }

    change.input_name = source;
    change.open = path ? input_open : NULL;
    change.open_data = &file;
    return command_change(store, dataset, change, &origin, given.dry_run, error);
}

const Command IMPORT_COMMAND = {
    .name = "import",
    .usage = "STORE DATASET [FILE|-]",
    .summary = "Change a dataset by a file, creating it if need be.",
    .details = "Modes:\n"
               "  update    add rows, or replace those with the same key (the default)\n"
               "  merge     write only the filled cells; columns may be new or left out\n"
               "  insert    as merge, but refuse if any stored value would change\n"
               "  replace   the file becomes the whole dataset, or its --interval\n"
               "  delete    remove the rows with these keys, or an --interval without a file",
    .example = "  seriesfs import ~/store demand fixes.csv -m 'Meter 7 was read twice'\n"
               "  seriesfs import ~/store demand march.csv --mode replace --interval 2024-03",
    .min_arguments = 2,
    .max_arguments = 3,
    .options = OPTIONS,
    .has_json = true,
    .run = import_run,
};
