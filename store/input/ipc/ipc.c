/* Follows the framing to its end and finds the columns, before any value is read. */
#include "store/input/ipc/ipc.h"

#include "store/input/arrow/batches.h"
#include "store/input/ipc/scan.h"

typedef struct {
    char *name;
    Payload payload;
    Archive archive; /* is called "it", as every message gets the name in front */
    IpcMessages messages;
    IpcSchema schema;
    IpcScan *scan;
} IpcFile;

static void file_free(void *data)
{
    IpcFile *file = data;
    g_clear_pointer(&file->scan, ipc_scan_free);
    ipc_schema_clear(&file->schema);
    ipc_messages_clear(&file->messages);
    payload_clear(&file->payload);
    g_free(file->name);
    g_free(file);
}

static void file_rewind(void *data)
{
    IpcFile *file = data;
    g_clear_pointer(&file->scan, ipc_scan_free);
    file->scan = ipc_scan_new(&file->archive, &file->messages, &file->schema);
}

static bool file_next(void *data, ArrowArray *batch, GError **error)
{
    IpcFile *file = data;
    if (ipc_scan_next(file->scan, batch, error))
        return true;
    g_prefix_error(error, "%s: ", file->name);
    return false;
}

static bool rows_count(IpcFile *file, int64_t *rows, GError **error)
{
    g_auto(IpcMessage) message = {0};
    while (ipc_messages_next(&file->messages, &message, error)) {
        if (!message.kind)
            return (*rows && file->schema.count) || fail(error, ERROR_NO_ROWS, "it has no rows");
        int64_t more =
            message.kind == IPC_KIND_BATCH ? flat_integer(message.header, IPC_BATCH_ROWS, 8, 0) : 0;
        if (more < 0 || message.head.damaged)
            return ipc_refuse_damaged("its metadata cannot be read", error);
        if (!packed_rows_add(rows, more, file->schema.count, file->archive.outer_size, error))
            return false;
    }
    return false;
}

Source *ipc_open(const Archive *archive, Payload *payload, const ReadContext *context,
                 GError **error)
{
    IpcFile *file = g_new(IpcFile, 1);
    *file = (IpcFile){
        g_strdup(archive->name), payload_steal(payload),
        .archive = {"it", &file->payload, archive->scratch_directory, archive->outer_size}};
    ArrowBatches batches = {file_rewind, file_next, file, .free_data = file_free};
    if (!ipc_messages_open(&file->messages, &file->payload, error) ||
        !ipc_schema_read(&file->schema, file->messages.first.header, error) ||
        !rows_count(file, &batches.rows, error)) {
        g_prefix_error(error, "%s: ", archive->name);
        file_free(file);
        return NULL;
    }
    Frame *frame = arrow_frame_new(archive->name, "Arrow", &file->schema.described, batches, error);
    return frame ? frame_open(frame, context, error) : NULL;
}
