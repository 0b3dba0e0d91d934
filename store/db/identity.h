/* What tells a dataset from all others in any store, and where a clone came from. */
#pragma once

#include "store/db/version.h"

typedef struct {
    char text[37]; /* empty in a store of format 1 that is only read */
} Uuid;

typedef struct {
    Uuid uuid;
    struct {
        Uuid uuid;
        int64_t version; /* 0 unless the dataset is a clone */
        Sha256 hash;
    } origin;
} Identity;

Uuid uuid_random(void);

/* The same for the same @hash. */
Uuid uuid_of_hash(Sha256 hash);

bool identity_load(Store *store, int64_t dataset, Identity *identity, GError **error);

/* Sets @dataset to the one that has @uuid, or to 0. */
bool identity_find(Store *store, Uuid uuid, int64_t *dataset, GError **error);

/* For a dataset that goes by another store's record. */
bool identity_store(Store *store, int64_t dataset, const Identity *identity, GError **error);

/* These two work within the transaction that creates @dataset. */
bool identity_insert(Store *store, int64_t dataset, Uuid uuid, GError **error);
bool identity_set_origin(Store *store, int64_t dataset, const Version *model, GError **error);
