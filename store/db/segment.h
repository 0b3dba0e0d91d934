/*
 * A version's key space is cut into segments, each from its start key to the next one's. The first
 * starts at the empty key; without rows it is implied, as no stored state is empty. A commit writes
 * a new state for each segment that it touches; the others fall through to earlier versions.
 */
#pragma once

#include "store/db/layer.h"
#include "store/db/version.h"

/* A base and its patches. */
enum {
    SEGMENT_LAYERS = 9
};

/* One state of a segment. Counted by reference, and immutable once it is shared. */
typedef struct {
    GBytes *start;
    int64_t rows; /* 0 retires the segment: its range then belongs to the one before */
    int64_t cell_bytes;
    Interval times; /* from its first row's time to just after its last */
    size_t layer_count;
    Layer layers[SEGMENT_LAYERS]; /* oldest first */
} Segment;

Segment *segment_new(GBytes *start);
Segment *segment_copy(const Segment *segment);
Segment *segment_ref(const Segment *segment);
void segment_unref(Segment *segment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Segment, segment_unref)

/* An array that holds a reference to each Segment in it. */
GPtrArray *segments_new(void);

/* Covers the state and its chunks' bytes, but not their ids. 0 if it has no rows. */
uint64_t segment_checksum(const Segment *segment);

/* Every Segment of @version that has rows, in key order, checked against its digest. */
GPtrArray *segment_list(Store *store, const Version *version, GError **error);

/* Only those with rows within @times. All are checked, as only that shows that none is lost. */
GPtrArray *segment_list_within(Store *store, const Version *version, Interval times,
                               GError **error);

/* The segment whose range holds @key. With a NULL @key, the last one. */
Segment *segment_at(Store *store, const Version *version, GBytes *key, GError **error);

/* The one after @segment. @next is NULL after the last. */
bool segment_next(Store *store, const Version *version, const Segment *segment, Segment **next,
                  GError **error);

/* Within the caller's transaction, once its layers are stored. For store/change/ alone. */
bool segment_insert(Store *store, const Version *version, const Segment *segment, GError **error);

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
