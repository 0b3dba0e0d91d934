#include "store/input/ipc/messages.h"

#include "store/base/cancel.h"
#include "store/base/file.h"
#include "store/base/limits.h"

#define FEATHER_1_MAGIC "FEA1"
#define STREAM_END "\xff\xff\xff\xff\0\0\0\0"

enum {
    TAIL_BYTES = sizeof(int32_t) + IPC_MAGIC_BYTES
};

bool ipc_refuse_damaged(const char *cause, GError **error)
{
    return fail(error, ERROR_REFUSED, "it is damaged: %s", cause);
}

static bool refuse_incomplete(GError **error)
{
    return fail(error, ERROR_REFUSED,
                "it is incomplete: its end is missing; was its writer closed?");
}

static bool has_at(const Payload *payload, int64_t offset, const char *expected, size_t size)
{
    char bytes[IPC_ALIGNMENT];
    return offset >= 0 && offset + (int64_t)size <= payload->size &&
           file_read_at(payload->fd, bytes, size, offset, NULL) &&
           memcmp(bytes, expected, size) == 0;
}

static bool ends_with(const Payload *payload, const char *expected, size_t size)
{
    return has_at(payload, payload->size - (int64_t)size, expected, size);
}

void ipc_message_clear(IpcMessage *message)
{
    g_free((char *)message->head.bytes.bytes);
    *message = (IpcMessage){0};
}

static bool head_read(const Payload *payload, int64_t offset, uint32_t size, IpcMessage *message,
                      GError **error)
{
    if (size > payload->size - offset)
        return refuse_incomplete(error);
    if (size > LIMIT_FOOTER_BYTES)
        return fail(error, ERROR_REFUSED, "its metadata is longer than the limit of %d MiB",
                    LIMIT_FOOTER_BYTES >> 20);
    char *bytes = g_malloc(size);
    message->head.bytes = (Text){bytes, size};
    if (!file_read_at(payload->fd, bytes, size, offset, error))
        return false;
    message->root = flat_root(&message->head);
    return true;
}

static bool word_read(const Payload *payload, int64_t *offset, uint32_t *word, GError **error)
{
    if (*offset > payload->size - (int64_t)sizeof *word)
        return refuse_incomplete(error);
    *offset += sizeof *word;
    return file_read_at(payload->fd, word, sizeof *word, *offset - (int64_t)sizeof *word, error);
}

/* The mark of the end is a message of no length. It leaves only `body_offset`. */
static bool message_read(const IpcMessages *messages, int64_t offset, IpcMessage *message,
                         GError **error)
{
    const Payload *payload = messages->payload;
    uint32_t size = 0;
    if (!word_read(payload, &offset, &size, error))
        return false;
    if (size != IPC_MARKER && messages->has_markers)
        return ipc_refuse_damaged("a batch is not where it should be", error);
    if (size == IPC_MARKER && !word_read(payload, &offset, &size, error))
        return false;
    message->body_offset = offset + size;
    if (!size)
        return true;
    if (!head_read(payload, offset, size, message, error))
        return false;
    int64_t version = flat_integer(message->root, IPC_MESSAGE_VERSION, 2, 0);
    message->kind = (int)flat_integer(message->root, IPC_MESSAGE_KIND, 1, 0);
    message->header = flat_table(message->root, IPC_MESSAGE_HEADER);
    message->body_bytes = flat_integer(message->root, IPC_MESSAGE_BODY_BYTES, 8, 0);
    if (message->head.damaged || !message->kind || !message->header.at || message->body_bytes < 0)
        return ipc_refuse_damaged("its metadata cannot be read", error);
    if (version != IPC_VERSION_4 && version != IPC_VERSION_5)
        return fail(error, ERROR_REFUSED, "it is in version %d of Arrow's format, and not 4 or 5",
                    (int)version + 1);
    return message->body_bytes <= payload->size - message->body_offset || refuse_incomplete(error);
}

static FlatVector blocks_of(const IpcMessages *messages, int field)
{
    return flat_vector(messages->first.root, field, sizeof(IpcBlock));
}

static bool footer_open(IpcMessages *messages, GError **error)
{
    const Payload *payload = messages->payload;
    IpcMessage *footer = &messages->first;
    int64_t end = payload->size - TAIL_BYTES;
    uint32_t size = 0;
    if (end < IPC_ALIGNMENT || !ends_with(payload, IPC_MAGIC, IPC_MAGIC_BYTES))
        return refuse_incomplete(error);
    if (!word_read(payload, &(int64_t){end}, &size, error) ||
        (size <= end && !head_read(payload, end - size, size, footer, error)))
        return false;
    footer->header = flat_table(footer->root, IPC_FOOTER_SCHEMA);
    blocks_of(messages, IPC_FOOTER_DICTIONARIES);
    blocks_of(messages, IPC_FOOTER_BATCHES);
    return (footer->header.at && !footer->head.damaged) ||
           ipc_refuse_damaged("its footer cannot be read", error);
}

