/* libarchive does not check a gzip CRC, so zlib and zstd undo the compression themselves. */
#include "store/input/container/unpack.h"

#include <zlib.h>
#include <zstd.h>

#include "store/base/limits.h"

enum {
    BUFFER_BYTES = 128 << 10,
    GZIP_ONLY = 16,
    ZSTD_WINDOW_BITS = 27
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_DCtx, ZSTD_freeDCtx)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(z_stream, inflateEnd)

bool archive_refuse_damaged(const Archive *archive, const char *cause, GError **error)
{
    return fail(error, ERROR_REFUSED, "%s is damaged or incomplete: %s", archive->name,
                cause ?: "it cannot be unpacked");
}

bool archive_check_expansion(const Archive *archive, int64_t size, GError **error)
{
    return size <= LIMIT_UNPACKED_FREE_BYTES || size / LIMIT_EXPANSION <= archive->outer_size ||
           fail(error, ERROR_REFUSED,
                "%s unpacks to more than the limit of %d times its size; unpack it first",
                archive->name, LIMIT_EXPANSION);
}

bool packed_rows_add(int64_t *rows, int64_t more, size_t columns, int64_t saved_bytes,
                     GError **error)
{
    int64_t most_cells = MAX(LIMIT_UNPACKED_FREE_BYTES, saved_bytes * LIMIT_EXPANSION);
    if (more > most_cells / (int64_t)MAX(columns, 1) - *rows)
        return fail(error, ERROR_REFUSED,
                    "it has more than the limit of %d values for each of its bytes; split it",
                    LIMIT_EXPANSION);
    *rows += more;
    return true;
}

static bool keep(const Archive *archive, Payload *plain, const void *bytes, size_t size,
                 GError **error)
{
    return archive_check_expansion(archive, plain->size + (int64_t)size, error) &&
           payload_append(plain, bytes, size, error);
}

bool unpack_gzip(const Archive *archive, Payload *plain, GError **error)
{
    g_autofree Bytef *in = g_malloc(BUFFER_BYTES);
    g_autofree Bytef *out = g_malloc(BUFFER_BYTES);
    g_auto(z_stream) stream = {0};
    int status = inflateInit2(&stream, MAX_WBITS + GZIP_ONLY);
    if (!payload_open_scratch(plain, archive->scratch_directory, error))
        return false;
    for (int64_t offset = 0; status == Z_OK || status == Z_STREAM_END;) {
        if (!stream.avail_in) {
            ssize_t size = payload_read(archive->payload, offset, in, BUFFER_BYTES, error);
            if (size < 0 || (size == 0 && status == Z_STREAM_END))
                return size == 0;
            offset += size;
            stream.next_in = in;
            stream.avail_in = size;
        }
        /* Tapes and some writers pad the end with zeros, which gzip accepts too. */
        for (; status == Z_STREAM_END && stream.avail_in && !*stream.next_in; stream.avail_in--)
            stream.next_in++;
        if (status == Z_STREAM_END && !stream.avail_in)
            continue;
        /* Several members in a row are one file. */
        if (status == Z_STREAM_END)
            inflateReset(&stream);
        stream.next_out = out;
        stream.avail_out = BUFFER_BYTES;
        status = inflate(&stream, Z_NO_FLUSH);
        if (!keep(archive, plain, out, BUFFER_BYTES - stream.avail_out, error))
            return false;
    }
    return archive_refuse_damaged(archive, status == Z_BUF_ERROR ? "it ends early" : stream.msg,
                                  error);
}

bool unpack_zstd(const Archive *archive, Payload *plain, GError **error)
{
    g_autofree char *in = g_malloc(BUFFER_BYTES);
    g_autofree char *out = g_malloc(BUFFER_BYTES);
    g_autoptr(ZSTD_DCtx) stream = ZSTD_createDCtx();
    ZSTD_DCtx_setParameter(stream, ZSTD_d_windowLogMax, ZSTD_WINDOW_BITS);
    if (!payload_open_scratch(plain, archive->scratch_directory, error))
        return false;
    size_t unfinished = 0;
    for (int64_t offset = 0; offset < archive->payload->size; offset += BUFFER_BYTES) {
        ssize_t size = payload_read(archive->payload, offset, in, BUFFER_BYTES, error);
        if (size < 0)
            return false;
        /* zstd leaves a frame's last byte unread until all of its output is taken. */
        for (ZSTD_inBuffer input = {in, size, 0}; input.pos < input.size;) {
            ZSTD_outBuffer output = {out, BUFFER_BYTES, 0};
            unfinished = ZSTD_decompressStream(stream, &output, &input);
            if (ZSTD_isError(unfinished))
                return archive_refuse_damaged(archive, ZSTD_getErrorName(unfinished), error);
            if (!keep(archive, plain, out, output.pos, error))
                return false;
        }
    }
    return !unfinished || archive_refuse_damaged(archive, "it ends early", error);
}
