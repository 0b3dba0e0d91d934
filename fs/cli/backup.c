/* seriesfs backup: copies a store, even while it is mounted and being written. */
#include "store/upkeep/backup.h"
#include "fs/cli/command.h"

static bool backup_run(char **arguments, GError **error)
{
    g_autoptr(Store) store = target_inspect_store(arguments[0], error);
    int64_t size_bytes;
    if (!store || !store_backup(store, arguments[1], &size_bytes, error))
        return false;

    g_autofree char *directory = g_utf8_make_valid(arguments[1], -1);
    g_autofree char *size = g_format_size(size_bytes);
    g_autofree char *text = g_strdup_printf("copied %s to %s", size, directory);
    g_autoptr(json_t) json = json_pack("{ss ss sI}", "result", "copied", "directory", directory,
                                       "bytes", (json_int_t)size_bytes);
    command_print(json, text);
    return true;
}

const Command BACKUP_COMMAND = {
    .name = "backup",
    .usage = "STORE DIRECTORY",
    .summary = "Copy a store, even while it is in use.",
    .details = "DIRECTORY must be new or empty. The copy is a store: to restore it, mount it.",
    .example = "  seriesfs backup ~/store /mnt/backups/store-$(date +%F)",
    .min_arguments = 2,
    .max_arguments = 2,
    .has_json = true,
    .run = backup_run,
};
