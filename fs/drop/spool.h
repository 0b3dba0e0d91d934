/*
 * The bytes of a dropped file, on the store's disk from the first write on. The spool file is
 * called DATASET.USER.TOKEN.NAME, which is all that recovery needs. The log entry that settles
 * those bytes names the token, so a file that changes afterwards takes a new one.
 */
#pragma once

#include <sys/types.h>

#include "store/db/store.h"

enum {
    TOKEN_BYTES = 17
};

typedef struct {
    int64_t dataset;
    uid_t user;
    char token[TOKEN_BYTES];
    const char *name;
} SpoolLabel;

typedef struct {
    char *path; /* NULL once the file has left the spool */
    int fd;     /* -1 while it is closed */
} Spool;

/* A token that @is_settled marks bytes that need no log entry, such as a copy of committed ones. */
void spool_label_renew(SpoolLabel *label, bool is_settled);
bool spool_label_is_settled(const SpoolLabel *label);

/* The label's name is lent from @file_name. False if that is not a spool file's. */
bool spool_label_parse(const char *file_name, SpoolLabel *label);

/* The end of @name, if all of it would leave no room for more in a file's name. */
const char *name_shortened(const char *name);

bool spool_create(Spool *spool, Store *store, const SpoolLabel *label, GError **error);

/* Moves the file at spool->path, wherever in the store that is, to the name for @label. */
bool spool_relabel(Spool *spool, Store *store, const SpoolLabel *label, GError **error);

/* Does nothing if it is open. */
bool spool_open(Spool *spool, GError **error);
void spool_close(Spool *spool);

bool spool_resize(Spool *spool, int64_t size, GError **error);

/* Deletes the file. An open descriptor stays usable. */
void spool_remove(Spool *spool);
