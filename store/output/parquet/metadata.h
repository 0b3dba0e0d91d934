/* The page headers and the footer of a Parquet file. Each function appends to @out. */
#pragma once

#include "store/output/parquet/bounds.h"
#include "store/parquet/format.h"

#define METADATA_CREATOR "seriesfs version " SERIESFS_VERSION " (build release)"

typedef struct {
    bool is_dictionary;
    Encoding encoding;
    size_t values; /* nulls too */
    size_t raw_bytes, stored_bytes;
    bool has_crc;
    uint32_t crc; /* of the stored bytes */
} PageInfo;

/* One field's pages in one row group. Sizes include the page headers. */
typedef struct {
    int64_t raw_bytes, stored_bytes;
    int64_t dictionary_bytes; /* stored, of the page that comes first; 0 if there is none */
    unsigned encodings;       /* a bit for each that is used */
    Bounds bounds;
} ChunkInfo;

typedef struct {
    const GArray *fields;
    Codec codec;
    int64_t rows, groups;
    GString *group_list; /* what metadata_add_group() made of each */
} FileInfo;

void metadata_print_page(GString *out, const PageInfo *page);

/* A field's entry in the footer's schema. */
void metadata_print_field(GString *out, const Field *field);

/* Adds a row group that has one chunk for each field, in a row from @offset on. */
void metadata_add_group(FileInfo *file, const ChunkInfo *chunks, int64_t rows, int64_t offset);

/* The footer is @head, the file's `group_list` and @tail. */
void metadata_print_footer(GString *head, GString *tail, const FileInfo *file);
