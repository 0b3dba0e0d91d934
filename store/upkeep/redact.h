/* Works out what of one chunk any state still shows. */
#pragma once

#include "store/db/segment.h"

/* A state that has the chunk, with columns under which some version reads that state. */
typedef struct {
    Segment *state;
    Schema *schema;
} ChunkUse;

/*
 * @uses holds every ChunkUse that matters of a chunk that is their layer @depth. Sets @rewrite,
 * unless all of the chunk is shown. A tombstone goes once no lower layer has its row.
 */
bool chunk_redact(Store *store, const GArray *uses, size_t depth, Rewrite **rewrite,
                  GError **error);
