/*
 * A layer is one chunk of a segment: its base, or a patch over that. Clones share chunks.
 *
 * A prune may rewrite a chunk without what no state shows (store/upkeep/erase.h). The chunk keeps
 * its id and its name, and stands in for its original, but only under states that are still stored.
 */
#pragma once

#include "store/base/spill.h"
#include "store/chunk/chunk.h"
#include "store/db/sha256.h"
#include "store/db/store.h"

typedef struct {
    int64_t chunk;     /* its id; 0 while it is only drafted, and then it is in @spill */
    uint32_t rows;     /* a rewritten chunk may have fewer */
    uint64_t checksum; /* of the chunk, so that no other can pass for it */
    Interval times;    /* holds all its rows */
    Spill *spill;
    Spilled drafted;
    Sha256 name;     /* only if it was drafted or fetched: see layer_name() */
    uint64_t series; /* only if it was drafted: see series_digest() */
} Layer;

/* The record of a state. Zeroed for a state that is only drafted. */
typedef struct {
    int64_t dataset;
    GBytes *start;
    int64_t version;
} StateKey;

/* Fails as ERROR_DAMAGED if a prune or a removal has deleted @state. */
bool state_check_stored(Store *store, StateKey state, GError **error);

/* Encodes the sorted @block as a layer that is valid as long as @spill. */
bool layer_draft(Layer *layer, const Schema *schema, const Block *block, Spill *spill,
                 GError **error);

/* Stores a drafted layer's chunk within the caller's transaction, and gives it its id. */
bool layer_insert(Store *store, Layer *layer, bool is_base, GError **error);

/*
 * As chunk_decode(). Every byte that it goes by has passed its checksum. Outside a transaction,
 * read the layers of a @state newest first, since a tombstone is erased after the row that it
 * hides.
 */
Block *layer_read(Store *store, const Layer *layer, StateKey state, const Schema *view,
                  const RowFilter *filter, GError **error);

/* As chunk_fetch_statistics(). A layer that is only drafted gives none. */
bool layer_read_statistics(Store *store, const Layer *layer, StateKey state, const Schema *view,
                           Statistics **columns, GError **error);

/* Fails unless the chunk with the id of @layer is the one meant. Reads only its hashes. */
bool layer_check_chunk(Store *store, const Layer *layer, GError **error);
/*
 * The SHA-256 of the chunk as it was first written. That of a base is stored. That of a patch would
 * make a small commit larger, and is worked out when it is needed.
 */
bool layer_name(Store *store, const Layer *layer, Sha256 *name, GError **error);

/* The same, but always reads the chunk, and fails unless a stored name fits it. */
bool layer_verify_name(Store *store, const Layer *layer, Sha256 *name, GError **error);

/* Within the caller's transaction. A chunk that has a name keeps it. */
bool chunk_store_name(Store *store, int64_t chunk, Sha256 name, GError **error);

/* The names of a chunk. They are equal unless it was rewritten. */
typedef struct {
    Sha256 first, now;
} ChunkNames;

/* As layer_name(), and also gives the size of the chunk as it is now. */
bool layer_describe(Store *store, const Layer *layer, ChunkNames *names, int64_t *size,
                    GError **error);

/* Both are zeros where nothing is stored. */
bool chunk_stored_names(Store *store, int64_t chunk, ChunkNames *names, GError **error);

/* Reads all @size bytes of a chunk, and fails unless their SHA-256 is @name. */
bool chunk_copy_out(Store *store, int64_t chunk, Sha256 name, void *bytes, size_t size,
                    GError **error);

/*
 * Within the caller's transaction: stores @bytes from another store as the chunk of @layer, which
 * gets an id if it has none. The caller has held them against @names.
 */
bool layer_adopt(Store *store, Layer *layer, bool is_base, GBytes *bytes, ChunkNames names,
                 GError **error);

/* What takes the place of a stored chunk. */
typedef struct Rewrite Rewrite;

/* Call it in the read transaction in which @layer was read. */
Rewrite *rewrite_new(Store *store, const Layer *layer, const Schema *schema, const Block *block,
                     GError **error);
void rewrite_free(Rewrite *rewrite);
size_t rewrite_size(const Rewrite *rewrite);

/* Within the caller's transaction. Sets @is_late, and stores nothing, if another has come first. */
bool rewrite_store(Store *store, const Rewrite *rewrite, bool *is_late, GError **error);
