/*
 * What a store remembers of one dataset at one remote. It is a memo of the dataset, stored in the
 * transaction that it speaks of. It may lag behind the remote, since a fetch knows again whatever
 * the store already has.
 */
#pragma once

#include "store/db/dataset.h"
#include "store/db/identity.h"
#include "store/sync/journal.h"

#define LINK_MEMO_PREFIX "link/"

typedef struct {
    Store *store;
    int64_t remote; /* see Catalog */
    Uuid uuid;
    char *name;
    int64_t dataset; /* 0 until the store has it */
    Journal journal;

    int64_t head;    /* the remote's newest version */
    json_t *fields;  /* as the remote has them */
    json_t *unkept;  /* those of them that this store cannot keep */
    int64_t log;     /* the remote lacks every entry after this one, */
    GArray *unsent;  /* and those with these ids, as int64_t, rising */
    int64_t reverts; /* as far as the remote knows of them */

    /* If --merge has had to begin the dataset anew: */
    int64_t refetch_until; /* the last record that it had read before, */
    json_t *waiting;       /* and its unsent changes of fields, which go on top of that record's */

    bool withholds_receipts; /* some of their rows are only in a branch that is not merged */
} Link;

Link *link_new(Store *store, Remote *remote, int64_t remote_id, Uuid uuid, const char *name);
void link_free(Link *link);

/* Takes what @dataset remembers, which may be nothing. */
bool link_load(Link *link, int64_t dataset, GError **error);
bool link_save(const Link *link, GError **error);

/* The fields of its @dataset, with those that this store cannot keep. */
json_t *link_load_own_fields(const Link *link, const Dataset *dataset, GError **error);

/* For a dataset that has lost its versions and its log, and whose fields were @own. */
void link_rewind(Link *link, json_t *own);

/* Adds the ids of the entries up to @last_log to `unsent`. */
void link_follow_log(Link *link, int64_t last_log);

/* The newest version of @dataset that any remote is known to have. */
bool links_find_head(Store *store, int64_t dataset, int64_t *head, GError **error);
bool links_forget(Store *store, int64_t dataset, GError **error);
