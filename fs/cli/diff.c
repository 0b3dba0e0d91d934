/* seriesfs diff: prints the rows that differ between two versions, of one dataset or of two. */
#include "fs/cli/changes.h"
#include "fs/cli/command.h"
#include "store/select/history.h"

static Snapshot *snapshot_named(Store *store, const char *name, GError **error)
{
    int64_t number;
    g_autoptr(Dataset) dataset = target_find_version(store, name, &number, error);
    return dataset ? snapshot_open(store, dataset->id, number, error) : NULL;
}

static bool diff_run(char **arguments, GError **error)
{
    g_autoptr(Store) store = target_inspect_store(arguments[0], error);
    g_auto(DiffSides) sides = {0};
    if (!store || !(sides.before = snapshot_named(store, arguments[1], error)) ||
        !(sides.after = snapshot_named(store, arguments[2], error)))
        return false;
    g_autoptr(Source) changes = history_between(&sides);
    return changes_print(changes, error);
}

const Command DIFF_COMMAND = {
    .name = "diff",
    .usage = "STORE A[@VERSION] B[@VERSION]",
    .summary = "Print the rows that differ from A to B, as changes.csv does.",
    .details = "A and B are datasets, and may be the same one. VERSION is a number or a tag,\n"
               "and is the newest if left out.",
    .example = "  seriesfs diff ~/store demand review\n"
               "  seriesfs diff ~/store demand@3 demand@7 > changes.csv",
    .min_arguments = 3,
    .max_arguments = 3,
    .run = diff_run,
};
