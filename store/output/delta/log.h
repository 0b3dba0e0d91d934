/* A Delta table's log: what it says of the table now, and adding to it. */
#pragma once

#include "store/remote/remote.h"

#define DELTA_LOG_FOLDER "_delta_log"
#define DELTA_ENGINE_PREFIX "seriesfs/"

/* Starts zeroed. */
typedef struct {
    Remote *remote;              /* lent */
    int64_t version;             /* the newest, or -1 if the table is new */
    int64_t checkpoint;          /* the version that reading began after, or -1 */
    json_t *protocol, *metadata; /* the newest of each action; NULL if the table is new */
    json_t *files;               /* the `add` of each live file, by path */
    json_t *removed;             /* the `remove` of each other file, by path */
    json_t *transactions;        /* the newest `txn` of each of other engines' applications */
} DeltaLog;

bool delta_log_read(DeltaLog *log, Remote *remote, const char *scratch_directory, GError **error);
void delta_log_clear(DeltaLog *log);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DeltaLog, delta_log_clear)

/* A setting of the table, such as delta.appendOnly. NULL if it has none. */
const char *delta_log_setting(const DeltaLog *log, const char *name);

/*
 * Makes @actions the next version, durably. If another export was first it fails as ERROR_EXISTS,
 * and if another engine was, as ERROR_BUSY. After any other error the version may exist.
 */
bool delta_log_commit(DeltaLog *log, json_t *actions, GError **error);

/* Writes a checkpoint of the newest version, if one is due. */
bool delta_log_checkpoint(DeltaLog *log, GError **error);

/* Now, as the log counts time. */
json_int_t delta_now(void);
