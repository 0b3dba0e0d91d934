/* seriesfs pull: commits a table or a query as a file would be, or shows its first rows. */
#include "fs/job/pull.h"

#include <stdio.h>

#include "fs/cli/command.h"

enum {
    PREVIEW_ROWS = 10,
    PREVIEW_ROWS_MAX = 10000,
};

static PullRequest request;
static char *message;
static int64_t preview_rows;

static gboolean take_preview(G_GNUC_UNUSED const char *option, const char *value,
                             G_GNUC_UNUSED void *data, GError **error)
{
    preview_rows = PREVIEW_ROWS;
    return !value ||
           g_ascii_string_to_signed(value, 10, 1, PREVIEW_ROWS_MAX, &preview_rows, NULL) ||
           fail(error, ERROR_USAGE, "--preview takes a number from 1 to %d", PREVIEW_ROWS_MAX);
}

static const GOptionEntry OPTIONS[] = {
    {"from", 0, 0, G_OPTION_ARG_FILENAME, &request.from, "A URL, a file or a name in sources.ini",
     "SOURCE"},
    {"table", 0, 0, G_OPTION_ARG_STRING, &request.table, "TABLE or SCHEMA.TABLE", "TABLE"},
    {"columns", 0, 0, G_OPTION_ARG_STRING, &request.columns, "Only these columns of the table",
     "A,B"},
    {"where", 0, 0, G_OPTION_ARG_STRING, &request.where, "Only the rows that meet this condition",
     "SQL"},
    {"query", 0, 0, G_OPTION_ARG_STRING, &request.query, "A query, instead of a table", "SQL"},
    {"mode", 0, 0, G_OPTION_ARG_STRING, &request.mode,
     "update (the default), merge, insert, new, replace or delete", "MODE"},
    {"interval", 0, 0, G_OPTION_ARG_STRING, &request.interval, "The period to replace or delete",
     "INTERVAL"},
    {"set", 0, 0, G_OPTION_ARG_STRING_ARRAY, &request.overrides, "A setting of dataset.ini",
     "KEY=VALUE"},
    MESSAGE_OPTION(&message),
    {"force", 0, 0, G_OPTION_ARG_NONE, &request.force, "Confirm a likely accident", NULL},
    {"preview", 0, G_OPTION_FLAG_OPTIONAL_ARG, G_OPTION_ARG_CALLBACK, (void *)take_preview,
     "Print the first N rows (10), and store nothing", "N"},
    G_OPTION_ENTRY_NULL,
};

static bool preview(Pull *pull, Store *store, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GError) refusal = NULL;
    bool read = pull_preview(pull, store, preview_rows, text, &refusal, error);
    if (refusal)
        terminal_printf(stderr, "seriesfs: a pull would be refused: %s\n", refusal->message);
    g_autoptr(Content) rows = content_of_bytes(g_bytes_new(text->str, text->len));
    return read && terminal_write(rows, error);
}

static bool pull_run(char **arguments, GError **error)
{
    /* A store is made only once the request is known to be sound, and never for a preview. */
    g_autoptr(Store) store = target_open_store(arguments[0], false, request.from ? NULL : error);
    if (!store && !request.from)
        return false;
    g_autoptr(Pull) pull = pull_new(store, arguments[1], &request, error);
    if (!pull && store && !preview_rows && !error_is(*error, ERROR_USAGE)) {
        Origin origin = job_origin("pull", NULL, message);
        return command_report(job_conclude(store, arguments[1], &origin, NULL, error));
    }
    if (!pull)
        return false;
    if (preview_rows)
        return preview(pull, store, error);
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
