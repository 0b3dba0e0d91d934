/*
 * A job is what a command does, apart from its words: it takes a request, prints nothing, and
 * returns an Outcome, or NULL with an error. A job's @error must not be NULL.
 */
#pragma once

#include "store/db/log.h"

typedef struct {
    json_t *json; /* for programs */
    char *text;   /* one line, for people */
} Outcome;

/* Takes both. */
Outcome *outcome_new(json_t *json, char *text);
void outcome_free(Outcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outcome, outcome_free)

/* What @entry says of a change to the dataset @name. */
Outcome *outcome_of_entry(const char *name, const LogEntry *entry, bool dry_run);

/* A failure, for programs. */
json_t *failure_to_json(const GError *error);
