/* Nothing is compressed, so that a reader can map the file and use its values where they lie. */
#include "store/output/arrow/file.h"

#include <unistd.h>

#include "store/base/file.h"
#include "store/output/arrow/batch.h"
#include "store/output/arrow/flat_writer.h"
#include "store/output/arrow/metadata.h"
#include "store/output/arrow/regroup.h"
#include "store/table/source_map.h"

enum {
    BATCHES_AHEAD = 4
};

typedef struct {
    GString *head, *body;
} PrintedBatch;

typedef struct {
    int fd;
    int64_t size;
    GArray *blocks; /* of IpcBlock */
} Writer;

static size_t buffer_bytes(const ArrowField *field, const ArrowArray *array, int buffer)
{
    size_t rows = array->length;
    if (!array->buffers[buffer])
        return 0;
    if (buffer == 0 || field->kind == ARROW_BOOLEAN)
        return (rows + 7) / 8;
    if (field->kind != ARROW_TEXT)
        return rows * field->width;
    const int64_t *offsets = array->buffers[1];
    return buffer == 1 ? (rows + 1) * sizeof *offsets : (size_t)offsets[rows];
}

static void *batch_print(const Block *block, const void *data, GError **error)
{
    const GArray *fields = data;
    g_auto(ArrowArray) batch = {0};
    if (!arrow_batch_of(fields, block, &batch, error))
        return NULL;
    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(IpcNode));
    g_autoptr(GArray) buffers = g_array_new(false, false, sizeof(IpcBuffer));
    GString *body = g_string_sized_new(fields->len * (block->rows + 2) * (sizeof(int64_t) + 1));
    for (size_t i = 0; i < fields->len; i++) {
        const ArrowArray *array = batch.children[i];
        g_array_append_vals(nodes, &(IpcNode){array->length, array->null_count}, 1);
        for (int j = 0; j < array->n_buffers; j++) {
            size_t size = buffer_bytes(&g_array_index(fields, ArrowField, i), array, j);
            g_array_append_vals(buffers, &(IpcBuffer){(int64_t)body->len, (int64_t)size}, 1);
            flat_pad(g_string_append_len(body, array->buffers[j], (gssize)size));
        }
    }
    GString *head = arrow_print_batch(batch.length, nodes, buffers, (int64_t)body->len);
    return g_memdup2(&(PrintedBatch){head, body}, sizeof(PrintedBatch));
}

static void batch_free(void *data)
{
    PrintedBatch *batch = data;
    g_string_free(batch->head, true);
    g_string_free(batch->body, true);
    g_free(batch);
}

static bool writer_put(Writer *writer, const void *bytes, size_t size, GError **error)
{
    writer->size += (int64_t)size;
    return file_write_at(writer->fd, bytes, size, writer->size - (int64_t)size, error);
}

static bool batch_write(void *result, void *data, GError **error)
{
    const PrintedBatch *batch = result;
    Writer *writer = data;
    IpcBlock block = {writer->size, (int32_t)batch->head->len, 0, (int64_t)batch->body->len};
    g_array_append_val(writer->blocks, block);
    return writer_put(writer, batch->head->str, batch->head->len, error) &&
           writer_put(writer, batch->body->str, batch->body->len, error);
}

static bool footer_write(Writer *writer, const GArray *fields, GError **error)
{
    static const uint32_t STREAM_END[] = {IPC_MARKER, 0};
    g_autoptr(GString) footer = arrow_print_footer(fields, writer->blocks);
    uint32_t size = footer->len;
    g_string_append_len(footer, (const char *)&size, sizeof size);
    g_string_append(footer, IPC_MAGIC);
    return writer_put(writer, STREAM_END, sizeof STREAM_END, error) &&
           writer_put(writer, footer->str, footer->len, error);
}

static bool rows_write(Source *rows, const GArray *fields, int fd, GError **error)
{
    static const char START[IPC_ALIGNMENT] = IPC_MAGIC;
    g_autoptr(GArray) blocks = g_array_new(false, false, sizeof(IpcBlock));
    g_autoptr(GString) schema = arrow_print_schema(fields);
    g_autoptr(Source) groups = regroup_open(rows);
    g_autoptr(SourceMap) batches = source_map(groups, batch_print, fields, batch_free);
    source_map_limit(batches, BATCHES_AHEAD);
    Writer writer = {fd, 0, blocks};
    return writer_put(&writer, START, sizeof START, error) &&
           writer_put(&writer, schema->str, schema->len, error) &&
           source_map_drain(batches, batch_write, &writer, error) &&
           footer_write(&writer, fields, error);
}

bool arrow_write(RowsOpener open_rows, void *data, int fd, GError **error)
{
    g_autoptr(Source) rows = open_rows(data, error);
    if (!rows)
        return false;
    g_autoptr(Schema) schema = schema_ref(rows->schema);
    g_autoptr(GArray) fields = arrow_fields_of(schema);
    /* A file has one dictionary for all of its batches, which could outgrow the memory. */
    for (size_t i = 0; i < fields->len; i++)
        g_array_index(fields, ArrowField, i).is_category = false;
    g_autoptr(GError) cause = NULL;
    if (rows_write(rows, fields, fd, &cause) || !error_is(cause, ERROR_REFUSED))
        return error_pass(error, &cause);

    g_clear_pointer(&rows, source_free);
    if (ftruncate(fd, 0) < 0)
        return fail_errno(error, "cannot start the Arrow file again");
    return arrow_fields_widen(fields, open_rows, data, error) && (rows = open_rows(data, error)) &&
           rows_write(rows, fields, fd, error);
}
