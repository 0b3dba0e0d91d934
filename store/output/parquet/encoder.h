/* Encodes one field of a row group, page by page. One thread uses an encoder at a time. */
#pragma once

#include "store/output/parquet/dictionary.h"
#include "store/output/parquet/metadata.h"

/* The rows of one page. */
typedef struct {
    GPtrArray *blocks;
    size_t rows;
} PageRows;

typedef struct {
    const Field *field;
    const TimeFormat *format;
    Codec codec;
    GString *pages; /* each behind its header */
    Dictionary dictionary;
    bool plain; /* the dictionary is not used, or no longer */
    size_t rows;
    ChunkInfo info;
} Encoder;

/* @field and @format outlive it. */
void encoder_init(Encoder *encoder, const Field *field, const TimeFormat *format, Codec codec);
void encoder_clear(Encoder *encoder);
size_t encoder_memory_bytes(const Encoder *encoder);

/* Refuses a value that does not fit the field. */
bool encoder_add_page(Encoder *encoder, const PageRows *rows, GError **error);

/* Writes the pages at @offset of @fd, describes them in @info, and starts on the next row group. */
bool encoder_flush(Encoder *encoder, int fd, int64_t offset, ChunkInfo *info, GError **error);
