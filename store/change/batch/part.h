/* A part is sorted rows, encoded so that they can become a window as they are. */
#pragma once

#include "store/change/batch/cut.h"
#include "store/db/segment.h"
#include "store/table/key.h"
#include "store/value/interval.h"

/* Some of a part's series. */
typedef struct {
    Segment *segment; /* with one layer, and in no window yet */
    Spilled lines;
} PartChunk;

typedef struct {
    GBytes *first, *last;             /* keys */
    GBytes *first_group, *last_group; /* the same without their ordinals */
    Interval times;
    int64_t rows, cell_bytes;
    size_t memory_bytes;  /* once decoded */
    uint32_t padded_keys; /* a bit for each key column that has a value such as 007 or 1.0 */
    size_t count;
    PartChunk chunks[]; /* by series */
} Part;

/* An array of Part that owns them. */
GPtrArray *parts_new(void);

/* Appends the sorted @block as one part or, if it is too large for that, as several. */
bool parts_add(GPtrArray *parts, const Schema *schema, const Block *block, Cutting cutting,
               Spill *spill, GError **error);

bool parts_add_rows(GPtrArray *parts, const Schema *schema, RowRanges rows, Cutting cutting,
                    Spill *spill, GError **error);

/* Appends a part of only the chunk at @index of @part, whose keys it keeps as its bounds. */
void parts_add_chunk(GPtrArray *parts, const Part *part, size_t index);

/* Gives all of its rows one line. */
bool part_set_lines(Part *part, int64_t line, GError **error);

/*
 * Where a window of @part starts. Other series that come later find their rows of its first time
 * in that window too, unless an earlier window has rows up to @taken_until or beyond.
 */
GBytes *part_window(const Part *part, int64_t taken_until);

/* Appends its chunks to @segments, as segments of @window. */
void part_to_segments(const Part *part, GBytes *window, GPtrArray *segments);

/* Its rows under @view, which finds columns by id. */
Block *part_read(const Part *part, const Schema *view, bool with_lines, GError **error);
