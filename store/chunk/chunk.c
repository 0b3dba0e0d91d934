#include "store/chunk/chunk.h"

#include <xxhash.h>

#include "store/chunk/dictionary.h"
#include "store/chunk/packed.h"
#include "store/chunk/series.h"

/* A column's stream is numbered STREAM_SERIES + its id. A stream of all zeros is left out. */
enum {
    STREAM_TIMES,
    STREAM_ORDINALS,
    STREAM_MARKS,
    STREAM_SERIES
};
enum {
    CODEC_PLAIN,
    CODEC_DICTIONARY
};

/* Far above what a chunk holds; bounds what damage can ask for. */
enum {
    CHUNK_ROWS_MAX = 16 * BLOCK_ROWS
};

typedef struct {
    GByteArray *directory, *streams;
    size_t count, end;
} Writer;

typedef struct {
    uint64_t number;
    Wire wire;
} Stream;

/* Enters what was written since the last stream. */
static void writer_end_stream(Writer *writer, uint64_t number)
{
    wire_put(writer->directory, number);
    wire_put(writer->directory, writer->streams->len - writer->end);
    writer->end = writer->streams->len;
    writer->count++;
}

static bool bytes_are_zero(const void *bytes, size_t size)
{
    return !bytes || !size || (*(const uint8_t *)bytes == 0 && bytes_are_constant(bytes, size));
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

GBytes *chunk_encode(const Schema *schema, const Block *block)
{
    size_t rows = block->rows;
    g_autoptr(GByteArray) directory = g_byte_array_new();
    g_autoptr(GByteArray) out = g_byte_array_sized_new(rows * (block->count + 1));
    Writer writer = {.directory = directory, .streams = out};

    integers_encode(out, block->times, rows, NULL);
    writer_end_stream(&writer, STREAM_TIMES);
    if (!bytes_are_zero(block->ordinals, rows * sizeof(int64_t))) {
        integers_encode(out, block->ordinals, rows, NULL);
        writer_end_stream(&writer, STREAM_ORDINALS);
    }
    if (!bytes_are_zero(block->marks, rows)) {
        packed_encode(out, block->marks, rows, false);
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

    g_autoptr(GByteArray) head = g_byte_array_new();
    wire_put(head, rows);
    wire_put(head, writer.count);
    g_byte_array_append(head, directory->data, directory->len);
    /* Of the exact size, as it may be held for long. */
    uint8_t *chunk = g_malloc(head->len + out->len);
    memcpy(mempcpy(chunk, head->data, head->len), out->data, out->len);
    return g_bytes_new_take(chunk, head->len + out->len);
}

static int stream_compare(const void *a_data, const void *b_data)
{
    const Stream *a = a_data, *b = b_data;
    return (a->number > b->number) - (a->number < b->number);
}

/* The streams by number. Check the wire afterwards. */
static GArray *directory_decode(Wire *wire)
{
    size_t count = wire_get_at_most(wire, (wire->end - wire->at) / 2);
    GArray *streams = g_array_sized_new(false, false, sizeof(Stream), count);
    g_autofree uint64_t *sizes = g_new(uint64_t, count + 1);
    for (size_t i = 0; i < count; i++) {
        Stream stream = {.number = wire_get(wire)};
        sizes[i] = wire_get(wire);
        g_array_append_val(streams, stream);
    }
    for (size_t i = 0; i < count; i++) {
        const uint8_t *bytes = wire_take(wire, sizes[i]);
        g_array_index(streams, Stream, i).wire = wire_of(bytes, bytes ? sizes[i] : 0);
    }
    g_array_sort(streams, stream_compare);
    return streams;
}

static Wire *stream_find(GArray *streams, uint64_t number)
{
    unsigned at;
    if (!g_array_binary_search(streams, &(Stream){.number = number}, stream_compare, &at))
        return NULL;
    return &g_array_index(streams, Stream, at).wire;
}

static bool column_decode(const Wire *stream, Vector *vector, size_t rows,
                          const SeriesNumber *series)
{
    if (!stream) {
        vector_clear(vector, rows);
        return true;
    }
    Wire wire = *stream;
    if (wire_get_at_most(&wire, CODEC_DICTIONARY) == CODEC_DICTIONARY)
        return dictionary_decode(&wire, vector, rows, series);
    return cells_decode(&wire, vector, rows, series);
}

/* The rows with everything but their cells, in a block with no columns. */
static Block *keys_decode(GArray *streams, size_t rows)
{
    g_autoptr(Block) block = block_new(0, rows);
    block->rows = rows;
    Wire *times = stream_find(streams, STREAM_TIMES), *marks = stream_find(streams, STREAM_MARKS);
    Wire *ordinals = stream_find(streams, STREAM_ORDINALS);
    if (!times || !integers_decode(times, block->times, rows, NULL) ||
        (ordinals && !integers_decode(ordinals, block_with_ordinals(block), rows, NULL)) ||
        (marks && !packed_decode(marks, block_with_marks(block), rows)))
        return NULL;
    return g_steal_pointer(&block);
}

/* NULL if that is all of them. */
static Pick *rows_pick(const Block *keys, const TimeFilter *filter, size_t *count)
{
    *count = keys->rows;
    if (!filter)
        return NULL;
    g_autofree Pick *picks = g_new(Pick, keys->rows + 1);
    size_t picked = 0, end = 0;
    for (size_t i = 0; i < filter->count; i++) {
        size_t row = MAX(end, block_find_time(keys, filter->intervals[i].from));
        end = MAX(row, block_find_time(keys, filter->intervals[i].to));
        if (end - row == keys->rows)
            return NULL;
        while (row < end)
            picks[picked++] = (Pick){0, row++};
    }
    *count = picked;
    return g_steal_pointer(&picks);
}

/* With @picks, every column passes through one vector, which stays in the processor's cache. */
static bool columns_decode(GArray *streams, const Schema *view, size_t rows, const Pick *picks,
                           Block *block)
{
    Wire *numbers = stream_find(streams, STREAM_SERIES);
    g_autofree SeriesNumber *series = numbers ? series_decode(numbers, rows) : NULL;
    g_autoptr(Block) passing = picks ? block_new(1, rows) : NULL;
    for (size_t i = 0; i < view->count; i++) {
        uint64_t id = view->columns[i].id;
        const Wire *stream = id ? stream_find(streams, STREAM_SERIES + id) : NULL;
        Vector *whole = picks ? &passing->columns[0] : &block->columns[i];
        whole->text_bytes = 0;
        if (!column_decode(stream, whole, rows, series))
            return false;
        if (picks)
            vector_gather(&block->columns[i], whole, 1, picks, block->rows);
    }
    return true;
}

static Block *streams_decode(GArray *streams, const Schema *view, size_t rows,
                             const TimeFilter *filter)
{
    g_autoptr(Block) all = keys_decode(streams, rows);
    if (!all)
        return NULL;
    size_t count;
    g_autofree Pick *picks = rows_pick(all, filter, &count);
    g_autoptr(Block) keys =
        picks ? block_gather((const Block *[]){all}, 1, picks, count) : block_ref(all);
    g_autoptr(Block) block = block_new(view->count, count);
    block_append_keys(block, keys, 0, count);
    if (count && !columns_decode(streams, view, rows, picks, block))
        return NULL;
    return g_steal_pointer(&block);
}

Block *chunk_decode(GBytes *chunk, const Schema *view, const TimeFilter *filter, GError **error)
{
    Wire wire = wire_of(g_bytes_get_data(chunk, NULL), g_bytes_get_size(chunk));
    size_t rows = wire_get_at_most(&wire, CHUNK_ROWS_MAX);
    g_autoptr(GArray) streams = directory_decode(&wire);
    Block *block = wire.failed ? NULL : streams_decode(streams, view, rows, filter);
    if (!block)
        error_set(error, ERROR_DAMAGED, "a chunk cannot be decoded");
    return block;
}

uint64_t chunk_checksum(GBytes *chunk)
{
    return XXH3_64bits(g_bytes_get_data(chunk, NULL), g_bytes_get_size(chunk));
}
