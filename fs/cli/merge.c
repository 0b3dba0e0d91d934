/* seriesfs merge: brings the changes of a branch into a dataset. */
#include "fs/job/merge.h"
#include "fs/cli/changes.h"
#include "fs/cli/command.h"

static char *base, *message;
static gboolean ours, theirs, dry_run, diff;

static const GOptionEntry OPTIONS[] = {
    {"ours", 0, 0, G_OPTION_ARG_NONE, &ours, "Settle each conflict as DATASET has it", NULL},
    {"theirs", 0, 0, G_OPTION_ARG_NONE, &theirs, "Settle each conflict as BRANCH has it", NULL},
    {"base", 0, 0, G_OPTION_ARG_STRING, &base, "Take the changes since this version",
     "DATASET@VERSION"},
    {"dry-run", 'n', 0, G_OPTION_ARG_NONE, &dry_run, "Say what would change, and store nothing",
     NULL},
    DIFF_OPTION(&diff),
    MESSAGE_OPTION(&message),
    G_OPTION_ENTRY_NULL,
};

static bool merge_command_run(char **arguments, GError **error)
{
    if (ours && theirs)
        return fail(error, ERROR_USAGE, "give either --ours or --theirs, not both");
    if (!changes_check_option(diff, dry_run, error))
        return false;
    const MergeRequest request = {
        .dataset = arguments[1],
        .branch = arguments[2],
        .base = base,
        .message = message,
        .preference = ours     ? PREFER_OURS
                      : theirs ? PREFER_THEIRS
                               : PREFER_NEITHER,
        .dry_run = dry_run,
        .show_changes = diff ? changes_print : NULL,
    };
    g_autoptr(Store) store = target_open_to_change(arguments[0], dry_run, error);
    Outcome *outcome = store ? merge_run(store, &request, error) : NULL;
    if (error_is(*error, ERROR_CONFLICT) && !ours && !theirs)
        error_append(
            *error,
            "\nNothing was merged. To choose a side, pass --ours for %s, or --theirs for %s",
            request.dataset, request.branch);
    return changes_report(outcome, diff);
}

const Command MERGE_COMMAND = {
    .name = "merge",
    .usage = "STORE DATASET BRANCH[@VERSION]",
    .summary = "Bring a clone's changes into its origin, or the other way round.",
    .details = "What BRANCH changed since the two last met becomes one version of DATASET.\n"
               "If both changed the same cell, nothing is stored, and the conflicts are listed:\n"
               "\"ours\" is DATASET, and \"theirs\" is BRANCH.",
    .example = "  seriesfs merge ~/store demand review --dry-run --diff\n"
               "  seriesfs merge ~/store demand review -m 'Checked against the invoices'",
    .min_arguments = 3,
    .max_arguments = 3,
    .options = OPTIONS,
    .has_json = true,
    .run = merge_command_run,
};
