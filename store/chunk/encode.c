#include "store/chunk/chunk.h"

#include "store/chunk/dictionary.h"
#include "store/chunk/packed.h"
#include "store/chunk/series.h"
#include "store/chunk/streams.h"

/* Fewer are decoded about as quickly, and their statistics would take a tenth of the room. */
enum {
    STATISTICS_ROWS_MIN = 400
};

typedef struct {
    GByteArray *directory, *streams;
    size_t count, end;
} Writer;

/* Enters what was written since the last stream. */
static void writer_end_stream(Writer *writer, uint64_t number)
{
    wire_put(writer->directory, number);
    wire_put(writer->directory, writer->streams->len - writer->end);
    writer->end = writer->streams->len;
    writer->count++;
}

static void column_encode(GByteArray *out, const Vector *vector, size_t rows,
                          const SeriesNumber *series)
{
    size_t codec_at = out->len;
    wire_put(out, CODEC_DICTIONARY);
    if (dictionary_encode(out, vector, rows, series))
        return;
    out->data[codec_at] = CODEC_PLAIN;
    cells_encode(out, vector, rows, series);
}

static void statistics_encode_all(GByteArray *out, const Schema *schema, const Block *block)
{
    for (size_t i = 0; i < block->count; i++) {
        bool as_numbers =
            !schema_is_key(schema, i) && vector_adds_up(&block->columns[i], block->rows);
        Statistics statistics = statistics_of(block, i, as_numbers);
        if (statistics.count) {
            wire_put(out, schema->columns[i].id);
            statistics_encode(out, &statistics, (int64_t)block->rows, block_times(block));
        }
        statistics_clear(&statistics);
    }
}

GBytes *chunk_encode(const Schema *schema, const Block *block)
{
    size_t rows = block->rows;
    g_autoptr(GByteArray) directory = g_byte_array_new();
    g_autoptr(GByteArray) out = g_byte_array_sized_new(rows * (block->count + 1) + 1);
    Writer writer = {.directory = directory, .streams = out};

    integers_encode(out, block->times, rows, NULL);
    writer_end_stream(&writer, STREAM_TIMES);
    if (!bytes_are_zero(block->ordinals, rows * sizeof(int64_t))) {
        integers_encode(out, block->ordinals, rows, NULL);
        writer_end_stream(&writer, STREAM_ORDINALS);
    }
    if (!bytes_are_zero(block->marks, rows)) {
        packed_encode(out, block->marks, rows, PACKING_NUMBERS);
        writer_end_stream(&writer, STREAM_MARKS);
    }
    g_autofree SeriesNumber *series = series_number(block, schema->keys, schema->key_count);
    if (series) {
        series_encode(out, series, rows);
        writer_end_stream(&writer, STREAM_SERIES);
    }
    for (size_t i = 0; i < block->count; i++) {
        if (bytes_are_zero(block->columns[i].forms, rows))
            continue;
        column_encode(out, &block->columns[i], rows, series);
        writer_end_stream(&writer, (uint64_t)STREAM_SERIES + schema->columns[i].id);
    }

    if (rows >= STATISTICS_ROWS_MIN && !block->marks) {
        statistics_encode_all(out, schema, block);
        writer_end_stream(&writer, STREAM_STATISTICS);
    }

    g_autoptr(GByteArray) head = g_byte_array_new();
    wire_put(head, rows);
    wire_put(head, writer.count);
    g_byte_array_append(head, directory->data, directory->len);
    /* Of the exact size, as it may be held for long. */
    uint8_t *chunk = g_malloc(head->len + out->len);
    memcpy(chunk, head->data, head->len);
    if (out->len) /* a prune can leave a chunk with no rows */
        memcpy(chunk + head->len, out->data, out->len);
    return g_bytes_new_take(chunk, head->len + out->len);
}
