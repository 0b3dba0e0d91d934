/* seriesfs retract: withdraws one delivery and keeps later work. */
#include "store/change/retract.h"
#include "fs/cli/command.h"
#include "store/db/version.h"

static char *message;
static gboolean force;

static const GOptionEntry OPTIONS[] = {
    {"force", 0, 0, G_OPTION_ARG_NONE, &force,
     "Retract even if a later delivery sent some of these values again", NULL},
    MESSAGE_OPTION(&message),
    G_OPTION_ENTRY_NULL,
};

static bool retract_run(char **arguments, GError **error)
{
    g_autoptr(Store) store = target_open_store(arguments[0], false, error);
    g_autoptr(Dataset) dataset = store ? target_find_dataset(store, arguments[1], error) : NULL;
    if (!dataset)
        return false;

    g_autofree char *source = g_strconcat("version ", arguments[2], NULL);
    Origin origin = job_origin("retract", source, message);
    int64_t number = version_resolve(store, dataset->id, arguments[2], error);
    LogEntry *entry =
        number ? dataset_retract(store, dataset->id, number, force, &origin, error) : NULL;
    return command_report(job_conclude(store, dataset->name, &origin, entry, error));
}

const Command RETRACT_COMMAND = {
    .name = "retract",
    .usage = "STORE DATASET VERSION",
    .summary = "Withdraw what one version changed, and keep later work.",
    .details = "VERSION is a number or a tag. Each value that still stands as VERSION left it\n"
               "goes back to what it was before. The result is a new version.",
    .example = "  seriesfs retract ~/store demand 7 -m 'The sensor was being serviced'",
    .min_arguments = 3,
    .max_arguments = 3,
    .options = OPTIONS,
    .has_json = true,
    .run = retract_run,
};
