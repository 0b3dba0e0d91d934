/* A part is sorted rows, encoded as a chunk that a segment can take for its base as it is. */
#pragma once

#include "store/db/segment.h"
#include "store/table/key.h"
#include "store/value/interval.h"

typedef struct {
    Layer layer;
    Spilled lines;
    GBytes *first, *last;             /* keys */
    GBytes *first_group, *last_group; /* the same without their ordinals */
    Interval times;
    int64_t cell_bytes;
    size_t memory_bytes;  /* once decoded */
    uint32_t padded_keys; /* a bit for each key column that has a value such as 007 or 1.0 */
} Part;

/* An array of Part that owns them. */
GPtrArray *parts_new(void);

/* How many chunks' worth this is. */
double chunk_fill(const Schema *schema, int64_t rows, int64_t cell_bytes);

/* Appends the sorted @block as one part or, if it is too large, as several even ones. */
bool parts_add(GPtrArray *parts, const Schema *schema, const Block *block, Spill *spill,
               GError **error);

/* Gives all of its rows one line. */
bool part_set_lines(Part *part, int64_t line, GError **error);

/* A segment of this part alone. It starts at @start or, if that is NULL, at its first key. */
Segment *part_to_segment(const Part *part, GBytes *start);

/* Its rows under @view, which finds columns by id. */
Block *part_read(const Part *part, const Schema *view, bool with_lines, GError **error);
