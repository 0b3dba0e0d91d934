/*
 * A remote's catalog is the journal that gives each dataset's UUID its name, so that one race
 * decides who has a name. The store keeps a copy, and the name under which it last synced each
 * dataset, as memos of no dataset. That name outlasts a removal.
 */
#pragma once

#include "store/db/identity.h"
#include "store/sync/journal.h"

typedef struct {
    Store *store;
    Journal journal;
    int64_t id;    /* from its first record's hash; tells remotes apart wherever they are mounted */
    json_t *names; /* by UUID */
} Catalog;

/* Its id is 0 if the remote is still empty. With @may_store, it updates the store's copy. */
Catalog *catalog_open(Store *store, Remote *remote, bool may_store, GError **error);
void catalog_free(Catalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalog, catalog_free)

/* Fails if the remote is still empty. */
bool catalog_check_exists(const Catalog *catalog, GError **error);

/*
 * A disk that is not mounted looks like an empty remote. So the store notes each place at which it
 * has found one, and the check fails if that place is empty now.
 */
bool catalog_note_location(const Catalog *catalog, GError **error);
bool catalog_check_not_gone(const Catalog *catalog, GError **error);

/* Gives the datasets the names that they wish for, by UUID, as far as those are free. */
bool catalog_claim(Catalog *catalog, json_t *wishes, bool dry_run, GError **error);

/* The @wishes that can be met together without a name being twice in @names. Both are by UUID. */
json_t *names_grant(json_t *names, json_t *wishes);

bool catalog_remember(Store *store, int64_t remote, Uuid uuid, const char *name, GError **error);

/*
 * Sets @name to that under which the dataset was last synced with this remote, or to NULL, and
 * @was_synced if it ever was with any.
 */
bool catalog_recall(const Catalog *catalog, const char *uuid, char **name, bool *was_synced,
                    GError **error);
