/*
 * What all commands share. A command is one file that defines a Command; main.c lists it, and
 * command.c parses its options, runs it, and turns its error into a message and an exit status.
 */
#pragma once

#include "fs/cli/terminal.h"
#include "fs/job/change.h"
#include "fs/job/target.h"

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

/* For a command whose result is bad news: it exits with 1, although it did its work. */
void command_set_failed(void);

/* Whether --json was given. */
bool command_prints_json(void);

/* Prints a result on standard output: @json under --json, and otherwise @text as one line. */
void command_print(const json_t *json, const char *text);

/* Prints @outcome and frees it. False if it is NULL, as a job that failed returns. */
bool command_report(Outcome *outcome);

/* The entry for -m, which sets the string at @target. */
#define MESSAGE_OPTION(target)                                                       \
    {                                                                                \
        "message", 'm', 0, G_OPTION_ARG_STRING, target, "A note for the log", "TEXT" \
    }
