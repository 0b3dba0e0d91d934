/* seriesfs tag: names a version, or the newest of every dataset. */
#include "fs/job/tag.h"

#include "fs/cli/command.h"

static gboolean all, deletes;

static const GOptionEntry OPTIONS[] = {
    {"all", 0, 0, G_OPTION_ARG_NONE, &all, "In place of DATASET: every dataset, at one moment",
     NULL},
    {"delete", 0, 0, G_OPTION_ARG_NONE, &deletes, "Remove the tag, and keep its version", NULL},
    G_OPTION_ENTRY_NULL,
};

static bool tag_run(char **arguments, GError **error)
{
    if (!arguments[2] == !all)
        return fail(error, ERROR_USAGE, "give either a dataset or --all, and then the tag's name");
    g_autoptr(Store) store = target_open_store(arguments[0], false, error);
    return store && command_report(job_tag(store, all ? NULL : arguments[1], arguments[all ? 1 : 2],
                                           deletes, error));
}

const Command TAG_COMMAND = {
    .name = "tag",
    .usage = "STORE DATASET[@VERSION] NAME",
    .summary = "Give a version a name, which also keeps it from being pruned.",
    .details = "VERSION is a number or a tag, and is the newest if left out. With --all, either\n"
               "every dataset that has a version gets the tag, or none does.",
    .example = "  seriesfs tag ~/store demand@3 published\n"
               "  seriesfs tag ~/store --all run-2024-03-01",
    .min_arguments = 2,
    .max_arguments = 3,
    .options = OPTIONS,
    .has_json = true,
    .run = tag_run,
};
