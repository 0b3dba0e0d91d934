/* The program's entry: sets the process up, and picks the command. */
#include <locale.h>
#include <stdio.h>

#include "fs/cli/command.h"
#include "store/base/heap.h"
#include "store/base/suggest.h"

/* In the order of --help: a line `DO(NAME) \` for the NAME_COMMAND that name.c defines. */
/* clang-format off */
#define EACH_COMMAND(DO) \
    DO(MOUNT) \
    DO(UNMOUNT) \
    DO(LS) \
    DO(CAT) \
    DO(STATUS) \
    DO(LOG) \
    DO(IMPORT) \
    DO(ALTER) \
    DO(TAG) \
    DO(REVERT) \
    DO(RETRACT) \
    DO(CLONE) \
    DO(DIFF) \
    DO(MERGE) \
    DO(REMOVE) \
    DO(PULL) \
    DO(EXPORT) \
    DO(RUN) \
    DO(SYNC) \
    DO(CHECK) \
    DO(BACKUP) \
    DO(PRUNE) \
    /* end */
/* clang-format on */

#define DECLARE(NAME) extern const Command NAME##_COMMAND;
#define ADDRESS(NAME) &NAME##_COMMAND,

EACH_COMMAND(DECLARE)
static const Command *const COMMANDS[] = {EACH_COMMAND(ADDRESS) NULL};

static void print_help(FILE *stream)
{
    fputs("Usage: seriesfs COMMAND STORE ...\n\n"
          "Versioned time-series datasets, mounted as a drive.\n\nCommands:\n",
          stream);
    for (const Command *const *command = COMMANDS; *command; command++)
        fprintf(stream, "  %-9s %s\n", (*command)->name, (*command)->summary);
    fputs("\nSTORE is the store's directory, or where it is mounted.\n"
          "seriesfs COMMAND --help explains a command; seriesfs --version names this release.\n\n"
          "Example:\n"
          "  seriesfs mount ~/store ~/data\n"
          "  mkdir ~/data/demand\n"
          "  cp 2024.csv ~/data/demand/updates/\n"
          "  tail ~/data/demand/latest/data.csv\n",
          stream);
}

static const Command *find_command(const char *name)
{
    for (const Command *const *command = COMMANDS; *command; command++)
        if (g_str_equal((*command)->name, name))
            return *command;
    return NULL;
}

static int refuse_command(const char *typed)
{
    const char *names[G_N_ELEMENTS(COMMANDS) + 2] = {"--help", "--version"};
    for (size_t i = 0; COMMANDS[i]; i++)
        names[i + 2] = COMMANDS[i]->name;
    g_autofree char *ending = suggest_ending(typed, names, "; see seriesfs --help");
    g_autoptr(GError) error = NULL;
    error_set(&error, ERROR_USAGE, "there is no command \"%s\"%s", typed, ending);
    return command_fail(error);
}

int main(int argc, char **argv)
{
    heap_tune();
    store_tune_process();
    /* Arguments and messages are UTF-8 whatever the host's locale, and the rest stays "C". */
    setlocale(LC_CTYPE, "C.UTF-8");

    if (argc < 2) {
        print_help(stderr);
        return 2;
    }
    const Command *command = find_command(argv[1]);
    if (command)
        return command_main(command, argv + 2);

    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[1])) {
        command = argc > 2 ? find_command(argv[2]) : NULL;
        if (command)
            return command_main(command, (char *[]){"--help", NULL});
        print_help(stdout);
        return 0;
    }
    if (g_str_equal(argv[1], "--version")) {
        puts("seriesfs " SERIESFS_VERSION);
        return 0;
    }
    /* For an fstab line, mount.fuse3 runs `seriesfs STORE MOUNTPOINT -o OPTIONS`. */
    if (argc > 2 && g_path_is_absolute(argv[1]))
        return command_main(&MOUNT_COMMAND, argv + 1);
    return refuse_command(argv[1]);
}