static bool stream_open(IpcMessages *messages, GError **error)
{
    IpcMessage *first = &messages->first;
    messages->has_markers = has_at(messages->payload, 0, STREAM_END, sizeof(uint32_t));
    g_autoptr(GError) cause = NULL;
    if (message_read(messages, 0, first, &cause) && first->kind == IPC_KIND_SCHEMA) {
        messages->next = messages->start = first->body_offset + first->body_bytes;
        return true;
    }
    if (cause && (messages->has_markers || !error_is(cause, ERROR_REFUSED)))
        return error_pass(error, &cause);
    return fail(error, ERROR_REFUSED, "it is not an Arrow file or stream");
}

static bool is_feather_1(const Payload *payload)
{
    return has_at(payload, 0, FEATHER_1_MAGIC, strlen(FEATHER_1_MAGIC));
}

bool ipc_messages_open(IpcMessages *messages, const Payload *payload, GError **error)
{
    messages->payload = payload;
    messages->is_file = has_at(payload, 0, IPC_MAGIC, IPC_MAGIC_BYTES);
    if (is_feather_1(payload))
        return fail(error, ERROR_REFUSED,
                    "it is Feather version 1; save it as version 2, which is Arrow's format");
    return messages->is_file ? footer_open(messages, error) : stream_open(messages, error);
}

void ipc_messages_clear(IpcMessages *messages)
{
    ipc_message_clear(&messages->first);
}

void ipc_messages_rewind(IpcMessages *messages)
{
    messages->next = messages->start;
    messages->read_bytes = 0;
}

/* All of its dictionaries come before its batches, wherever they lie. */
static bool file_next(IpcMessages *messages, IpcMessage *message, GError **error)
{
    FlatVector blocks = blocks_of(messages, IPC_FOOTER_DICTIONARIES);
    size_t index = messages->next;
    int kind = index < blocks.count ? IPC_KIND_DICTIONARY : IPC_KIND_BATCH;
    if (kind == IPC_KIND_BATCH) {
        index -= blocks.count;
        blocks = blocks_of(messages, IPC_FOOTER_BATCHES);
    }
    if (index >= blocks.count)
        return true;
    IpcBlock block;
    ipc_struct_get(blocks, index, &block, sizeof block);
    messages->next++;
    if (block.offset > 0 && !message_read(messages, block.offset, message, error))
        return false;
    /* More than the file has would mean that blocks overlap. */
    messages->read_bytes += (int64_t)message->head.bytes.length + message->body_bytes;
    return (message->kind == kind && message->body_offset - block.offset == block.head_bytes &&
            messages->read_bytes <= messages->payload->size) ||
           ipc_refuse_damaged("a batch is not where its footer says", error);
}

/* Arrow lets a stream just stop, but then one that was cut between two batches would pass. */
static bool stream_next(IpcMessages *messages, IpcMessage *message, GError **error)
{
    if (!message_read(messages, messages->next, message, error))
        return false;
    if (!message->kind)
        return message->body_offset == messages->payload->size ||
               ipc_refuse_damaged("more follows the end of its stream", error);
    messages->next = message->body_offset + message->body_bytes;
    return message->kind == IPC_KIND_DICTIONARY || message->kind == IPC_KIND_BATCH ||
           ipc_refuse_damaged("it has something else among its batches", error);
}

bool ipc_messages_next(IpcMessages *messages, IpcMessage *message, GError **error)
{
    ipc_message_clear(message);
    return cancel_check(error) &&
           (messages->is_file ? file_next : stream_next)(messages, message, error);
}

/* Values can look like either end, so the way to it is followed too. */
bool ipc_is_whole(int fd, int64_t size)
{
    const Payload payload = {.fd = fd, .size = size};
    if (ends_with(&payload, FEATHER_1_MAGIC, strlen(FEATHER_1_MAGIC)))
        return is_feather_1(&payload);
    if (!ends_with(&payload, IPC_MAGIC, IPC_MAGIC_BYTES) &&
        !ends_with(&payload, STREAM_END, sizeof STREAM_END - 1))
        return false;
    g_auto(IpcMessages) messages = {0};
    g_auto(IpcMessage) message = {0};
    bool is_read = ipc_messages_open(&messages, &payload, NULL);
    while (is_read && (is_read = ipc_messages_next(&messages, &message, NULL)) && message.kind)
        continue;
    return is_read;
}
