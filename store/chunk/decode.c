/* Finds the wanted rows by their times and keys, and then decodes only those of each column. */
#include "store/chunk/chunk.h"
#include "store/chunk/dictionary.h"
#include "store/chunk/packed.h"
#include "store/chunk/series.h"
#include "store/chunk/streams.h"
#include "store/table/key.h"

enum {
    CHUNK_ROWS_MAX =
        16 * BLOCK_ROWS, /* far above what a chunk holds; bounds what damage asks for */
    VARINT_PAIR_MAX = 20,
};

typedef struct {
    uint64_t number;
    size_t first, size;
} Stream;

typedef struct {
    ChunkBytes *chunk;
    const Schema *view;
    const bool *allows_placeholders;
    size_t rows, stream_count;
    Stream *streams; /* by number */
    Block *keys;     /* all rows, without their cells */
    SeriesNumber *series;
    Pick *picks; /* NULL for all rows */
    size_t picked;
    GError *error; /* of a fetch */
} Decoder;

static void decoder_clear(Decoder *decoder)
{
    g_free(decoder->streams);
    block_unref(decoder->keys);
    g_free(decoder->series);
    g_free(decoder->picks);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Decoder, decoder_clear)

/* At most @size bytes from @first on. If they cannot be had, the wire has failed. */
static Wire bytes_fetch(Decoder *decoder, size_t first, size_t size)
{
    ChunkBytes *chunk = decoder->chunk;
    size = MIN(size, chunk->size - first);
    if (!size || decoder->error ||
        (chunk->fetch && !chunk->fetch(chunk, first, size, &decoder->error)))
        return (Wire){.failed = true};
    return wire_of(chunk->bytes + first, size);
}

static int stream_compare(const void *a_data, const void *b_data)
{
    const Stream *a = a_data, *b = b_data;
    return (a->number > b->number) - (a->number < b->number);
}

static bool directory_decode(Decoder *decoder)
{
    const ChunkBytes *chunk = decoder->chunk;
    Wire wire = bytes_fetch(decoder, 0, VARINT_PAIR_MAX);
    decoder->rows = wire_get_at_most(&wire, CHUNK_ROWS_MAX);
    size_t count = decoder->stream_count = wire_get_at_most(&wire, chunk->size / 2);
    if (!count)
        return false;

    wire = bytes_fetch(decoder, wire.at - chunk->bytes, count * VARINT_PAIR_MAX);
    Stream *streams = decoder->streams = g_new(Stream, count);
    for (size_t i = 0; i < count; i++) {
        streams[i].number = wire_get(&wire);
        streams[i].size = wire_get_at_most(&wire, chunk->size);
    }
    if (wire.failed)
        return false;
    size_t end = wire.at - chunk->bytes;
    bool ordered = true;
    for (size_t i = 0; i < count; end += streams[i++].size) {
        streams[i].first = end;
        ordered &= !i || streams[i - 1].number < streams[i].number;
    }
    if (!ordered)
        qsort(streams, count, sizeof *streams, stream_compare);
    return end == chunk->size;
}

static bool stream_find(Decoder *decoder, uint64_t number, Wire *wire)
{
    const Stream *stream = bsearch(&(Stream){.number = number}, decoder->streams,
                                   decoder->stream_count, sizeof(Stream), stream_compare);
    if (stream)
        *wire = bytes_fetch(decoder, stream->first, stream->size);
    return stream;
}

static bool keys_decode(Decoder *decoder)
{
    Wanted all = wanted_all(decoder->rows, NULL);
    Block *keys = decoder->keys = block_new(0, all.count);
    keys->rows = all.count;
    Wire wire;
    return stream_find(decoder, STREAM_TIMES, &wire) && integers_decode(&wire, keys->times, all) &&
           (!stream_find(decoder, STREAM_ORDINALS, &wire) ||
            integers_decode(&wire, block_with_ordinals(keys), all)) &&
           (!stream_find(decoder, STREAM_MARKS, &wire) ||
            packed_decode(&wire, block_with_marks(keys), all.count));
}

static void rows_pick_by_time(Decoder *decoder, const RowFilter *filter)
{
    const Block *keys = decoder->keys;
    decoder->picked = 0;
    for (size_t i = 0, end = 0; i < filter->count; i++) {
        size_t row = MAX(end, block_find_time(keys, filter->intervals[i].from));
        end = MAX(row, block_find_time(keys, filter->intervals[i].to));
        if (end - row == keys->rows) {
            g_clear_pointer(&decoder->picks, g_free);
            decoder->picked = keys->rows;
            return;
        }
        decoder->picks = decoder->picks ? decoder->picks : g_new(Pick, keys->rows);
        while (row < end)
            decoder->picks[decoder->picked++] = (Pick){0, row++};
    }
}

static bool column_decode(Decoder *decoder, size_t column, Block *block)
{
    Vector *vector = &block->columns[column];
    uint64_t id = decoder->view->columns[column].id;
    Wire wire;
    if (!id || !stream_find(decoder, STREAM_SERIES + id, &wire)) {
        vector_clear(vector, block->rows);
        return true;
    }
    Wanted wanted = {decoder->rows, decoder->series, decoder->picks, decoder->picked,
                     decoder->allows_placeholders && decoder->allows_placeholders[column]};
    if (wire_get_at_most(&wire, CODEC_DICTIONARY) == CODEC_DICTIONARY)
        return dictionary_decode(&wire, vector, wanted);
    return cells_decode(&wire, vector, wanted);
}

