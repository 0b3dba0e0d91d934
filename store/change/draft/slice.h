/* Hands out a batch's rows in key order, and decodes a part only if it must be divided. */
#pragma once

#include "store/change/batch/part.h"
#include "store/change/draft/patch.h"

/* Sent rows: all of @part or, once it had to be decoded to be divided, those in @block. */
typedef struct {
    const Part *part;
    Block *block;
} PartSlice;

Interval slice_times(const PartSlice *slice);
int64_t slice_rows(const PartSlice *slice);

/* An estimate, for a slice that is not its whole part. */
int64_t slice_cell_bytes(const PartSlice *slice);

GBytes *slice_first_key(const PartSlice *slice, const Schema *schema);

/* After every row that has the time and keys of its last. */
GBytes *slice_last_group_end(const PartSlice *slice, const Schema *schema);

Block *slice_read(const PartSlice *slice, const PatchRule *rule, GError **error);

GArray *slices_new(void);
void slices_add(GArray *slices, const PartSlice *slice);
double slices_fill(const GArray *slices, const Schema *schema);

static inline const PartSlice *slice_at(const GArray *slices, size_t index)
{
    return &g_array_index(slices, PartSlice, index);
}

/* How far the rows of some parts have been handed out. */
typedef struct {
    const PatchRule *rule;
    const GPtrArray *parts;
    size_t part;  /* the first that has rows left */
    Block *block; /* that part, if it was decoded, */
    size_t row;   /* and its first row that is left */
} Slicer;

/* One that goes on from the same row. */
Slicer slicer_copy(const Slicer *slicer);
void slicer_clear(Slicer *slicer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Slicer, slicer_clear)

/* The part and the key of the first row that is left, or NULL. */
const Part *slicer_next_part(const Slicer *slicer);
GBytes *slicer_next_key(const Slicer *slicer);

/* Hands out the rows before the key @end, which is NULL for all that are left. */
GArray *slicer_take(Slicer *slicer, GBytes *end, GError **error);
