/* Undoes the compression of one buffer whose size is known, as Parquet and Arrow have them. */
#pragma once

#include "store/base/error.h"
#include "store/value/cell.h"

typedef enum {
    COMPRESSION_SNAPPY,
    COMPRESSION_GZIP, /* one or several members, or zlib's own framing */
    COMPRESSION_ZSTD,
    COMPRESSION_BROTLI,
    COMPRESSION_LZ4_BLOCK,
    COMPRESSION_LZ4_FRAME,
    COMPRESSION_LZ4_ANY, /* one of those two, or in Hadoop's framing */
} Compression;

/* Loads the library that it needs, if any. */
bool compression_load(Compression compression, GError **error);

/* Once it is loaded. False unless @packed gives exactly @size bytes. Both are below 2 GiB. */
bool compression_undo(Compression compression, Text packed, char *plain, size_t size);
