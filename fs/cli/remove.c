/* seriesfs remove: takes a dataset away for good, after asking. */
#include <stdio.h>
#include <unistd.h>

#include "fs/cli/command.h"
#include "fs/mount/lock.h"
#include "store/db/version.h"
#include "store/upkeep/remove.h"

static gboolean yes;

static const GOptionEntry OPTIONS[] = {
    {"yes", 'y', 0, G_OPTION_ARG_NONE, &yes, "Do not ask", NULL},
    G_OPTION_ENTRY_NULL,
};

static bool user_agrees(const char *name, const char *versions)
{
    fprintf(stderr, "Remove \"%s\" and its %s for good? [y/N] ", name, versions);
    char answer[64] = "";
    if (!fgets(answer, sizeof answer, stdin) || !isatty(STDIN_FILENO))
        fputc('\n', stderr); /* no terminal echoed one */
    g_strstrip(answer);
    return g_ascii_strcasecmp(answer, "y") == 0 || g_ascii_strcasecmp(answer, "yes") == 0;
}

static bool remove_run(char **arguments, GError **error)
{
    g_autoptr(Store) store = target_open_store(arguments[0], false, error);
    g_autoptr(Dataset) dataset = store ? target_find_dataset(store, arguments[1], error) : NULL;
    g_autoptr(GArray) numbers = dataset ? version_list(store, dataset->id, error) : NULL;
    if (!numbers)
        return false;

    g_autofree char *versions =
        g_strdup_printf("%u version%s", numbers->len, numbers->len == 1 ? "" : "s");
    if (!yes && !user_agrees(dataset->name, versions))
        return fail(error, ERROR_REFUSED, "\"%s\" is kept; answer y, or pass --yes, to remove it",
                    dataset->name);
    if (!dataset_remove(store, dataset->id, false, error))
        return false;
    mount_outlast_names(store_directory(store));

    g_autofree char *text = g_strdup_printf("%s: removed with its %s", dataset->name, versions);
    g_autoptr(json_t) json = json_pack("{ss ss sI}", "dataset", dataset->name, "result", "removed",
                                       "versions", (json_int_t)numbers->len);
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
