/* The table of states: what each segment holds from some version on. */
#pragma once

#include "store/db/segment.h"
#include "store/db/version.h"

/* Within the caller's transaction, once its layers are stored. For store/change/ alone. */
bool state_insert(Store *store, const Version *version, const Segment *segment, GError **error);

/* Every Segment of @version that has rows, checked against its digest. See also listing.h. */
GPtrArray *states_scan(Store *store, const Version *version, GError **error);

/* The state that @version has for @start. It has no rows if there is none. */
Segment *state_find(Store *store, const Version *version, GBytes *start, GError **error);

typedef struct {
    const Segment *segment; /* unless it is sound, only what it seems to say */
    int64_t version;        /* the one that wrote it */
    size_t size_bytes;
    bool is_sound;
} StoredState;

/* Visits the states of @dataset, or with 0 of all datasets: by start, and then newest first. */
bool states_each(Store *store, int64_t dataset,
                 bool (*visit)(const StoredState *state, void *data, GError **error), void *data,
                 GError **error);
