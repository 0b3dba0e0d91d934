/*
 * The framing of Arrow's data. A stream is a schema, then dictionaries and batches, then a mark of
 * its end. A file has a footer instead, with the schema and the place of each of the others.
 */
#pragma once

#include "store/arrow/ipc.h"
#include "store/input/binary/flatbuffer.h"
#include "store/input/container/payload.h"

/* Starts zeroed. Its tables point into it, so it is not copied. */
typedef struct {
    FlatBuffer head;
    FlatTable root, header;
    int kind; /* 0 after the last */
    int64_t body_offset, body_bytes;
} IpcMessage;

void ipc_message_clear(IpcMessage *message);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(IpcMessage, ipc_message_clear)

/* The same holds for this. */
typedef struct {
    const Payload *payload;
    bool is_file, has_markers;
    IpcMessage first;    /* or the footer: its header is the schema */
    int64_t start, next; /* a stream's offsets, or counts of a file's blocks */
    int64_t read_bytes;
} IpcMessages;

bool ipc_messages_open(IpcMessages *messages, const Payload *payload, GError **error);
void ipc_messages_clear(IpcMessages *messages);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(IpcMessages, ipc_messages_clear)

void ipc_messages_rewind(IpcMessages *messages);

/* Replaces @message with the next dictionary or batch. Its body is within the payload. */
bool ipc_messages_next(IpcMessages *messages, IpcMessage *message, GError **error);

/* Whether the bytes that are being written have just got their end. */
bool ipc_is_whole(int fd, int64_t size);

/* Copies one of a vector's structs. */
static inline void ipc_struct_get(FlatVector structs, size_t index, void *out, size_t size)
{
    memcpy(out, structs.buffer->bytes.bytes + structs.at + index * size, size);
}

/* Always false. */
bool ipc_refuse_damaged(const char *cause, GError **error);
