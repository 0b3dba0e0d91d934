/* A layer is one chunk of a segment: its base, or a patch over that. Clones share chunks. */
#pragma once

#include "store/base/spill.h"
#include "store/chunk/chunk.h"
#include "store/db/store.h"

typedef struct {
    int64_t chunk; /* its id; 0 while it is only drafted, and then it is in @spill */
    uint32_t rows;
    uint64_t checksum; /* of the chunk, so that no other can pass for it */
    Interval times;    /* holds all its rows */
    Spill *spill;
    Spilled drafted;
} Layer;

/* Encodes the sorted @block as a layer that is valid as long as @spill. */
bool layer_draft(Layer *layer, const Schema *schema, const Block *block, Spill *spill,
                 GError **error);

/* Stores a drafted layer's chunk within the caller's transaction, and gives it its id. */
bool layer_insert(Store *store, Layer *layer, GError **error);

/* As chunk_decode(). Every byte that it goes by has passed its checksum. */
Block *layer_read(Store *store, const Layer *layer, const Schema *view, const RowFilter *filter,
                  GError **error);

/* As chunk_fetch_statistics(), for a layer that is stored. */
bool layer_read_statistics(Store *store, const Layer *layer, const Schema *view,
                           Statistics **columns, GError **error);
