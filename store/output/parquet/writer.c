/*
 * While the blocks of one page are gathered, jobs encode the page before it, each for some of the
 * fields. Only encoded pages wait for the end of their row group, so groups can be long.
 */
#include "store/output/parquet/writer.h"

#include "store/base/file.h"
#include "store/base/workers.h"
#include "store/output/parquet/encoder.h"

enum {
    PAGE_ROWS = 16000,
    PAGE_MEMORY_BYTES = 4 << 20,
    GROUP_ROWS_MAX = 500000,
    GROUP_MEMORY_BYTES = 40 << 20,
    CHUNK_BYTES = 6 << 20, /* of one field in a row group, which readers take in whole */
    JOB_CELLS = 30000,
    MAGIC_BYTES = 4,
};

struct ParquetWriter {
    FileInfo file;
    int fd;
    int64_t offset; /* of the next row group */
    Encoder *encoders;
    Bounds *bounds;
    JobQueue *queue;
    PageRows gathered, encoding; /* the second belongs to the jobs while there are any */
    size_t gathered_bytes;
    int64_t group_rows;
};

typedef struct {
    Encoder *encoders;
    size_t count;
    const PageRows *rows;
    GError *error;
} EncodeJob;

static void encode_job_run(void *data)
{
    EncodeJob *job = data;
    for (size_t i = 0; i < job->count; i++)
        if (!encoder_add_page(&job->encoders[i], job->rows, &job->error))
            return;
}

static void encode_job_free(void *data)
{
    EncodeJob *job = data;
    g_clear_error(&job->error);
    g_free(job);
}

ParquetWriter *parquet_writer_new(const GArray *fields, const TimeFormat *format, Codec codec,
                                  int fd)
{
    ParquetWriter *writer = g_new(ParquetWriter, 1);
    *writer = (ParquetWriter){
        .file = {.fields = fields, .codec = codec, .group_list = g_string_new(NULL)},
        .fd = fd,
        .offset = MAGIC_BYTES,
        .encoders = g_new(Encoder, fields->len),
        .bounds = g_new0(Bounds, fields->len),
        .queue = job_queue_new(encode_job_run, encode_job_free),
        .gathered.blocks = blocks_new(),
        .encoding.blocks = blocks_new(),
    };
    for (size_t i = 0; i < fields->len; i++)
        encoder_init(&writer->encoders[i], &g_array_index(fields, Field, i), format, codec);
    return writer;
}

void parquet_writer_free(ParquetWriter *writer)
{
    job_queue_free(writer->queue);
    for (size_t i = 0; i < writer->file.fields->len; i++)
        encoder_clear(&writer->encoders[i]);
    g_ptr_array_unref(writer->gathered.blocks);
    g_ptr_array_unref(writer->encoding.blocks);
    g_string_free(writer->file.group_list, true);
    g_free(writer->encoders);
    g_free(writer->bounds);
    g_free(writer);
}

void parquet_writer_resume(ParquetWriter *writer, const FileInfo *earlier, int64_t offset)
{
    writer->offset = offset;
    writer->file.rows = earlier->rows;
    writer->file.groups = earlier->groups;
    g_string_append_len(writer->file.group_list, earlier->group_list->str,
                        (gssize)earlier->group_list->len);
}

/* Hands the gathered rows to jobs. There are none at this point. */
static void start_page(ParquetWriter *writer)
{
    PageRows idle = writer->encoding;
    writer->encoding = writer->gathered;
    writer->gathered = idle;
    writer->gathered_bytes = 0;
    if (!writer->encoding.rows)
        return;

    size_t fields = writer->file.fields->len, share = JOB_CELLS / writer->encoding.rows + 1;
    for (size_t first = 0; first < fields; first += share) {
        EncodeJob job = {.encoders = writer->encoders + first,
                         .count = MIN(share, fields - first),
                         .rows = &writer->encoding};
        job_queue_push(writer->queue, g_memdup2(&job, sizeof job));
    }
}

