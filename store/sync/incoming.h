/* Turns the versions of fetched records into this store's, and verifies them as `check` would. */
#pragma once

#include "store/db/lock.h"
#include "store/sync/link.h"
#include "store/sync/record.h"

typedef struct Incoming Incoming;

/*
 * For the versions in @records above @head, the store's newest. Fetches the chunks that the store
 * lacks. Until the result is freed, no chunk is deleted or rewritten.
 */
Incoming *incoming_prepare(const Link *link, const GPtrArray *records, int64_t head,
                           GError **error);
void incoming_free(Incoming *incoming);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Incoming, incoming_free)

/* Within the caller's transaction: stores the version of @item, whose entry has the id @log. */
bool incoming_store(const Incoming *incoming, const Item *item, int64_t log, GError **error);
