#include "store/chunk/packed.h"

#include <zstd.h>

enum {
    PACKED_CONSTANT,
    PACKED_RAW,
    PACKED_ZSTD
};

/* Below this, zstd's own header costs more than it saves. */
enum {
    COMPRESS_MIN_BYTES = 48
};

static void compressor_free(void *context)
{
    ZSTD_freeCCtx(context);
}

static void decompressor_free(void *context)
{
    ZSTD_freeDCtx(context);
}

static ZSTD_CCtx *compressor(bool text)
{
    static GPrivate of_thread = G_PRIVATE_INIT(compressor_free);
    if (!g_private_get(&of_thread))
        g_private_set(&of_thread, ZSTD_createCCtx());
    ZSTD_CCtx *context = g_private_get(&of_thread);
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, 1);
    /* In numbers most matches are chance, and cost time; a small table finds only the real ones. */
    ZSTD_CCtx_setParameter(context, ZSTD_c_minMatch, 7);
    ZSTD_CCtx_setParameter(context, ZSTD_c_hashLog, text ? 0 : 7);
    return context;
}

static ZSTD_DCtx *decompressor(void)
{
    static GPrivate of_thread = G_PRIVATE_INIT(decompressor_free);
    if (!g_private_get(&of_thread))
        g_private_set(&of_thread, ZSTD_createDCtx());
    return g_private_get(&of_thread);
}

/* False if that would save little, since raw bytes are quicker to read. */
static bool zstd_encode(GByteArray *out, const void *bytes, size_t size, bool text)
{
    size_t room = ZSTD_compressBound(size);
    g_autofree uint8_t *frame = g_malloc(room);
    size_t frame_size = ZSTD_compress2(compressor(text), frame, room, bytes, size);
    if (ZSTD_isError(frame_size) || frame_size > size - size / 32)
        return false;
    wire_put(out, PACKED_ZSTD);
    wire_put(out, frame_size);
    g_byte_array_append(out, frame, frame_size);
    return true;
}

void packed_encode(GByteArray *out, const void *bytes, size_t size, Packing packing)
{
    if (!size)
        return;
    bool constant = bytes_are_constant(bytes, size);
    if (!constant && packing != PACKING_NOISE && size >= COMPRESS_MIN_BYTES &&
        zstd_encode(out, bytes, size, packing == PACKING_TEXT))
        return;
    wire_put(out, constant ? PACKED_CONSTANT : PACKED_RAW);
    g_byte_array_append(out, bytes, constant ? 1 : size);
}

bool packed_decode(Wire *wire, void *bytes, size_t size)
{
    if (!size)
        return !wire->failed;
    uint64_t method = wire_get_at_most(wire, PACKED_ZSTD);
    uint64_t stored = method == PACKED_ZSTD ? wire_get(wire) : method == PACKED_RAW ? size : 1;
    const uint8_t *from = wire_take(wire, stored);
    if (!from)
        return false;

    if (method == PACKED_CONSTANT)
        memset(bytes, *from, size);
    else if (method == PACKED_RAW)
        memcpy(bytes, from, size);
    else if (ZSTD_decompressDCtx(decompressor(), bytes, size, from, stored) != size)
        return wire_fail(wire);
    return true;
}
