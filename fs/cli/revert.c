/* seriesfs revert: goes back to an earlier version by making a new one like it. */
#include "fs/cli/command.h"
#include "store/change/restore.h"
#include "store/db/version.h"

static char *message;

static const GOptionEntry OPTIONS[] = {
    MESSAGE_OPTION(&message),
    G_OPTION_ENTRY_NULL,
};

static bool revert_run(char **arguments, GError **error)
{
    g_autoptr(Store) store = target_open_store(arguments[0], false, error);
    g_autoptr(Dataset) dataset = store ? target_find_dataset(store, arguments[1], error) : NULL;
    if (!dataset)
        return false;

    g_autofree char *source = g_strconcat("version ", arguments[2], NULL);
    Origin origin = job_origin("revert", source, message);
    int64_t number = version_resolve(store, dataset->id, arguments[2], error);
    LogEntry *entry = number ? dataset_revert(store, dataset->id, number, &origin, error) : NULL;
    return command_report(job_conclude(store, dataset->name, &origin, entry, error));
}

const Command REVERT_COMMAND = {
    .name = "revert",
    .usage = "STORE DATASET VERSION",
    .summary = "Restore an earlier version, as a new one.",
    .details = "VERSION is a number or a tag. The versions in between stay readable.",
    .example = "  seriesfs revert ~/store demand 3",
    .min_arguments = 3,
    .max_arguments = 3,
    .options = OPTIONS,
    .has_json = true,
    .run = revert_run,
};
