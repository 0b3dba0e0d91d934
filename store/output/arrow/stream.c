#include "store/output/arrow/stream.h"

#include <errno.h>

#include "store/output/arrow/batch.h"
#include "store/table/source_map.h"

/* So many rows are kept from the first reading, which spares most selections the second. */
enum {
    KEPT_BYTES = 8 << 20
};

typedef struct {
    Schema *schema; /* lends the fields their names */
    GArray *fields;
    Source *rows;
    SourceMap *batches;
    GError *error; /* the first failure, which is final */
} Stream;

static void stream_free(Stream *stream)
{
    g_clear_pointer(&stream->batches, source_map_free);
    source_free(stream->rows);
    g_array_unref(stream->fields);
    schema_unref(stream->schema);
    g_clear_error(&stream->error);
    g_free(stream);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stream, stream_free)

static void *batch_make(const Block *block, const void *fields, GError **error)
{
    ArrowArray batch;
    return arrow_batch_of(fields, block, &batch, error) ? g_memdup2(&batch, sizeof batch) : NULL;
}

static void batch_free(void *batch)
{
    arrow_array_clear(batch);
    g_free(batch);
}

static int stream_get_schema(ArrowArrayStream *outer, ArrowSchema *schema)
{
    arrow_schema_of(((Stream *)outer->private_data)->fields, schema);
    return 0;
}

static int stream_get_next(ArrowArrayStream *outer, ArrowArray *batch)
{
    Stream *stream = outer->private_data;
    g_autofree void *next = NULL;
    if (stream->error || !source_map_next(stream->batches, &next, &stream->error))
        return EIO;
    *batch = next ? *(ArrowArray *)next : (ArrowArray){0};
    return 0;
}

static const char *stream_get_last_error(ArrowArrayStream *outer)
{
    const Stream *stream = outer->private_data;
    return stream->error ? stream->error->message : NULL;
}

static void stream_release(ArrowArrayStream *outer)
{
    stream_free(outer->private_data);
    outer->release = NULL;
}

typedef struct {
    const Schema *schema;
    GPtrArray *blocks;
    bool are_all;
} Kept;

static bool kept_read(Kept *kept, Source *rows, GError **error)
{
    Block *block;
    for (size_t bytes = 0; bytes < KEPT_BYTES; bytes += block_memory_bytes(block)) {
        if (!source_next(rows, &block, error))
            return false;
        if ((kept->are_all = !block))
            break;
        g_ptr_array_add(kept->blocks, block);
    }
    return true;
}

static Source *kept_open(void *data, G_GNUC_UNUSED GError **error)
{
    const Kept *kept = data;
    return source_of_blocks(kept->schema, (Block *const *)kept->blocks->pdata, kept->blocks->len);
}

bool arrow_stream_open(RowsOpener open, void *data, ArrowArrayStream *outer, GError **error)
{
    g_autoptr(Source) first = open(data, error);
    if (!first)
        return false;
    g_autoptr(Stream) stream = g_new0(Stream, 1);
    stream->schema = schema_ref(first->schema);
    stream->fields = arrow_fields_of(stream->schema);

    g_autoptr(GPtrArray) blocks = blocks_new();
    Kept kept = {stream->schema, blocks, false};
    if (!kept_read(&kept, first, error))
        return false;
    g_clear_pointer(&first, source_free);
    if (kept.are_all) {
        open = kept_open;
        data = &kept;
    }
    if (!arrow_fields_fit(stream->fields, open, data, error) || !(stream->rows = open(data, error)))
        return false;
    stream->batches = source_map(stream->rows, batch_make, stream->fields, batch_free);
    *outer = (ArrowArrayStream){stream_get_schema, stream_get_next, stream_get_last_error,
                                stream_release, g_steal_pointer(&stream)};
    return true;
}
