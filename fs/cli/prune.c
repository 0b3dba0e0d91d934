/* seriesfs prune: removes old versions, and gives their space back. */
#include "store/upkeep/prune.h"

#include <inttypes.h>

#include "fs/cli/command.h"
#include "fs/cli/terminal.h"
#include "fs/job/mount_lock.h"
#include "store/db/version.h"

static char *keep, *before, *message;
static gboolean dry_run, force;

static const GOptionEntry OPTIONS[] = {
    {"keep", 0, 0, G_OPTION_ARG_STRING, &keep, "Keep the newest N versions", "N"},
    {"before", 0, 0, G_OPTION_ARG_STRING, &before,
     "Remove those committed before TIME (UTC unless it has an offset)", "TIME"},
    {"dry-run", 0, 0, G_OPTION_ARG_NONE, &dry_run, "Say what would go, and remove nothing", NULL},
    {"force", 0, 0, G_OPTION_ARG_NONE, &force, "Also remove what a merge with a branch needs",
     NULL},
    MESSAGE_OPTION(&message),
    G_OPTION_ENTRY_NULL,
};

static bool rule_parse(PruneRule *rule, GError **error)
{
    *rule = (PruneRule){.keep = 1, .before = INT64_MAX, .dry_run = dry_run, .takes_bases = force};
    if (!keep == !before)
        return fail(error, ERROR_USAGE, "prune needs either --keep N or --before TIME");
    if (keep && !g_ascii_string_to_signed(keep, 10, 0, INT64_MAX, &rule->keep, NULL))
        return fail(error, ERROR_USAGE, "--keep takes a number of versions, not \"%s\"", keep);
    g_autoptr(GError) cause = NULL;
    return !before || moment_parse(before, &rule->before, &cause) ||
           fail(error, ERROR_USAGE, "--before: %s", cause->message);
}

static void pruning_print(const char *name, const Pruning *pruning)
{
    g_autofree char *versions = versions_describe(pruning->removed);
    g_autofree char *size = g_format_size(pruning->freed_bytes);
    g_autofree char *bases = versions_describe(pruning->bases);
    g_autofree char *note =
        pruning->bases->len ? g_strdup_printf(" (a merge with a branch needs %s)", bases) : NULL;
    g_autofree char *text =
        g_strdup_printf(dry_run ? "%s: would prune %s, keep %" PRId64 " and free %s%s"
                                : "%s: pruned %s, kept %" PRId64 " and freed %s%s",
                        name, versions, pruning->kept, size, note ?: "");
    g_autoptr(json_t) json =
        json_pack("{ss ss so sI so sI sb}", "dataset", name, "result", "pruned", "versions",
                  versions_to_json(pruning->removed), "kept", (json_int_t)pruning->kept, "bases",
                  versions_to_json(pruning->bases), "freed_bytes", (json_int_t)pruning->freed_bytes,
                  "dry_run", dry_run);
    command_print(json, text);
}

static bool prune_run(char **arguments, GError **error)
{
    PruneRule rule;
    if (!rule_parse(&rule, error))
        return false;
    g_autoptr(Store) store = target_open_to_change(arguments[0], dry_run, error);
    g_autoptr(Dataset) dataset = store ? target_find_dataset(store, arguments[1], error) : NULL;
    if (!dataset)
        return false;

    g_autofree char *source = g_strconcat(keep ? "keep " : "before ", keep ? keep : before, NULL);
    Origin origin = job_origin("prune", source, message);
    g_auto(Pruning) pruning = {0};
    if (!dataset_prune(store, dataset->id, rule, &origin, &pruning, error))
        return !dry_run && command_report(job_conclude(store, dataset->name, &origin, NULL, error));
    mount_outlast_names(store_directory(store));
    if (pruning.unfinished)
        terminal_printf(stderr,
                        "seriesfs: the versions are pruned, but their data is still in the store's "
                        "files: %s. Prune again later.\n",
                        pruning.unfinished->message);
    pruning_print(dataset->name, &pruning);
    return true;
}

const Command PRUNE_COMMAND = {
    .name = "prune",
    .usage = "STORE DATASET",
    .summary = "Remove old versions for good, and free their space.",
    .details = "The newest version and those with a tag always stay, and so does one that a merge\n"
               "with a clone would start from. Clones keep their data. No version is renumbered.",
    .example = "  seriesfs prune ~/store demand --keep 30 --dry-run\n"
               "  seriesfs prune ~/store demand --before 2024-01-01",
    .min_arguments = 2,
    .max_arguments = 2,
    .options = OPTIONS,
    .has_json = true,
    .run = prune_run,
};
