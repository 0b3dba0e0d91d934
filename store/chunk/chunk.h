/*
 * A block as stored bytes: a directory of streams, one for each column. docs/format.md has it all.
 */
#pragma once

#include "store/table/block.h"
#include "store/table/schema.h"
#include "store/value/interval.h"

/* Which rows are wanted: those whose time is in one of these, which rise and do not overlap. */
typedef struct {
    const Interval *intervals;
    size_t count;
} TimeFilter;

/* Keeps times, ordinals, marks and cells, but not lines. Every column of @schema has an id. */
GBytes *chunk_encode(const Schema *schema, const Block *block);

/*
 * Decodes only the columns of @view, by id; one that the chunk lacks is empty. @filter is NULL for
 * all rows.
 */
Block *chunk_decode(GBytes *chunk, const Schema *view, const TimeFilter *filter, GError **error);

uint64_t chunk_checksum(GBytes *chunk);
