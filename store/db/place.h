/*
 * Where remotes have this store's chunks. It only saves traffic: a chunk without a place is sent or
 * fetched again. A place holds for the bytes that the chunk had, so a rewrite or damage voids it.
 */
#pragma once

#include "store/db/layer.h"

typedef struct {
    uint8_t pack[16];
    int64_t offset;
} Place;

/* @name is that of the chunk's bytes as they are. */
bool place_note(Store *store, int64_t remote, int64_t chunk, Sha256 name, Place place,
                GError **error);
bool place_find(Store *store, int64_t remote, int64_t chunk, Sha256 name, Place *place, bool *found,
                GError **error);

/* The @chunk that had the bytes @name when it was noted at @place, or 0. */
bool place_find_chunk(Store *store, Place place, Sha256 name, int64_t *chunk, GError **error);
