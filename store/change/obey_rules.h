/* Holds a draft's rows against the rules of their columns. Inputs are held against them as they are
 * read. */
#pragma once

#include "store/change/batch/batch.h"
#include "store/change/draft/draft.h"

/*
 * Refuses, or blanks, what breaks a rule in the rows that differ from the parent's. @name is what
 * brought them, for the message. Without rules it reads nothing.
 */
bool draft_obey_rules(Draft *draft, const char *name, Spill *spill, GError **error);

/* The same, but names the lines of those rows that are in @file: one input's batch, or NULL. */
bool draft_obey_rules_by_line(Draft *draft, const Batch *file, const char *name, Spill *spill,
                              GError **error);

/* The same for all rows, but only for the rules that the draft's settings have newly. */
bool draft_obey_new_rules(Draft *draft, Spill *spill, GError **error);
