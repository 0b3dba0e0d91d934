/*
 * A pack is an object of a remote that holds chunks end to end. Each pack that has travelled is
 * noted at once, so that a sync which is interrupted does not move it again.
 */
#pragma once

#include "store/remote/remote.h"
#include "store/sync/record.h"

/* A chunk that is to travel. */
typedef struct {
    ListedChunk *listed;
    Layer layer; /* its `chunk` counts only for sending */
    bool is_base;
} Transfer;

/* Sends the Transfers, and sets their places. */
bool packs_send(Store *store, Remote *remote, int64_t remote_id, GArray *transfers, GError **error);

/* Stores the Transfers' chunks, which no state names yet, and notes their places. */
bool packs_fetch(Store *store, Remote *remote, int64_t remote_id, GArray *transfers,
                 GError **error);

/* One chunk, held against its name. */
GBytes *pack_get_chunk(Remote *remote, const ListedChunk *chunk, GError **error);
