/* Records how a drop ended, other than by a commit: in the log, and in rejected/. Thread-safe. */
#pragma once

#include "fs/drop/spool.h"
#include "fs/tree/node.h"
#include "store/change/arrival.h"

/* The log's words for a user, and for what files in @folder do. @folder is NULL in recovery. */
char *user_name(uid_t user);
const char *action_name(const Node *folder);

/* Logs a refusal, and keeps the file unless @spool is NULL. */
void record_refusal(Store *store, const Node *folder, const SpoolLabel *label, Spool *spool,
                    const GError *refusal);

/* Returns whether it made a log entry. @arrival is NULL for settings. */
bool record_skip(Store *store, int64_t dataset, const Arrival *arrival, const Origin *origin,
                 const char *reason);

/* Says why nothing comes of a file that stays where it is. */
void record_notice(Store *store, const Node *folder, const SpoolLabel *label, const char *reason);
