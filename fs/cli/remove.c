/* seriesfs remove: takes a dataset away for good, after asking. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "fs/cli/command.h"
#include "fs/cli/terminal.h"
#include "fs/job/mount_lock.h"
#include "store/db/version.h"
#include "store/upkeep/remove.h"

static gboolean yes;

static const GOptionEntry OPTIONS[] = {
    {"yes", 'y', 0, G_OPTION_ARG_NONE, &yes, "Do not ask", NULL},
    G_OPTION_ENTRY_NULL,
};

static bool user_agrees(const char *name, const char *versions)
{
    terminal_printf(stderr, "Remove \"%s\" and its %s for good? [y/N] ", name, versions);
    char answer[64] = "";
    if (!fgets(answer, sizeof answer, stdin) || !isatty(STDIN_FILENO))
        fputc('\n', stderr); /* no terminal echoed one */
    g_strstrip(answer);
    return g_ascii_strcasecmp(answer, "y") == 0 || g_ascii_strcasecmp(answer, "yes") == 0;
}

/* -1 if damage hides that. */
static int64_t versions_count(Store *store, int64_t dataset)
{
    g_autoptr(GArray) numbers = version_list(store, dataset, NULL);
    return numbers ? (int64_t)numbers->len : -1;
}

static bool remove_run(char **arguments, GError **error)
{
    const char *name = arguments[1];
    g_autoptr(Store) store = target_open_store(arguments[0], false, error);
    if (!store || !store_check_writable(store, error))
        return false;
    int64_t dataset = dataset_find_to_remove(store, name, NULL);
    if (!dataset) {
        g_autoptr(Dataset) found = target_find_dataset(store, name, error);
        if (!found)
            return false;
        dataset = found->id;
    }

    int64_t count = versions_count(store, dataset);
    g_autofree char *versions =
        count < 0 ? g_strdup("versions")
                  : g_strdup_printf("%" PRId64 " version%s", count, count == 1 ? "" : "s");
    if (!yes && !user_agrees(name, versions))
        return fail(error, ERROR_REFUSED, "\"%s\" is kept; answer y, or pass --yes, to remove it",
                    name);
    g_autoptr(GError) unfinished = NULL;
    if (!dataset_remove(store, dataset, &unfinished, error))
        return false;
    mount_outlast_names(store_directory(store));
    if (unfinished)
        terminal_printf(
            stderr,
            "seriesfs: the dataset is removed, but its data is still in the store's files: "
            "%s. The next prune or remove deletes it.\n",
            unfinished->message);

    g_autofree char *text = g_strdup_printf("%s: removed with its %s", name, versions);
    g_autoptr(json_t) json = json_pack("{ss ss so}", "dataset", name, "result", "removed",
                                       "versions", count < 0 ? json_null() : json_integer(count));
    command_print(json, text);
    return true;
}

const Command REMOVE_COMMAND = {
    .name = "remove",
    .usage = "STORE DATASET",
    .summary = "Remove a dataset with all its versions, for good.",
    .details = "Its clones keep their data.",
    .example = "  seriesfs remove ~/store experiment",
    .min_arguments = 2,
    .max_arguments = 2,
    .options = OPTIONS,
    .has_json = true,
    .run = remove_run,
};
