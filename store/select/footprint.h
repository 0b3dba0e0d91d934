/*
 * Where some rows lie: at which times, and in which series. That rules out most of the segments
 * that cannot hold their keys, however far apart the rows are.
 */
#pragma once

#include "store/select/snapshot.h"

/* Once it is settled, each array rises and has no overlaps. */
typedef struct {
    GArray *times;  /* of Interval */
    GArray *series; /* of SeriesRange */
} Footprint;

Footprint *footprint_new(void);
void footprint_free(Footprint *footprint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Footprint, footprint_free)

/* Add in any order, and then settle it before asking anything. */
void footprint_add_times(Footprint *footprint, Interval times);
void footprint_add_series(Footprint *footprint, SeriesRange series);
void footprint_add_rows(Footprint *footprint, const Schema *schema, const Block *block);
void footprint_settle(Footprint *footprint);

/* The settled footprint of @block alone. */
Footprint *footprint_of_rows(const Schema *schema, const Block *block);

/* From the first of its times to the end of the last. */
Interval footprint_times(const Footprint *footprint);

/* Whether @version may differ there from the version numbered just before it. */
bool footprint_is_touched(const Footprint *footprint, const Version *version);

/* Those of a version's @segments that may have rows there. */
GPtrArray *footprint_segments(const Footprint *footprint, const GPtrArray *segments);