static bool await_page(ParquetWriter *writer, GError **error)
{
    for (EncodeJob *job; (job = job_queue_pop(writer->queue));) {
        bool encoded = error_pass(error, &job->error);
        encode_job_free(job);
        if (!encoded)
            return false;
    }
    writer->group_rows += (int64_t)writer->encoding.rows;
    writer->encoding.rows = 0;
    g_ptr_array_set_size(writer->encoding.blocks, 0);
    return true;
}

static bool group_is_full(const ParquetWriter *writer)
{
    size_t bytes = 0, largest = 0;
    for (size_t i = 0; i < writer->file.fields->len; i++) {
        bytes += encoder_memory_bytes(&writer->encoders[i]);
        largest = MAX(largest, writer->encoders[i].pages->len);
    }
    return writer->group_rows >= GROUP_ROWS_MAX || bytes >= GROUP_MEMORY_BYTES ||
           largest >= CHUNK_BYTES;
}

static bool flush_group(ParquetWriter *writer, GError **error)
{
    if (!writer->group_rows)
        return true;
    g_autofree ChunkInfo *chunks = g_new(ChunkInfo, writer->file.fields->len);
    int64_t start = writer->offset;
    for (size_t i = 0; i < writer->file.fields->len; i++) {
        Encoder *encoder = &writer->encoders[i];
        if (!encoder_flush(encoder, writer->fd, writer->offset, &chunks[i], error))
            return false;
        writer->offset += chunks[i].stored_bytes;
        bounds_merge(&writer->bounds[i], encoder->field->type, &chunks[i].bounds);
    }
    metadata_add_group(&writer->file, chunks, writer->group_rows, start);
    writer->group_rows = 0;
    return true;
}

static bool turn_page(ParquetWriter *writer, GError **error)
{
    if (!await_page(writer, error) || (group_is_full(writer) && !flush_group(writer, error)))
        return false;
    start_page(writer);
    return true;
}

static bool add_block(ParquetWriter *writer, const Block *block, GError **error)
{
    g_ptr_array_add(writer->gathered.blocks, block_ref(block));
    writer->gathered.rows += block->rows;
    writer->gathered_bytes += block_memory_bytes(block);
    if (writer->gathered.rows < PAGE_ROWS && writer->gathered_bytes < PAGE_MEMORY_BYTES)
        return true;
    return turn_page(writer, error);
}

bool parquet_writer_add_source(ParquetWriter *writer, Source *source, GError **error)
{
    for (;;) {
        g_autoptr(Block) block = NULL;
        if (!source_next(source, &block, error))
            return false;
        if (!block)
            return true;
        if (!add_block(writer, block, error))
            return false;
    }
}

static bool append(ParquetWriter *writer, const GString *bytes, GError **error)
{
    int64_t offset = writer->offset;
    writer->offset += (int64_t)bytes->len;
    return file_write_at(writer->fd, bytes->str, bytes->len, offset, error);
}

static bool write_footer(ParquetWriter *writer, GError **error)
{
    g_autoptr(GString) head = g_string_new(NULL);
    g_autoptr(GString) tail = g_string_new(NULL);
    metadata_print_footer(head, tail, &writer->file);
    uint32_t size = (uint32_t)(head->len + writer->file.group_list->len + tail->len);
    g_string_append_len(tail, (const char *)&size, sizeof size);
    g_string_append(tail, PARQUET_MAGIC);
    return append(writer, head, error) && append(writer, writer->file.group_list, error) &&
           append(writer, tail, error);
}

bool parquet_writer_finish(ParquetWriter *writer, GError **error)
{
    return turn_page(writer, error) && await_page(writer, error) && flush_group(writer, error) &&
           file_write_at(writer->fd, PARQUET_MAGIC, MAGIC_BYTES, 0, error) &&
           write_footer(writer, error);
}

const Bounds *parquet_writer_bounds(const ParquetWriter *writer)
{
    return writer->bounds;
}
