/* seriesfs unmount: ends a mount. */
#include "fs/cli/command.h"
#include "fs/mount/daemon.h"

static bool unmount_run(char **arguments, GError **error)
{
    return daemon_unmount(arguments[0], error);
}

const Command UNMOUNT_COMMAND = {
    .name = "unmount",
    .usage = "MOUNTPOINT",
    .summary = "End a mount, once every accepted file is committed.",
    .example = "  seriesfs unmount ~/data",
    .min_arguments = 1,
    .max_arguments = 1,
    .run = unmount_run,
};
