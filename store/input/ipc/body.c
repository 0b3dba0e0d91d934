#include "store/input/ipc/body.h"

#include "store/base/cancel.h"
#include "store/base/file.h"
#include "store/input/binary/compression.h"

enum {
    PIECE_BYTES = 256 << 10,
    LEFT_PLAIN = -1, /* in place of the size of a buffer that would not shrink */
    NO_CODEC = -1,
};

bool ipc_span_read(const IpcSpan *span, int64_t offset, size_t size, void *out, GError **error)
{
    if (offset < 0 || offset > span->size || size > (uint64_t)(span->size - offset))
        return ipc_refuse_damaged("a value lies outside its buffer", error);
    return file_read_at(span->fd, out, size, span->offset + offset, error);
}

void ipc_body_clear(IpcBody *body)
{
    g_clear_pointer(&body->spans, g_free);
    payload_clear(&body->scratch);
}

/* Arrow 0.17 named it in a note. */
static bool codec_find(const IpcMessage *message, FlatTable batch, int *codec, GError **error)
{
    FlatTable compression = flat_table(batch, IPC_BATCH_COMPRESSION);
    Text note = flat_note(message->root, IPC_MESSAGE_NOTES, "ARROW:experimental_compression");
    *codec = compression.at ? (uint8_t)flat_integer(compression, IPC_COMPRESSION_CODEC, 1, 0)
             : !note.length ? NO_CODEC
             : g_ascii_tolower(*note.bytes) == 'z' ? IPC_CODEC_ZSTD
                                                   : IPC_CODEC_LZ4;
    return (*codec <= IPC_CODEC_ZSTD && !flat_integer(compression, IPC_COMPRESSION_METHOD, 1, 0)) ||
           fail(error, ERROR_REFUSED, "its compression is neither LZ4 nor zstd");
}

/* Fills @plain, whose size is the one that was announced. */
static bool span_unpack(Unpacker *unpacker, const IpcSpan *packed, const IpcSpan *plain,
                        GError **error)
{
    size_t room = MIN(plain->size + 1, PIECE_BYTES);
    g_autofree char *in = g_malloc(MIN(packed->size, PIECE_BYTES)), *out = g_malloc(room);
    Text left = {in, 0};
    for (int64_t read = 0, written = 0;;) {
        if (!left.length) {
            left = (Text){in, MIN(packed->size - read, PIECE_BYTES)};
            if (!cancel_check(error) || !ipc_span_read(packed, read, left.length, in, error))
                return false;
            read += (int64_t)left.length;
        }
        size_t made = room, given = left.length;
        bool is_at_end;
        if (!unpacker_step(unpacker, &left, out, &made, &is_at_end) ||
            (int64_t)made > plain->size - written || (!made && left.length == given))
            return ipc_refuse_damaged("a buffer cannot be unpacked", error);
        if (!file_write_at(plain->fd, out, made, plain->offset + written, error))
            return false;
        written += (int64_t)made;
        if (is_at_end && written == plain->size)
            return true;
    }
}

/* Each buffer starts with its plain size. */
static bool spans_unpack(IpcBody *body, size_t count, int codec, GError **error)
{
    g_autoptr(Unpacker) unpacker =
        unpacker_new(codec == IPC_CODEC_ZSTD ? COMPRESSION_ZSTD : COMPRESSION_LZ4_FRAME, error);
    if (!unpacker ||
        (!body->scratch.owned &&
         !payload_open_scratch(&body->scratch, body->archive->scratch_directory, error)))
        return false;
    int64_t end = 0;
    for (IpcSpan *span = body->spans; span < body->spans + count; span++) {
        int64_t size = 0;
        if (!span->size)
            continue;
        if (!ipc_span_read(span, 0, sizeof size, &size, error))
            return false;
        *span = (IpcSpan){span->fd, span->offset + (int64_t)sizeof size,
                          size ? span->size - (int64_t)sizeof size : 0};
        if (size == LEFT_PLAIN || !size)
            continue;
        if (size < 0 || size > LIMIT_DROP_BYTES)
            return ipc_refuse_damaged("a buffer cannot be unpacked", error);
        const IpcSpan plain = {body->scratch.fd, end, size};
        if (!archive_check_expansion(body->archive, body->unpacked_bytes += size, error) ||
            !span_unpack(unpacker, span, &plain, error))
            return false;
        *span = plain;
        end += size;
    }
    return true;
}

