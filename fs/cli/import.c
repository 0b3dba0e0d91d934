/* seriesfs import: does what saving a file into updates/ does, with more to say about it. */
#include "fs/job/import.h"
#include "fs/cli/changes.h"
#include "fs/cli/command.h"
#include "fs/cli/preview.h"

static ImportRequest given;
static gboolean diff;

static const GOptionEntry OPTIONS[] = {
    {"mode", 0, 0, G_OPTION_ARG_STRING, &given.mode, "What the file means; see above", "MODE"},
    {"interval", 0, 0, G_OPTION_ARG_STRING, &given.interval,
     "The period to replace or delete: FROM..TO, or 2024-03", "INTERVAL"},
    {"format", 0, 0, G_OPTION_ARG_STRING, &given.format,
     "Read it as if its name ended in this, such as parquet or csv.gz", "FORMAT"},
    {"where", 0, 0, G_OPTION_ARG_STRING_ARRAY, &given.where,
     "Touch only this series; may be repeated", "COLUMN=VALUE"},
    {"columns", 0, 0, G_OPTION_ARG_STRING, &given.columns, "Touch only these columns", "A,B"},
    {"set", 0, 0, G_OPTION_ARG_STRING_ARRAY, &given.overrides,
     "A setting of dataset.ini; [input] keys hold for this file only", "KEY=VALUE"},
    MESSAGE_OPTION(&given.message),
    {"dry-run", 'n', 0, G_OPTION_ARG_NONE, &given.dry_run,
     "Say what would change, and store nothing", NULL},
    DIFF_OPTION(&diff),
    PREVIEW_OPTION,
    {"force", 0, 0, G_OPTION_ARG_NONE, &given.force,
     "Confirm a likely accident, and take all of a file that was sent before", NULL},
    {"if-version", 0, 0, G_OPTION_ARG_STRING, &given.if_version,
     "Refuse unless N is the newest version (0: there is none)", "N"},
    {"at", 0, 0, G_OPTION_ARG_STRING, &given.at, "Back-date the version, to mirror a history",
     "TIME"},
    G_OPTION_ENTRY_NULL,
};

/* Needs no store, and makes none. */
static bool preview(Import *import, const char *path, const char *dataset, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(Store) store = target_inspect_store(path, &cause);
    return (error_is(cause, ERROR_NOT_FOUND) || error_pass(error, &cause)) &&
           preview_report(import_preview(import, store, dataset, preview_rows(), error), error);
}

/* Makes no store either. */
static bool dry_run(Import *import, const char *path, const char *dataset, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(Store) store = target_inspect_store(path, &cause);
    g_autoptr(StandIn) stand_in = NULL;
    if (!stand_in_if_missing(import_may_create(import), &cause, &stand_in, error))
        return false;
    return changes_report(import_commit(import, store ?: stand_in, dataset, error), diff);
}

static bool import_run(char **arguments, GError **error)
{
    if (!changes_check_option(diff, given.dry_run, error))
        return false;
    given.paths = arguments + 2;
    given.show_changes = diff ? changes_print : NULL;
    g_autoptr(Import) import = import_new(&given, error);
    if (!import)
        return false;
    if (preview_rows())
        return preview(import, arguments[0], arguments[1], error);
    if (given.dry_run)
        return dry_run(import, arguments[0], arguments[1], error);
    g_autoptr(Store) store = target_open_store(arguments[0], import_may_create(import), error);
    return store && command_report(import_commit(import, store, arguments[1], error));
}

const Command IMPORT_COMMAND = {
    .name = "import",
    .usage = "STORE DATASET [FILE|-]...",
    .summary = "Change a dataset by files, creating it if need be.",
    .details =
        "Modes:\n"
        "  update    add rows, or replace those with the same key (the default)\n"
        "  merge     write only the filled cells; columns may be new or left out\n"
        "  insert    as merge, but refuse if any stored value would change\n"
        "  new       add the rows whose keys are not stored, and leave the rest\n"
        "  replace   the file becomes the whole dataset, or its --interval\n"
        "  delete    remove the rows with these keys; --interval and --where need no file\n"
        "\nSeveral files, and those in a zip or tar, are read in order and make one version.",
    .example = "  seriesfs import ~/store demand fixes.csv -m 'Meter 7 was read twice'\n"
               "  seriesfs import ~/store demand march.csv --mode replace --interval 2024-03\n"
               "  seriesfs import ~/store weather a.csv --where station=A\n"
               "  seriesfs import ~/store weather *.dat --set 'filename={station}_*.dat'",
    .min_arguments = 2,
    .max_arguments = INT_MAX,
    .options = OPTIONS,
    .has_json = true,
    .run = import_run,
};
