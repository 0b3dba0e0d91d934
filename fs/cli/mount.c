/* seriesfs mount: shows a store as a drive. */
#include "fs/cli/command.h"
#include "fs/mount/daemon.h"

static gboolean foreground;
static char **options;

static const GOptionEntry OPTIONS[] = {
    {"foreground", 'f', 0, G_OPTION_ARG_NONE, &foreground,
     "Stay in the foreground, and print errors too", NULL},
    {"options", 'o', 0, G_OPTION_ARG_FILENAME_ARRAY, &options,
     "FUSE options, such as allow_other or ro", "OPTIONS"},
    G_OPTION_ENTRY_NULL,
};

static bool mount_run(char **arguments, GError **error)
{
    return daemon_run(&(MountRequest){arguments[0], arguments[1], options, foreground}, error);
}

const Command MOUNT_COMMAND = {
    .name = "mount",
    .usage = "STORE MOUNTPOINT",
    .summary = "Show a store as a drive.",
    .details =
        "Creates both if need be, and returns when the mount is ready. It is private to you,\n"
        "unless -o allow_other leaves that to each dataset's owner, group and mode.",
    .example = "  seriesfs mount ~/store ~/data",
    .min_arguments = 2,
    .max_arguments = 2,
    .options = OPTIONS,
    .run = mount_run,
};
