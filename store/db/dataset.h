/* The records of datasets. An id is never used again, and survives a rename. */
#pragma once

#include <sys/types.h>

#include "store/db/store.h"
#include "store/table/settings.h"

typedef struct {
    uid_t owner;
    gid_t group;
    mode_t mode;
} Access;

/* How a dataset stood when it was loaded. Moments are in CLOCK_FORMAT. */
typedef struct {
    int64_t id;
    char *name;
    Access access;
    int64_t created_at;
    int64_t head; /* the newest version, or 0 */
    Settings *settings;
    int64_t settings_revision; /* grows whenever the settings change */
    int64_t settings_at;
    int64_t last_log; /* the id of its newest log entry, or 0 */
    int64_t logged_at;
} Dataset;

void dataset_free(Dataset *dataset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dataset, dataset_free)

Dataset *dataset_find(Store *store, const char *name, GError **error);
Dataset *dataset_load(Store *store, int64_t id, GError **error);

/* In order. A damaged dataset is named too, so that it hides no other; it fails when loaded. */
GStrv dataset_list(Store *store, GError **error);

/* Refuses what cannot name a dataset or a tag. */
bool name_check(const char *name, GError **error);

/* This process's user and group, and mode 0755. */
Access access_default(void);

/* Returns the new id, or 0. */
int64_t dataset_create(Store *store, const char *name, Access access, GError **error);
bool dataset_rename(Store *store, int64_t id, const char *name, GError **error);
bool dataset_set_access(Store *store, int64_t id, Access access, GError **error);

/* These three work within the caller's transaction. */
bool dataset_set_head(Store *store, int64_t id, int64_t head, GError **error);
bool dataset_set_settings(Store *store, int64_t id, const Settings *settings, GError **error);
bool dataset_delete(Store *store, int64_t id, GError **error);

/* Gives the id of a new log @entry, within the caller's transaction. For log.c alone. */
bool dataset_count_entry(Store *store, int64_t id, int64_t at, int64_t *entry, GError **error);

/* For a log that was copied, within the caller's transaction. */
bool dataset_set_last_log(Store *store, int64_t id, int64_t entry, int64_t at, GError **error);

/* Memos are named texts that a dataset remembers, such as its last pull. @value is NULL if none. */
bool memo_get(Store *store, int64_t dataset, const char *name, char **value, GError **error);
bool memo_set(Store *store, int64_t dataset, const char *name, const char *value, GError **error);
