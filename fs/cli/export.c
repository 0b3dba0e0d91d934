/* seriesfs export: writes a version to a SQL table, a file or a Delta table. */
#include "fs/job/export.h"

#include "fs/cli/command.h"

static struct {
    char *to, *table, *method, *select;
    gboolean recreate;
} given;

static const GOptionEntry OPTIONS[] = {
    {"to", 0, 0, G_OPTION_ARG_FILENAME, &given.to, "Where to write; see above", "SOURCE"},
    {"table", 0, 0, G_OPTION_ARG_STRING, &given.table,
     "TABLE or SCHEMA.TABLE; by default the dataset's name", "TABLE"},
    {"method", 0, 0, G_OPTION_ARG_STRING, &given.method,
     "overwrite (the default), append or mirror", "METHOD"},
    {"select", 0, 0, G_OPTION_ARG_FILENAME, &given.select,
     "Only what these selectors give, such as every/1d/wide", "PATH"},
    {"recreate", 0, 0, G_OPTION_ARG_NONE, &given.recreate,
     "Replace a table that the rows do not fit, and lose its definition", NULL},
    G_OPTION_ENTRY_NULL,
};

static bool export_run(char **arguments, GError **error)
{
    Export export = {.table = given.table, .recreate = given.recreate, .select = given.select};
    if (!given.to)
        return fail(error, ERROR_USAGE, "say where to write, with --to SOURCE");
    if (!export_parse_method(given.method ?: "overwrite", &export.method, error))
        return false;

    g_autoptr(Endpoint) endpoint = endpoint_find(given.to, error);
    export.endpoint = endpoint;
    bool sound = endpoint && export_check(&export, error);
    if (error_is(*error, ERROR_USAGE))
        return false;
    g_autoptr(Store) store = target_open_store(arguments[0], false, sound ? error : NULL);
    if (store && !sound)
        export_log(&export, store, arguments[1], RESULT_REJECTED, (*error)->message);
    return store && sound && command_report(export_dataset(&export, store, arguments[1], error));
}

const Command EXPORT_COMMAND = {
    .name = "export",
    .usage = "STORE DATASET[@VERSION] --to SOURCE",
    .summary = "Write a version to a SQL table, a file or a Delta Lake table.",
    .details = "SOURCE is a postgresql://, mysql://, mariadb:// or sqlserver:// URL; a .csv,\n"
               ".parquet, .arrow or .xlsx file; delta:DIRECTORY or delta:s3://BUCKET/PREFIX;\n"
               "or a name from sources.ini.\n"
               "An export is written entirely or not at all, and never rounds a value.\n"
               "A mirror overwrites a table, but sends only the rows that have changed.",
    .example = "  seriesfs export ~/store demand --to postgresql://db/energy --table load\n"
               "  seriesfs export ~/store demand@3 --to delta:/lake/demand",
    .min_arguments = 2,
    .max_arguments = 2,
    .options = OPTIONS,
    .has_json = true,
    .run = export_run,
};
