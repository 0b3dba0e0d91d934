#include "store/input/binary/compression.h"

#include <brotli/decode.h>
#include <lz4.h>
#include <lz4frame.h>
#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>

#include "store/base/library.h"
#include "store/base/wire.h"

#define SNAPPY_FUNCTIONS(DO) DO(snappy_uncompress)
#define BROTLI_FUNCTIONS(DO) DO(BrotliDecoderDecompress)
#define LZ4_FUNCTIONS(DO)               \
    DO(LZ4_decompress_safe)             \
    DO(LZ4F_createDecompressionContext) \
    DO(LZ4F_decompress)                 \
    DO(LZ4F_freeDecompressionContext)   \
    DO(LZ4F_isError)

static struct {
    SNAPPY_FUNCTIONS(LIBRARY_POINTER)
} snappy;
static struct {
    BROTLI_FUNCTIONS(LIBRARY_POINTER)
} brotli;
static struct {
    LZ4_FUNCTIONS(LIBRARY_POINTER)
} lz4;

enum {
    GZIP_OR_ZLIB = 32
};

bool compression_load(Compression compression, GError **error)
{
    if (compression == COMPRESSION_SNAPPY)
        return LIBRARY_LOAD("libsnappy.so.1", SNAPPY_FUNCTIONS, snappy, error);
    if (compression == COMPRESSION_BROTLI)
        return LIBRARY_LOAD("libbrotlidec.so.1", BROTLI_FUNCTIONS, brotli, error);
    return compression < COMPRESSION_LZ4_BLOCK ||
           LIBRARY_LOAD("liblz4.so.1", LZ4_FUNCTIONS, lz4, error);
}

static bool undo_snappy(Text packed, char *plain, size_t size)
{
    size_t made = size;
    return snappy.snappy_uncompress(packed.bytes, packed.length, plain, &made) == SNAPPY_OK &&
           made == size;
}

static bool undo_gzip(Text packed, char *plain, size_t size)
{
    z_stream stream = {.next_in = (Bytef *)packed.bytes, .avail_in = packed.length};
    stream.next_out = (Bytef *)plain;
    stream.avail_out = size;
    int status = inflateInit2(&stream, MAX_WBITS + GZIP_OR_ZLIB);
    while (status == Z_OK) {
        status = inflate(&stream, Z_FINISH);
        if (status == Z_STREAM_END && stream.avail_in)
            status = inflateReset(&stream);
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END && !stream.avail_out;
}

static bool undo_zstd(Text packed, char *plain, size_t size)
{
    return ZSTD_decompress(plain, size, packed.bytes, packed.length) == size;
}

static bool undo_brotli(Text packed, char *plain, size_t size)
{
    size_t made = size;
    return brotli.BrotliDecoderDecompress(packed.length, (const uint8_t *)packed.bytes, &made,
                                          (uint8_t *)plain) == BROTLI_DECODER_RESULT_SUCCESS &&
           made == size;
}

static bool undo_lz4_block(Text packed, char *plain, size_t size)
{
    return lz4.LZ4_decompress_safe(packed.bytes, plain, (int)packed.length, (int)size) == (int)size;
}

static bool undo_lz4_frame(Text packed, char *plain, size_t size)
{
    LZ4F_dctx *context;
    if (lz4.LZ4F_isError(lz4.LZ4F_createDecompressionContext(&context, LZ4F_VERSION)))
        return false;
    size_t made = size, used = packed.length;
    size_t unfinished = lz4.LZ4F_decompress(context, plain, &made, packed.bytes, &used, NULL);
    lz4.LZ4F_freeDecompressionContext(context);
    return !unfinished && made == size && used == packed.length;
}

static size_t hadoop_length(Wire *wire)
{
    uint32_t length = 0;
    const uint8_t *bytes = wire_take(wire, sizeof length);
    if (bytes)
        memcpy(&length, bytes, sizeof length);
    return GUINT32_FROM_BE(length);
}

/* Each part has its plain length, and then blocks, each after its packed length. */
static bool undo_lz4_hadoop(Text packed, char *plain, size_t size)
{
    Wire wire = wire_of(packed.bytes, packed.length);
    size_t made = 0;
    while (wire.at < wire.end) {
        size_t part_end = made + hadoop_length(&wire);
        if (part_end > size)
            return false;
        while (made < part_end) {
            size_t length = hadoop_length(&wire);
            const char *block = (const char *)wire_take(&wire, length);
            int got = block ? lz4.LZ4_decompress_safe(block, plain + made, (int)length,
                                                      (int)(part_end - made))
                            : 0;
            if (got <= 0)
                return false;
            made += got;
        }
    }
    return made == size && !wire.failed;
}

/* Parquet's first LZ4 codec named no framing, so its writers chose differently. */
static bool undo_lz4_any(Text packed, char *plain, size_t size)
{
    return undo_lz4_hadoop(packed, plain, size) || undo_lz4_frame(packed, plain, size) ||
           undo_lz4_block(packed, plain, size);
}

bool compression_undo(Compression compression, Text packed, char *plain, size_t size)
{
    static bool (*const UNDO[])(Text, char *, size_t) = {
        [COMPRESSION_SNAPPY] = undo_snappy,       [COMPRESSION_GZIP] = undo_gzip,
        [COMPRESSION_ZSTD] = undo_zstd,           [COMPRESSION_BROTLI] = undo_brotli,
        [COMPRESSION_LZ4_BLOCK] = undo_lz4_block, [COMPRESSION_LZ4_FRAME] = undo_lz4_frame,
        [COMPRESSION_LZ4_ANY] = undo_lz4_any,
    };
    return UNDO[compression](packed, plain, size);
}

/* Has one of the two. */
struct Unpacker {
    ZSTD_DCtx *zstd;
    LZ4F_dctx *lz4;
};

Unpacker *unpacker_new(Compression compression, GError **error)
{
    Unpacker unpacker = {0};
    if (!compression_load(compression, error))
        return NULL;
    if (compression == COMPRESSION_ZSTD)
        unpacker.zstd = ZSTD_createDCtx();
    else
        lz4.LZ4F_createDecompressionContext(&unpacker.lz4, LZ4F_VERSION);
    if (unpacker.zstd || unpacker.lz4)
        return g_memdup2(&unpacker, sizeof unpacker);
    error_set(error, ERROR_SYSTEM, "there is no memory to unpack it");
    return NULL;
}

void unpacker_free(Unpacker *unpacker)
{
    ZSTD_freeDCtx(unpacker->zstd);
    if (unpacker->lz4)
        lz4.LZ4F_freeDecompressionContext(unpacker->lz4);
    g_free(unpacker);
}

bool unpacker_step(Unpacker *unpacker, Text *packed, char *plain, size_t *size, bool *is_at_end)
{
    size_t used = packed->length, unfinished;
    if (unpacker->lz4) {
        unfinished = lz4.LZ4F_decompress(unpacker->lz4, plain, size, packed->bytes, &used, NULL);
    } else {
        ZSTD_inBuffer input = {packed->bytes, packed->length, 0};
        ZSTD_outBuffer output = {plain, *size, 0};
        unfinished = ZSTD_decompressStream(unpacker->zstd, &output, &input);
        used = input.pos;
        *size = output.pos;
    }
    *packed = (Text){packed->bytes + used, packed->length - used};
    *is_at_end = !unfinished;
    return !(unpacker->lz4 ? lz4.LZ4F_isError(unfinished) : ZSTD_isError(unfinished));
}
