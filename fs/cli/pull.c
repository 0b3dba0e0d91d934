/* seriesfs pull: commits a table or a query as a file would be, or shows its first rows. */
#include "fs/job/pull.h"

#include "fs/cli/command.h"
#include "fs/cli/preview.h"

static PullRequest request;
static char *message;

static const GOptionEntry OPTIONS[] = {
    {"from", 0, 0, G_OPTION_ARG_FILENAME, &request.from, "A URL, a file or a name in sources.ini",
     "SOURCE"},
    {"table", 0, 0, G_OPTION_ARG_STRING, &request.table, "TABLE or SCHEMA.TABLE", "TABLE"},
    {"columns", 0, 0, G_OPTION_ARG_STRING, &request.columns, "Only these columns of the table",
     "A,B"},
    {"where", 0, 0, G_OPTION_ARG_STRING, &request.where, "Only the rows that meet this condition",
     "SQL"},
    {"query", 0, 0, G_OPTION_ARG_STRING, &request.query, "A query, instead of a table", "SQL"},
    {"newer", 0, 0, G_OPTION_ARG_STRING, &request.newer,
     "Only rows at or past the greatest value pulled so far", "COLUMN"},
    {"mode", 0, 0, G_OPTION_ARG_STRING, &request.mode,
     "update (the default), merge, insert, new, replace or delete", "MODE"},
    {"interval", 0, 0, G_OPTION_ARG_STRING, &request.interval, "The period to replace or delete",
     "INTERVAL"},
    {"set", 0, 0, G_OPTION_ARG_STRING_ARRAY, &request.overrides, "A setting of dataset.ini",
     "KEY=VALUE"},
    MESSAGE_OPTION(&message),
    {"force", 0, 0, G_OPTION_ARG_NONE, &request.force, "Confirm a likely accident", NULL},
    PREVIEW_OPTION,
    G_OPTION_ENTRY_NULL,
};

static bool pull_run(char **arguments, GError **error)
{
    /* A store is made only once the request is known to be sound, and never for a preview. */
    g_autoptr(Store) store =
        target_open_to_change(arguments[0], preview_rows(), request.from ? NULL : error);
    if (!store && !request.from)
        return false;
    g_autoptr(Pull) pull = pull_new(store, arguments[1], &request, error);
    if (!pull && store && !preview_rows() && !error_is(*error, ERROR_USAGE)) {
        Origin origin = job_origin("pull", NULL, message);
        return command_report(job_conclude(store, arguments[1], &origin, NULL, error));
    }
    if (!pull)
        return false;
    if (preview_rows())
        return preview_report(pull_preview(pull, store, preview_rows(), error), error);
    if (!store)
        store = target_open_store(arguments[0], true, error);
    return store && command_report(pull_commit(pull, store, message, error));
}

const Command PULL_COMMAND = {
    .name = "pull",
    .usage = "STORE DATASET",
    .summary = "Change a dataset by a SQL table or query, or repeat its last pull.",
    .details = "SOURCE is a postgresql://, mysql://, mariadb:// or sqlserver:// URL, a file, or a\n"
               "name from sources.ini. The pull is remembered, but never its password: keep that\n"
               "in sources.ini, ~/.pgpass, ~/.my.cnf or $SQLCMDPASSWORD.",
    .example = "  seriesfs pull ~/store demand --from postgresql://db/energy --table load\n"
               "  seriesfs pull ~/store demand",
    .min_arguments = 2,
    .max_arguments = 2,
    .options = OPTIONS,
    .has_json = true,
    .run = pull_run,
};