static bool spans_find(IpcBody *body, const IpcMessage *message, FlatVector buffers)
{
    body->spans = g_renew(IpcSpan, body->spans, buffers.count + 1);
    for (size_t i = 0; i < buffers.count; i++) {
        IpcBuffer buffer;
        ipc_struct_get(buffers, i, &buffer, sizeof buffer);
        if (!buffer.size)
            buffer.offset = 0;
        if (buffer.offset < 0 || buffer.size < 0 ||
            buffer.size > message->body_bytes - buffer.offset)
            return false;
        body->spans[i] = (IpcSpan){body->archive->payload->fd, message->body_offset + buffer.offset,
                                   buffer.size};
    }
    return true;
}

/* Deals out the spans, which must come out even. */
static bool arrays_place(const IpcBody *body, FlatTable batch, size_t spans, IpcArray *arrays,
                         size_t count)
{
    FlatVector nodes = flat_vector(batch, IPC_BATCH_NODES, sizeof(IpcNode));
    FlatVector view_buffers = flat_vector(batch, IPC_BATCH_VIEW_BUFFERS, sizeof(uint64_t));
    size_t dealt = 0, views = 0;
    for (size_t i = 0; nodes.count == count && i < count; i++) {
        IpcArray *array = &arrays[i];
        IpcNode node;
        ipc_struct_get(nodes, i, &node, sizeof node);
        uint64_t data_buffers = array->encoding.offset_width ? 1 : 0;
        if (array->encoding.has_views && views == view_buffers.count)
            return false;
        if (array->encoding.has_views)
            ipc_struct_get(view_buffers, views++, &data_buffers, sizeof data_buffers);
        array->has_nulls = node.nulls;
        array->spans = body->spans + dealt;
        array->span_count = array->encoding.type.kind == VALUE_NULL ? 0 : 2 + data_buffers;
        dealt += array->span_count;
        if (node.rows != body->rows || data_buffers > spans || dealt > spans)
            return false;
    }
    return nodes.count == count && dealt == spans;
}

static bool array_holds(const IpcArray *array, int64_t rows)
{
    const ArrowEncoding *encoding = &array->encoding;
    int64_t bit_bytes = rows / 8 + (rows % 8 > 0);
    size_t width =
        encoding->has_views ? sizeof(ArrowView) : encoding->offset_width ?: encoding->type.width;
    if (!array->span_count || !rows)
        return true;
    if (array->has_nulls && array->spans[0].size < bit_bytes)
        return false;
    return width ? array->spans[1].size / (int64_t)width - !!encoding->offset_width >= rows
                 : array->spans[1].size >= bit_bytes;
}

bool ipc_body_read(IpcBody *body, const IpcMessage *message, FlatTable batch, IpcArray *arrays,
                   size_t count, GError **error)
{
    FlatVector buffers = flat_vector(batch, IPC_BATCH_BUFFERS, sizeof(IpcBuffer));
    body->rows = flat_integer(batch, IPC_BATCH_ROWS, 8, 0);
    int codec;
    if (!codec_find(message, batch, &codec, error))
        return false;
    if (body->rows < 0 || !spans_find(body, message, buffers) ||
        !arrays_place(body, batch, buffers.count, arrays, count) || message->head.damaged)
        return ipc_refuse_damaged("a batch does not fit the schema", error);
    if (codec != NO_CODEC && !spans_unpack(body, buffers.count, codec, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!array_holds(&arrays[i], body->rows))
            return ipc_refuse_damaged("a buffer is too short for its rows", error);
    }
    return true;
}
