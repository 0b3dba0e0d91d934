/* Carries a change through, and logs how it ended. */
#pragma once

#include "fs/job/outcome.h"
#include "store/change/change.h"
#include "store/input/input.h"

/* As mode_parse(), but fails as bad usage and suggests the nearest name. */
bool job_parse_mode(const char *name, Mode *mode, GError **error);

/* Checks --interval and --set, either of which may be NULL. */
bool job_check_change(Mode mode, const char *interval, char *const *overrides, GError **error);

/* This user's request. It borrows the strings, and @source and @message may be NULL. */
Origin job_origin(const char *action, const char *source, const char *message);

/* Sets the change's `dataset` and `new_name`, for the dataset @name, which need not exist. */
bool job_aim(Change *change, Store *store, const char *name, GError **error);

/* Is lent the rows that a dry run would change, as changes.csv would have them. */
typedef bool (*ChangesSink)(Source *changes, GError **error);

/* What publishing @prepared would do to the dataset @name. @show_changes may be NULL. */
Outcome *job_dry_run(const Prepared *prepared, const char *name, const Origin *origin,
                     ChangesSink show_changes, GError **error);

/*
 * Applies @change to the dataset @name, which is created if the change is accepted, and ends as
 * job_conclude() does. It sets the change's `dataset` and `new_name` itself. A dry run stores and
 * logs nothing.
 */
Outcome *job_change(Store *store, const char *name, Change change, const Origin *origin,
                    bool dry_run, GError **error);

/*
 * The same, but of a file that has grown only the new rows apply: see store/change/arrival.h.
 * @names has for each of the change's files the name by which it is known again, or NULL.
 */
Outcome *job_change_by_files(Store *store, const char *name, Change change,
                             const char *const *names, Origin origin, bool dry_run,
                             ChangesSink show_changes, GError **error);

/* Logs what made no version, if there is a dataset @name. A failure to do so is passed over. */
void job_log(Store *store, const char *name, const Origin *origin, Result result,
             const char *notes);

/*
 * Ends an attempt to change the dataset @name. Takes @entry and checkpoints the store; or, if
 * @entry is NULL, logs the refusal in @error and returns NULL.
 */
Outcome *job_conclude(Store *store, const char *name, const Origin *origin, LogEntry *entry,
                      GError **error);
