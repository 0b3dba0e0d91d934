#include "store/output/arrow/stream.h"

#include <errno.h>

#include "store/output/arrow/batch.h"
#include "store/table/source_map.h"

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

bool arrow_stream_open(RowsOpener open, void *data, ArrowArrayStream *outer, GError **error)
{
    g_autoptr(Source) trial = open(data, error);
    if (!trial)
        return false;
    g_autoptr(Stream) stream = g_new0(Stream, 1);
    stream->schema = schema_ref(trial->schema);
    stream->fields = arrow_fields_of(stream->schema);
    if (!arrow_fields_fit(stream->fields, trial, error) || !(stream->rows = open(data, error)))
        return false;
    stream->batches = source_map(stream->rows, batch_make, stream->fields, batch_free);
    *outer = (ArrowArrayStream){stream_get_schema, stream_get_next, stream_get_last_error,
                                stream_release, g_steal_pointer(&stream)};
    return true;
}
