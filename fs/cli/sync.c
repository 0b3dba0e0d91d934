/* seriesfs sync: fetches what a remote has, and sends what it lacks. */
#include "fs/job/sync.h"

#include <limits.h>

#include "fs/cli/command.h"

static gboolean down, up, merge, dry_run, anew;

static const GOptionEntry OPTIONS[] = {
    {"down", 0, 0, G_OPTION_ARG_NONE, &down, "Only fetch", NULL},
    {"up", 0, 0, G_OPTION_ARG_NONE, &up, "Only send", NULL},
    {"merge", 0, 0, G_OPTION_ARG_NONE, &merge, "Where both sides have new versions, merge them",
     NULL},
    {"new", 0, 0, G_OPTION_ARG_NONE, &anew, "Start a new remote where the last one is gone", NULL},
    {"dry-run", 0, 0, G_OPTION_ARG_NONE, &dry_run, "Say what would travel, and change nothing",
     NULL},
    G_OPTION_ENTRY_NULL,
};

static bool sync_run(char **arguments, GError **error)
{
    if (up && (down || merge))
        return fail(error, ERROR_USAGE, "--up fetches nothing, so it does not go with --%s",
                    down ? "down" : "merge");
    SyncRequest request = {(const char *const *)arguments + 2,
                           !up,
                           !down,
                           merge,
                           .dry_run = dry_run,
                           .may_start_anew = anew};
    g_autoptr(Outcome) outcome = job_sync(arguments[0], arguments[1], request, error);
    if (outcome && *error && command_prints_json()) {
        json_object_update_new(outcome->json, failure_to_json(*error));
        g_clear_error(error);
        command_set_failed();
    }
    if (outcome && (!*error || *outcome->text))
        command_print(outcome->json, outcome->text);
    return !*error;
}

const Command SYNC_COMMAND = {
    .name = "sync",
    .usage = "STORE REMOTE [DATASET]...",
    .summary = "Fetch what a remote has, and send what it lacks.",
    .details =
        "REMOTE is a directory, s3://BUCKET/PREFIX, or a name from sources.ini.\n"
        "Nothing is ever deleted there. With --down and a new STORE, this is a full restore.",
    .example = "  seriesfs sync ~/store /mnt/shared/series --merge\n"
               "  seriesfs sync ~/restored s3://backups/series --down",
    .min_arguments = 2,
    .max_arguments = INT_MAX,
    .options = OPTIONS,
    .has_json = true,
    .run = sync_run,
};
