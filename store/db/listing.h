/*
 * The lists of segments that a store has handed out lately. A version mostly differs little from
 * one of those, and is then listed by looking up only the segments that changed in between.
 */
#pragma once

#include "store/db/segment.h"
#include "store/db/version.h"

/* Thread-safe. */
typedef struct Listings Listings;

Listings *listings_new(void);
void listings_free(Listings *listings);
Listings *store_listings(const Store *store);

/*
 * Every Segment of @version that has rows, checked against its digest. The array is shared, so it
 * must not be changed. Call it in the transaction that loaded @version.
 */
GPtrArray *segment_list(Store *store, const Version *version, GError **error);

/*
 * Adds the segments that only @before has to @gone, and those that only @after has to @come, by
 * looking up only what changed. False if that is not known, and then both must be listed.
 */
bool segment_list_changes(Store *store, const Version *before, const Version *after,
                          GPtrArray *gone, GPtrArray *come);
