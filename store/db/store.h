/*
 * An open store: a directory with one SQLite database, locks, the spool and the rejected files.
 * Any number of threads may share a handle, and any number of processes a store.
 */
#pragma once

#include "store/base/error.h"

enum {
    STORE_FORMAT = 2
};

#define STORE_DATABASE_NAME "store.db"
#define STORE_MOUNT_LOCK_NAME "mount.lock"
#define STORE_REJECTED_NAME "rejected"
#define STORE_REASON_SUFFIX ".error.txt" /* of the file beside one that was refused */

typedef struct Store Store;

/*
 * With @create, a missing or empty directory becomes a store. An earlier format is upgraded, and a
 * newer one is refused.
 */
Store *store_open(const char *directory, bool create, GError **error);

/* For a look at the store: one of an earlier format is not upgraded, but opened read-only. */
Store *store_inspect(const char *directory, GError **error);

void store_close(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

/* For a fork(), while no thread uses the store. It connects again when it is next used. */
void store_disconnect(Store *store);

/* Changes SQLite for the whole process, and so is for programs of our own. Call it first. */
void store_tune_process(void);

/* Whether its disk or its permissions let this user only read it. Every write then fails. */
bool store_is_read_only(const Store *store);
bool store_check_writable(const Store *store, GError **error);

/* Absolute paths. They all exist, but for the spool of a read-only store. */
const char *store_directory(const Store *store);
const char *store_scratch_directory(const Store *store); /* for files with no name */
const char *store_spool_directory(const Store *store);
/* The paths of the spool's files for @dataset. None if the spool cannot be read. */
GStrv store_list_spooled(const Store *store, int64_t dataset);

/* Where a dataset's refused files are kept. It is made by whoever first needs it. */
char *store_rejected_directory(const Store *store, int64_t dataset);

/*
 * Moves a long write-ahead log into the database. Commits leave this out so that they show sooner:
 * call it after a commit, once nobody waits for that. Cheap when there is nothing to do.
 */
void store_checkpoint(Store *store);
