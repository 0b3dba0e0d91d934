/*
 * Reads a window that has several segments. Each holds some series over the window's whole time,
 * so rows in key order come from all of them in turn. They are decoded together for as long a
 * stretch of time as memory allows, a pass, and then handed out in slices of about a block.
 */
#pragma once

#include <stdatomic.h>

#include "store/db/segment.h"

/* Counted by reference, and thread-safe. */
typedef struct {
    Interval times;
    GPtrArray *blocks; /* one for each segment that has rows there */
    GArray *cuts;      /* as int64_t: when each slice starts, and then when the last ends */
    size_t memory_bytes, budget_bytes;
    atomic_int slices_wanted; /* for a holder that lets go once all are read */
} Pass;

/* Some or all of the segments of one window, in order. They are only lent. */
typedef struct {
    Store *store;
    const Schema *view;
    Segment *const *segments;
    size_t count;
} WindowReader;

typedef enum {
    PASS_FROM_START, /* as much of the times as fits, */
    PASS_FROM_END,
    PASS_WHOLE, /* or all of them, since they did once */
} PassExtent;

/*
 * Decodes the rows within @times, or within a part of it. If even a single time has too many rows,
 * the pass has that time but no `blocks`: its segments are then in key order as they are.
 */
Pass *pass_read(const WindowReader *reader, Interval times, PassExtent extent, GError **error);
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

/* Its rows within @times in key order, or NULL if it has no block at all. */
Block *pass_rows(const Pass *pass, Interval times);

/* For g_free(): the size of each slice as lines of data.csv. */
int64_t *pass_measure(const Pass *pass, const Schema *schema);
