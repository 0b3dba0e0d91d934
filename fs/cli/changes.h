/* Prints the rows of changes.csv, for diff and for the --diff of a dry run. */
#pragma once

#include "fs/job/change.h"

#define DIFF_OPTION(target)                                          \
    {                                                                \
        "diff", 0, 0, G_OPTION_ARG_NONE, target,                     \
            "With --dry-run, print the rows that would change", NULL \
    }

bool changes_check_option(bool diff, bool dry_run, GError **error);

/* A ChangesSink that writes CSV to standard output. */
bool changes_print(Source *changes, GError **error);

/* As command_report(), but to standard error if the rows of a @diff took standard output. */
bool changes_report(Outcome *outcome, bool diff);
