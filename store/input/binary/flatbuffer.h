/*
 * Reads FlatBuffers, in which Arrow describes its data. Whatever is absent or out of bounds reads
 * as zero or empty, and the latter sets `damaged`, so callers check once, at the end.
 */
#pragma once

#include "store/value/cell.h"

typedef struct {
    Text bytes;
    bool damaged;
} FlatBuffer;

typedef struct {
    FlatBuffer *buffer;
    size_t at; /* 0 if it is absent */
} FlatTable;

typedef struct {
    FlatBuffer *buffer;
    size_t at, count;
} FlatVector;

FlatTable flat_root(FlatBuffer *buffer);

/* A @field is its place in the table's definition, from 0. A union takes two: its type, and it. */
int64_t flat_integer(FlatTable table, int field, size_t width, int64_t fallback);
FlatTable flat_table(FlatTable table, int field);
Text flat_text(FlatTable table, int field);

/* Its elements, each of @width bytes, are all within the buffer. A table's is FLAT_OFFSET_BYTES. */
FlatVector flat_vector(FlatTable table, int field, size_t width);
FlatTable flat_table_at(FlatVector tables, size_t index);

/* The value of @key among the notes in that @field of @table. It is empty if there is none. */
Text flat_note(FlatTable table, int field, const char *key);

enum {
    FLAT_OFFSET_BYTES = 4
};
