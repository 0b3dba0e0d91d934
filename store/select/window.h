/*
 * Reads a window that has several segments. Each holds some series over the window's whole time,
 * so rows in key order come from all of them in turn. A pass decodes them together for as long a
 * time as memory allows, and hands the rows out in slices of about a block.
 */
#pragma once

#include <stdatomic.h>

#include "store/db/segment.h"

/* Counted by reference, and thread-safe. */
typedef struct {
    Interval times;
    GPtrArray *blocks;  /* one for each segment that has rows there */
    GArray *cuts;       /* as int64_t: when each slice starts, and then when the last ends */
    uint32_t *cut_rows; /* by cut and then by block: the row at which it falls */
    size_t memory_bytes, budget_bytes;
    atomic_int slices_wanted; /* left to a holder that lets go once all are read */
} Pass;

/* Work that is done on each segment's rows, before they meet those of the others. */
typedef struct {
    /* Optional. Sets @skips if no row of @segment can matter. */
    bool (*screen)(const void *data, Store *store, const Segment *segment, bool *skips,
                   GError **error);
    /* Gives rows in key order, whose times are no later than those that they stand for. */
    Block *(*apply)(const void *data, const Block *block);
    GDestroyNotify free;
    void *data;
    /* Optional. May set @rows to those of the piece that matter, in place of reading them all. */
    bool (*read)(const void *data, Store *store, const Segment *segment, const Schema *view,
                 size_t piece, Interval times, Block **rows, GError **error);
} SegmentStep;

/* segment_read_piece(), and then @step, which may be NULL. */
Block *segment_read_through(Store *store, const Segment *segment, const Schema *view, size_t piece,
                            Interval times, const SegmentStep *step, GError **error);

/* Some or all of the segments of one window, in order. They are only lent. */
typedef struct {
    Store *store;
    const Schema *view;
    Segment *const *segments;
    size_t count;
    const SegmentStep *step; /* may be NULL */
} WindowReader;

typedef enum {
    PASS_FROM_START,
    PASS_FROM_END,
} PassSide;

/* The first or the last 1/@divisor of @times. */
Interval interval_fraction(Interval times, uint64_t divisor, PassSide side);

/*
 * Decodes as much of @times as fits, from one @side. If even a single time has too many rows, the
 * pass has that time but no `blocks`: its segments are then in key order as they are.
 */
Pass *pass_read(const WindowReader *reader, Interval times, PassSide side, GError **error);
Pass *pass_ref(const Pass *pass);
void pass_unref(Pass *pass);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pass, pass_unref)

static inline size_t pass_slice_count(const Pass *pass)
{
    return pass->cuts->len - 1;
}

static inline Interval pass_slice_times(const Pass *pass, size_t slice)
{
    return (Interval){g_array_index(pass->cuts, int64_t, slice),
                      g_array_index(pass->cuts, int64_t, slice + 1)};
}

/* The rows of that slice, in key order. The pass must have a block. */
Block *pass_rows(const Pass *pass, size_t slice);

/* The same without the pass, for the slice that had these @times. */
Block *slice_decode(const WindowReader *reader, Interval times, GError **error);

/* For g_free(): the size of each slice as lines of data.csv. */
int64_t *pass_measure(const Pass *pass, const Schema *schema);
