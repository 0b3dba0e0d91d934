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

/* Undoes zstd's or LZ4's frames piece by piece, for a buffer of any size. */
typedef struct Unpacker Unpacker;

Unpacker *unpacker_new(Compression compression, GError **error);
void unpacker_free(Unpacker *unpacker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Unpacker, unpacker_free)

/*
 * Takes from the start of @packed, and sets @size from the room in @plain to what it has put there.
 * At the end of a frame it is ready for the next. False if the bytes are damaged.
 */
bool unpacker_step(Unpacker *unpacker, Text *packed, char *plain, size_t *size, bool *is_at_end);
