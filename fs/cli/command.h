/*
 * What all commands share. A command is one file that defines a Command; main.c lists it, and
 * command.c parses its options, runs it, and turns its error into a message and an exit status.
 */
#pragma once

#include "fs/tree/tree.h"
#include "store/change/change.h"
#include "store/input/input.h"

typedef struct {
    const char *name;
    const char *usage;   /* its arguments, such as "STORE DATASET [FILE|-]" */
    const char *summary; /* one sentence, for the list of commands */
    const char *details; /* more for --help; may be NULL */
    const char *example; /* whole command lines, each indented by two spaces */
    int min_arguments, max_arguments;
    /*
     * May be NULL. G_OPTION_ARG_STRING takes UTF-8 under any locale; G_OPTION_ARG_FILENAME takes
     * any bytes.
     */
    const GOptionEntry *options;
    bool has_json; /* takes --json */
    /* @arguments ends with NULL. Failing as ERROR_USAGE exits with 2, any other failure with 1. */
    bool (*run)(char **arguments, GError **error);
} Command;

/* Running: command.c */

/* Runs @command with the words that follow its name, and returns the exit status. */
int command_main(const Command *command, char *const *words);

/* Prints @error, as JSON if that was asked for, and returns the exit status. */
int command_fail(const GError *error);

/* Prints a result on standard output: @json under --json, and otherwise @text as one line. */
void command_print(const json_t *json, const char *text);

/* What a command works on: target.c */

/* Opens STORE. */
Store *command_open_store(const char *path, bool create, GError **error);

/* As dataset_find(), but suggests the nearest name. */
Dataset *command_find_dataset(Store *store, const char *name, GError **error);

/* The DATASET of DATASET[@VERSION]. */
char *command_bare_name(Store *store, const char *name);

/* Finds DATASET[@VERSION], and sets @version. Without one it is the newest, which must exist. */
Dataset *command_find_version(Store *store, const char *name, int64_t *version, GError **error);

/* As tree_resolve(), but suggests the nearest name of a dataset. */
Node *command_find_node(Tree *tree, const char *path, GError **error);

/* As mode_parse(), but fails as bad usage and suggests the nearest name. */
bool command_parse_mode(const char *name, Mode *mode, GError **error);

/* Checks --interval and --set, either of which may be NULL. */
bool command_check_change(Mode mode, const char *interval, char *const *overrides, GError **error);

/* For a command that owns its input's descriptor, which is -1 until it is open. */
void input_file_close(InputFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(InputFile, input_file_close)

/* Changing a dataset: outcome.c */

/* The entry for -m, which sets the string at @target. */
#define MESSAGE_OPTION(target)                                                       \
    {                                                                                \
        "message", 'm', 0, G_OPTION_ARG_STRING, target, "A note for the log", "TEXT" \
    }

/* This user's request. It borrows the strings, and @source and @message may be NULL. */
Origin command_origin(const char *action, const char *source, const char *message);

/*
 * Applies @change to the dataset @name, which is created if the change is accepted, and ends as
 * command_conclude() does. It sets the change's `dataset` and `new_name` itself. A dry run stores
 * and logs nothing.
 */
bool command_change(Store *store, const char *name, Change change, const Origin *origin,
                    bool dry_run, GError **error);

/* Logs what made no version, if there is a dataset @name. A failure to do so is passed over. */
void command_log(Store *store, const char *name, const Origin *origin, Result result,
                 const char *notes);

/*
 * Ends an attempt to change the dataset @name. Takes @entry, prints it and tidies the store; or, if
 * @entry is NULL, logs the refusal in @error, which must not be NULL, and returns false.
 */
bool command_conclude(Store *store, const char *name, const Origin *origin, LogEntry *entry,
                      GError **error);
