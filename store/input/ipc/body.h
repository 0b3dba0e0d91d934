/*
 * Finds the buffers of a batch. A batch may be a whole file, so none is loaded: those that are
 * compressed are unpacked into a scratch file, which the next batch uses again.
 */
#pragma once

#include "store/input/arrow/encoding.h"
#include "store/input/container/unpack.h"
#include "store/input/ipc/messages.h"

typedef struct {
    int fd;
    int64_t offset, size;
} IpcSpan;

/* Refuses what is not all within @span. */
bool ipc_span_read(const IpcSpan *span, int64_t offset, size_t size, void *out, GError **error);

/* One column of a batch. */
typedef struct {
    ArrowEncoding encoding; /* has no index: for a dictionary's column, its type is the index's */
    bool has_nulls;
    const IpcSpan *spans; /* the validity, then as the encoding says, but without views' sizes */
    size_t span_count;
} IpcArray;

/* Starts zeroed but for @archive. */
typedef struct {
    const Archive *archive;
    int64_t rows;
    IpcSpan *spans;
    Payload scratch;
    int64_t unpacked_bytes; /* of all batches so far */
} IpcBody;

void ipc_body_clear(IpcBody *body);

/*
 * Moves on to @batch, which is in @message, and completes @arrays, of which it needs the encodings.
 * Their buffers are long enough for the rows, and good until the next call.
 */
bool ipc_body_read(IpcBody *body, const IpcMessage *message, FlatTable batch, IpcArray *arrays,
                   size_t count, GError **error);
