/*
 * A block as stored bytes: a directory of streams, one for each column. docs/format.md has it all.
 */
#pragma once

#include "store/table/block.h"
#include "store/table/schema.h"
#include "store/table/statistics.h"
#include "store/value/interval.h"

/* Which rows are wanted: those whose time is in one of these, which rise and do not overlap. */
typedef struct {
    const Interval *intervals;
    size_t count;
    const Block *keys; /* if set, only those with the key of one of these sorted rows of the view */
    bool checks_all;   /* fetch the whole chunk all the same, to find any damage */
    const bool *allows_placeholders; /* NULL, or by column of the view: see texts_decode() */
    /* The view has only keys, and any rows will do that have at least the series of these. */
    bool names_series;
} RowFilter;

/* Keeps times, ordinals, marks and cells, but not lines. Every column of @schema has an id. */
GBytes *chunk_encode(const Schema *schema, const Block *block);

/*
 * Decodes only the columns of @view, by id; one that the chunk lacks is empty. @filter is NULL for
 * all rows.
 */
Block *chunk_decode(GBytes *chunk, const Schema *view, const RowFilter *filter, GError **error);

/* A chunk whose @bytes are there only once they have been fetched. */
typedef struct ChunkBytes ChunkBytes;
struct ChunkBytes {
    const uint8_t *bytes;
    size_t size;
    bool (*fetch)(ChunkBytes *chunk, size_t first, size_t size, GError **error);
};

/* As chunk_decode(), and fetches only the streams that it needs. */
Block *chunk_fetch_and_decode(ChunkBytes *chunk, const Schema *view, const RowFilter *filter,
                              GError **error);

/*
 * Sets @columns, for chunk_statistics_free(), to those of @view without decoding a row, or
 * to NULL if the chunk does not carry them. Its rows span @times.
 */
bool chunk_fetch_statistics(ChunkBytes *chunk, const Schema *view, Interval times,
                            Statistics **columns, GError **error);

void chunk_statistics_free(Statistics *columns, const Schema *view);
