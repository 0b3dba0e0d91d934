/*
 * Decodes rows on every core, straight into the arrays of a frame. A block is converted by the core
 * that decoded it, while it is in that core's cache. Nothing here knows Python.
 */
#pragma once

#include <stdatomic.h>

#include "store/arrow/abi.h"
#include "store/output/arrow/field.h"
#include "store/output/values/distinct.h"

/* Where one field goes. Text has no array here, and is left to the caller. */
typedef struct {
    ArrowField field;
    char *values;
    uint8_t *nulls; /* zeroed, and set to 1 for each empty cell; may be NULL */
    bool as_arrow;  /* of text */
    atomic_bool has_nulls;
} Target;

/* One block's texts for one target: the array if it is `as_arrow`, and else the other two. */
typedef struct {
    ArrowArray array;
    Distinct distinct;
    int32_t *codes;
} BlockTexts;

/* A block that has been converted, and its texts by target. */
typedef struct {
    Block *block; /* NULL if no target needs it any longer */
    size_t first, rows, count;
    BlockTexts texts[];
} Filled;

void filled_free(Filled *filled);

typedef struct {
    Target *targets;
    size_t count, capacity;
    /* Takes each, in order, on the calling thread. */
    bool (*take)(Filled *filled, void *data, GError **error);
    void *data;
    size_t rows;         /* the result */
    atomic_bool misfits; /* a field does not hold a value, so it has stopped without an error */
} FrameFill;

bool fill_run(FrameFill *fill, Source *source, GError **error);
