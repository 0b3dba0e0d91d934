/* Reads one column of a row group as cells, holding one page and the dictionary at a time. */
#pragma once

#include "store/input/parquet/decoder.h"
#include "store/input/parquet/shelf.h"

/* What the cursors of a file share. */
typedef struct {
    int fd;
    int64_t end; /* of the pages */
    Shelf *shelf;
} PageFile;

typedef struct {
    PageHeader header; /* its offset is 0 if there is none */
    Held held;         /* empty while it is not loaded */
    bool was_dropped;
    Vector cells;
    size_t longest;
} ChunkDictionary;

/* Starts zeroed but for the first four. */
typedef struct {
    const PageFile *file;
    const Leaf *leaf; /* not repeated, so each value is a row's */
    ValueType type;
    ValuesReader convert;

    ColumnChunk chunk; /* what is left after this page */
    ChunkDictionary dictionary;
    Held page;
    size_t page_left;
    PageParts parts;
    Decoder decoder;
} ColumnCursor;

void column_cursor_start(ColumnCursor *cursor, const ColumnChunk *chunk);
void column_cursor_clear(ColumnCursor *cursor);

/*
 * Fills @vector from the row @filled up to @rows, but stops once its cells have @text_bytes of
 * text. Moves @filled on, if it fails to the row at fault.
 */
bool column_cursor_read(ColumnCursor *cursor, Vector *vector, size_t *filled, size_t rows,
                        size_t text_bytes, GError **error);