/* The picked rows, with their cells yet to be decoded. */
static Block *block_of_picks(const Decoder *decoder, size_t columns)
{
    const Block *all = decoder->keys;
    g_autoptr(Block) picked =
        decoder->picks ? block_gather(&all, 1, decoder->picks, decoder->picked) : NULL;
    Block *block = block_new(columns, decoder->picked);
    block_append_keys(block, picked ? picked : all, 0, decoder->picked);
    return block;
}

/* Keeps the picks that have the key of one of the rows of @wanted. */
static bool rows_pick_by_key(Decoder *decoder, const Block *wanted)
{
    const Schema *view = decoder->view;
    size_t columns = 0; /* up to the last key, since thousands may follow it */
    for (size_t i = 0; i < view->key_count; i++)
        columns = MAX(columns, view->keys[i] + 1);
    g_autoptr(Block) block = block_of_picks(decoder, columns);
    for (size_t i = 0; i < view->key_count; i++)
        if (!column_decode(decoder, view->keys[i], block))
            return false;

    Pick *kept = g_new(Pick, block->rows);
    decoder->picked = 0;
    for (size_t i = 0, row = 0; i < wanted->rows; i++) {
        row = block_find_row(view, block, row, wanted, i);
        for (; row < block->rows && !row_compare_key(view, block, row, wanted, i); row++)
            kept[decoder->picked++] = decoder->picks ? decoder->picks[row] : (Pick){0, row};
    }
    g_free(decoder->picks);
    decoder->picks = kept;
    return true;
}

/* Whether the view is one column with a dictionary, at which @wire then is. */
static bool dictionary_find(Decoder *decoder, Wire *wire)
{
    const Schema *view = decoder->view;
    return view->count == 1 && view->columns->id &&
           stream_find(decoder, (uint64_t)STREAM_SERIES + view->columns->id, wire) &&
           wire_get_at_most(wire, CODEC_DICTIONARY) == CODEC_DICTIONARY;
}

static Block *decoder_run(Decoder *decoder, const RowFilter *filter)
{
    if (filter && filter->checks_all)
        bytes_fetch(decoder, 0, decoder->chunk->size);
    if (!directory_decode(decoder))
        return NULL;
    Wire wire;
    if (filter && filter->names_series && dictionary_find(decoder, &wire))
        return dictionary_decode_entries(&wire, decoder->rows);
    if (!keys_decode(decoder))
        return NULL;
    decoder->picked = decoder->rows;
    if (filter)
        rows_pick_by_time(decoder, filter);
    if (decoder->picked && stream_find(decoder, STREAM_SERIES, &wire) &&
        !(decoder->series = series_decode(&wire, decoder->rows)))
        return NULL;
    if (decoder->picked && filter && filter->keys && decoder->view->key_count &&
        !rows_pick_by_key(decoder, filter->keys))
        return NULL;

    g_autoptr(Block) block = block_of_picks(decoder, decoder->view->count);
    for (size_t i = 0; block->rows && i < block->count; i++)
        if (!column_decode(decoder, i, block))
            return NULL;
    return g_steal_pointer(&block);
}

Block *chunk_fetch_and_decode(ChunkBytes *chunk, const Schema *view, const RowFilter *filter,
                              GError **error)
{
    g_auto(Decoder) decoder = {.chunk = chunk,
                               .view = view,
                               .allows_placeholders = filter ? filter->allows_placeholders : NULL};
    g_autoptr(Block) block = decoder_run(&decoder, filter);
    if (!error_pass(error, &decoder.error))
        return NULL;
    if (!block)
        error_set(error, ERROR_DAMAGED, "a chunk cannot be decoded");
    return g_steal_pointer(&block);
}

Block *chunk_decode(GBytes *chunk, const Schema *view, const RowFilter *filter, GError **error)
{
    ChunkBytes whole = {g_bytes_get_data(chunk, NULL), g_bytes_get_size(chunk), NULL};
    return chunk_fetch_and_decode(&whole, view, filter, error);
}

void chunk_statistics_free(Statistics *columns, const Schema *view)
{
    for (size_t i = 0; columns && i < view->count; i++)
        statistics_clear(&columns[i]);
    g_free(columns);
}

/* Searches on from @hint, since a view mostly has the chunk's columns in their order. */
static Statistics *statistics_of_id(Statistics *columns, const Schema *view, uint64_t id,
                                    size_t *hint)
{
    for (size_t tries = 0; tries < view->count; tries++, *hint = (*hint + 1) % view->count)
        if (view->columns[*hint].id == id)
            return &columns[*hint];
    return NULL;
}

bool chunk_fetch_statistics(ChunkBytes *chunk, const Schema *view, Interval times,
                            Statistics **columns, GError **error)
{
    g_auto(Decoder) decoder = {.chunk = chunk};
    Wire wire = {.failed = !directory_decode(&decoder)};
    *columns = !wire.failed && stream_find(&decoder, STREAM_STATISTICS, &wire)
                   ? g_new0(Statistics, view->count + 1)
                   : NULL;
    for (size_t hint = 0; wire.at < wire.end;) {
        Statistics *wanted = statistics_of_id(*columns, view, wire_get(&wire), &hint);
        Statistics found = statistics_decode(&wire, (int64_t)decoder.rows, times);
        if (wanted && !wanted->count)
            *wanted = found;
        else
            statistics_clear(&found);
    }
    if (!wire.failed)
        return true;
    chunk_statistics_free(g_steal_pointer(columns), view);
    return error_pass(error, &decoder.error) &&
           fail(error, ERROR_DAMAGED, "a chunk cannot be decoded");
}
