/*
 * A block as stored bytes: a directory of streams, one for each column. docs/format.md has it all.
 */
#pragma once

#include "store/table/block.h"
#include "store/table/schema.h"

/* Keeps times, ordinals, marks and cells, but not lines. Every column of @schema has an id. */
GBytes *chunk_encode(const Schema *schema, const Block *block);

/* Decodes only the columns of @view, by id; one that the chunk lacks is empty. */
Block *chunk_decode(GBytes *chunk, const Schema *view, GError **error);

uint64_t chunk_checksum(GBytes *chunk);
