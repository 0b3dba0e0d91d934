/* The table of states: what each segment holds from some version on. */
#pragma once

#include "store/db/segment.h"
#include "store/db/version.h"

/* Within the caller's transaction, once its layers are stored. */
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

/* Visits the states of @dataset, or with 0 of one dataset after another: by start, and then newest
 * first. */
bool states_each(Store *store, int64_t dataset,
                 bool (*visit)(const StoredState *state, void *data, GError **error), void *data,
                 GError **error);

/* All states of a dataset, in the order of the versions that wrote them. For one thread. */
typedef struct StateLog StateLog;

StateLog *state_log_open(Store *store, int64_t dataset);
void state_log_free(StateLog *log);

/* Hands over the next @state, or leaves it NULL if no more were written up to version @number. */
bool state_log_next(StateLog *log, int64_t number, Segment **state, GError **error);
