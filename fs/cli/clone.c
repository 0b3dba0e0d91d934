/* seriesfs clone: starts a new dataset from a version. */
#include "fs/cli/command.h"
#include "store/change/restore.h"

static char *message;

static const GOptionEntry OPTIONS[] = {
    MESSAGE_OPTION(&message),
    G_OPTION_ENTRY_NULL,
};

static bool clone_run(char **arguments, GError **error)
{
    int64_t number = 0;
    g_autoptr(Store) store = target_open_store(arguments[0], false, error);
    g_autoptr(Dataset) dataset =
        store ? target_find_version(store, arguments[1], &number, error) : NULL;
    if (!dataset)
        return false;

    const char *name = arguments[2];
    g_autofree char *source = g_strdup_printf("%s@%" G_GINT64_FORMAT, dataset->name, number);
    Origin origin = job_origin("clone", source, message);
    LogEntry *entry = dataset_clone(store, dataset->id, number, name, &origin, error);
    return command_report(job_conclude(store, name, &origin, entry, error));
}

const Command CLONE_COMMAND = {
    .name = "clone",
    .usage = "STORE DATASET[@VERSION] NEW",
    .summary = "Start a new dataset from a version, without copying its data.",
    .details = "VERSION is a number or a tag, and is the newest if left out.",
    .example = "  seriesfs clone ~/store demand@3 experiment",
    .min_arguments = 3,
    .max_arguments = 3,
    .options = OPTIONS,
    .has_json = true,
    .run = clone_run,
};
