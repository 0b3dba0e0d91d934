/*
 * A version's key space is cut into segments, each from its start key to the next one's. The first
 * starts at the empty key, and is the only one that may have no rows. A commit writes a new state
 * for each segment that it touches; the others fall through to earlier versions.
 */
#pragma once

#include "store/db/version.h"

enum { SEGMENT_LAYERS = 9 }; /* a base and its patches */

typedef struct {
    int64_t chunk;
    uint32_t rows;
    uint64_t checksum; /* of the chunk, so that no other can pass for it */
} Layer;

/* One state of a segment. Counted by reference, and immutable once it is shared. */
typedef struct {
    GBytes *start;
    bool retired; /* from this state on, the range belongs to the segment before */
    int64_t rows, cell_bytes;
    Interval times; /* from its first row's time to just after its last */
    size_t layer_count;
    Layer layers[SEGMENT_LAYERS]; /* oldest first */
} Segment;

Segment *segment_new(GBytes *start);
Segment *segment_copy(const Segment *segment);
Segment *segment_ref(const Segment *segment);
void segment_unref(Segment *segment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Segment, segment_unref)

/* Covers all of the state; 0 if it is retired. */
uint64_t segment_checksum(const Segment *segment);

/* Every Segment of @version in key order, checked against its digest. */
GPtrArray *segment_list(Store *store, const Version *version, GError **error);

/* The segment whose range holds @key. With a NULL @key, the last one. */
Segment *segment_at(Store *store, const Version *version, GBytes *key, GError **error);

/* The one after @segment. @next is NULL after the last. */
bool segment_next(Store *store, const Version *version, const Segment *segment, Segment **next,
                  GError **error);

/* Within the caller's transaction. For store/write/ alone. */
bool segment_insert(Store *store, const Version *version, const Segment *segment, GError **error);

/* Stores a chunk within the caller's transaction, and sets the layer's `chunk`. */
bool layer_insert(Store *store, Layer *layer, GBytes *chunk, GError **error);

/* The layer's chunk, which has passed its checksum. */
GBytes *layer_load(Store *store, const Layer *layer, GError **error);
