/* seriesfs alter: drops and renames columns, and changes settings. */
#include "store/change/alter.h"
#include "fs/cli/command.h"

static char *message;
static GStrv drops, renames, overrides;
static gboolean dry_run;

static const GOptionEntry OPTIONS[] = {
    {"rename", 0, 0, G_OPTION_ARG_STRING_ARRAY, &renames,
     "Rename a column, and keep its old name as an alias", "OLD=NEW"},
    {"drop", 0, 0, G_OPTION_ARG_STRING_ARRAY, &drops, "Leave a column out from now on", "COLUMN"},
    {"set", 0, 0, G_OPTION_ARG_STRING_ARRAY, &overrides,
     "Store a setting, such as keys=station or temp.minimum=-50", "KEY=VALUE"},
    {"dry-run", 0, 0, G_OPTION_ARG_NONE, &dry_run, "Only say what would change", NULL},
    MESSAGE_OPTION(&message),
    G_OPTION_ENTRY_NULL,
};

static bool alter_run(char **arguments, GError **error)
{
    if (!drops && !renames && !overrides)
        return fail(error, ERROR_USAGE, "say what to alter, with --rename, --drop or --set");
    if (!job_check_change(MODE_UPDATE, NULL, overrides, error))
        return false;
    g_autoptr(Store) store = target_open_to_change(arguments[0], dry_run, error);
    g_autoptr(Dataset) dataset = store ? target_find_dataset(store, arguments[1], error) : NULL;
    if (!dataset)
        return false;

    Origin origin = job_origin("alter", NULL, message);
    g_autoptr(Prepared) prepared =
        alter_prepare(store, dataset->id, &(Alteration){drops, renames, overrides}, error);
    if (dry_run)
        return prepared &&
               command_report(job_dry_run(prepared, dataset->name, &origin, NULL, error));
    LogEntry *entry = prepared ? prepared_publish(prepared, &origin, error) : NULL;
    return command_report(job_conclude(store, dataset->name, &origin, entry, error));
}

const Command ALTER_COMMAND = {
    .name = "alter",
    .usage = "STORE DATASET",
    .summary = "Rename or drop columns, and change settings.",
    .details = "Each option may be repeated, and together they make at most one version. Columns\n"
               "are dropped first, then renamed, and --set goes by the new names. An empty VALUE\n"
               "unsets. Earlier versions keep their columns.",
    .example = "  seriesfs alter ~/store weather --rename AirT=temp --set temp.minimum=-50",
    .min_arguments = 2,
    .max_arguments = 2,
    .options = OPTIONS,
    .has_json = true,
    .run = alter_run,
};
