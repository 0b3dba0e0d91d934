/*
 * A hash of which series some rows have. A base chunk's is stored, so that whoever has dealt with
 * those series can pass over the chunk unread. It is only ever held against the digest of rows that
 * were read, so one that is missing or damaged costs only time.
 */
#pragma once

#include "store/db/store.h"
#include "store/table/block.h"
#include "store/table/schema.h"

/* 0 without keys or rows. */
uint64_t series_digest(const Schema *schema, const Block *block);

/* Within the caller's transaction, once the chunk has its name. */
bool series_digest_store(Store *store, int64_t chunk, uint64_t digest, GError **error);

/* Sets one of @digests for each of the @count @chunks, to 0 where none is stored. */
bool series_digests_load(Store *store, const int64_t *chunks, size_t count, uint64_t *digests,
                         GError **error);
