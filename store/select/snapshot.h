/* One version's schema and segments. Counted by reference, immutable and thread-safe. */
#pragma once

#include "store/db/listing.h"

typedef struct Snapshot {
    Store *store;
    struct Snapshot *whole; /* if set, the version is borrowed from it */
    Version *version;
    GPtrArray *segments; /* of Segment; each has rows */
    Spill *spill;        /* holds those that are only drafted; may be NULL */
} Snapshot;

/* Decodes no chunk. Later reads fail if the version is pruned meanwhile. */
Snapshot *snapshot_open(Store *store, int64_t dataset, int64_t number, GError **error);

/* Takes @version and @segments, which may be only some of its own. */
Snapshot *snapshot_new(Store *store, Version *version, GPtrArray *segments);

/* A snapshot of the same version that has only @segments, which it takes. */
Snapshot *snapshot_with(const Snapshot *snapshot, GPtrArray *segments);

Snapshot *snapshot_ref(const Snapshot *snapshot);
void snapshot_unref(Snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Snapshot, snapshot_unref)

/* The segments of @own within @times whose state @other, which may be NULL, does not have too. */
GPtrArray *segments_unshared(const GPtrArray *own, const GPtrArray *other, Interval times);

/*
 * A segment's rows, with its patches applied. Only the columns of @view are decoded, found by id;
 * it must have the version's keys, as schema_select() gives them. @filter is NULL for all rows.
 */
Block *segment_read(Store *store, const Segment *segment, const Schema *view,
                    const RowFilter *filter, GError **error);

/* The layers from @first on as one patch, which keeps their tombstones. */
Block *segment_read_patches(Store *store, const Segment *segment, size_t first, const Schema *view,
                            const RowFilter *filter, GError **error);

/* The time and the keys of @schema, as a view. */
Schema *schema_of_keys(const Schema *schema);

/* A segment's rows that have the time and keys of one of @keys, which has schema_of_keys(). */
Block *segment_read_keys(Store *store, const Segment *segment, const Schema *view,
                         const Block *keys, GError **error);

/*
 * Columns that are added leave a segment as it is, so under thousands of them it would make far too
 * large a block. It is then read in pieces. Any other segment is one piece.
 */
#define ALL_PIECES SIZE_MAX
size_t segment_piece_count(const Segment *segment, const Schema *view);
Block *segment_read_piece(Store *store, const Segment *segment, const Schema *view, size_t piece,
                          Interval times, GError **error);
