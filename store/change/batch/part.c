#include "store/change/batch/part.h"

#include "store/chunk/chunk.h"
#include "store/chunk/integers.h"
#include "store/table/cell_print.h"
#include "store/table/interleave.h"
#include "store/value/number.h"

static void part_free(void *data)
{
    Part *part = data;
    if (!part)
        return;
    g_bytes_unref(part->first);
    g_bytes_unref(part->last);
    g_bytes_unref(part->first_group);
    g_bytes_unref(part->last_group);
    for (size_t i = 0; i < part->count; i++)
        segment_unref(part->chunks[i].segment);
    g_free(part);
}

GPtrArray *parts_new(void)
{
    return g_ptr_array_new_with_free_func(part_free);
}

/* Most keys are words, and are passed over at their first byte. */
static inline bool cell_may_be_number(const Vector *vector, size_t row)
{
    return vector->forms[row] != FORM_TEXT ||
           (uint8_t)vector->text[vector->values[row] >> 32] <= '9';
}

static uint32_t keys_padded(const Schema *schema, const Block *block)
{
    uint32_t padded = 0;
    for (size_t key = 0; key < schema->key_count; key++) {
        const Vector *vector = &block->columns[schema->keys[key]];
        for (size_t row = 0; row < block->rows && !(padded >> key); row++)
            if (cell_may_be_number(vector, row))
                padded |= (uint32_t)number_has_spare_zeros(vector_get(vector, row)) << key;
    }
    return padded;
}

static bool chunk_keep_lines(PartChunk *chunk, const int64_t *numbers, GError **error)
{
    const Layer *layer = chunk->segment->layers;
    g_autoptr(GByteArray) out = g_byte_array_new();
    integers_encode(out, numbers, layer->rows, NULL);
    g_autoptr(GBytes) lines = g_bytes_new(out->data, out->len);
    return spill_put(layer->spill, lines, &chunk->lines, error);
}

bool part_set_lines(Part *part, int64_t line, GError **error)
{
    g_autofree int64_t *numbers = g_new(int64_t, part->rows);
    for (int64_t row = 0; row < part->rows; row++)
        numbers[row] = line;
    for (size_t i = 0; i < part->count; i++)
        if (!chunk_keep_lines(&part->chunks[i], numbers, error))
            return false;
    return true;
}

typedef struct {
    GPtrArray *parts;
    const Schema *schema;
    Spill *spill;
} PartWriter;

static void part_begin(void *data, RowRanges rows, size_t chunks)
{
    PartWriter *writer = data;
    const Schema *schema = writer->schema;
    RowRange first = rows.ranges[0], last = rows.ranges[rows.count - 1];
    Part *part = g_malloc(sizeof(Part) + chunks * sizeof(PartChunk));
    *part = (Part){
        .first = key_encode(schema, first.block, first.first, KEY_EXACT),
        .last = key_encode(schema, last.block, last.end - 1, KEY_EXACT),
        .first_group = key_encode(schema, first.block, first.first, KEY_GROUP_START),
        .last_group = key_encode(schema, last.block, last.end - 1, KEY_GROUP_START),
        .times = {first.block->times[first.first], last.block->times[last.end - 1] + 1},
    };
    g_ptr_array_add(writer->parts, part);
}

static bool part_add_chunk(void *data, const Block *block, SeriesRange series, int64_t cell_bytes,
                           GError **error)
{
    PartWriter *writer = data;
    Part *part = writer->parts->pdata[writer->parts->len - 1];
    Segment *segment = segment_new(NULL, series);
    segment->rows = (int64_t)block->rows;
    segment->cell_bytes = cell_bytes;
    segment->times = block_times(block);
    part->rows += segment->rows;
    part->cell_bytes += cell_bytes;
    part->memory_bytes += block_memory_bytes(block);
    part->padded_keys |= keys_padded(writer->schema, block);

    PartChunk *chunk = &part->chunks[part->count++];
    *chunk = (PartChunk){.segment = segment};
    return layer_draft(&segment->layers[segment->layer_count++], writer->schema, block,
                       writer->spill, error) &&
           (!block->lines || chunk_keep_lines(chunk, block->lines, error));
}

bool parts_add_rows(GPtrArray *parts, const Schema *schema, RowRanges rows, Cutting cutting,
                    Spill *spill, GError **error)
{
    const CutSink sink = {part_begin, part_add_chunk, &(PartWriter){parts, schema, spill}};
    return rows_cut(schema, rows, cutting, &sink, error);
}

bool parts_add(GPtrArray *parts, const Schema *schema, const Block *block, Cutting cutting,
               Spill *spill, GError **error)
{
    RowRange all = block_all_rows(block);
    return !block->rows ||
           parts_add_rows(parts, schema, (RowRanges){&all, 1}, cutting, spill, error);
}

void parts_add_chunk(GPtrArray *parts, const Part *part, size_t index)
{
    const PartChunk *chunk = &part->chunks[index];
    Part *alone = g_malloc(sizeof(Part) + sizeof(PartChunk));
    *alone = (Part){
        .first = g_bytes_ref(part->first),
        .last = g_bytes_ref(part->last),
        .times = chunk->segment->times,
        .rows = chunk->segment->rows,
        .cell_bytes = chunk->segment->cell_bytes,
        .count = 1,
    };
    alone->chunks[0] = (PartChunk){segment_ref(chunk->segment), chunk->lines};
    g_ptr_array_add(parts, alone);
}

GBytes *part_window(const Part *part, int64_t taken_until)
{
    return part->times.from >= taken_until ? key_of_time(part->times.from)
                                           : g_bytes_ref(part->first);
}

void part_to_segments(const Part *part, GBytes *window, GPtrArray *segments)
{
    for (size_t i = 0; i < part->count; i++) {
        const Segment *segment = part->chunks[i].segment;
        g_ptr_array_add(segments, segment_copy(segment, window, segment->series));
    }
}

static Block *chunk_read(const PartChunk *chunk, const Schema *view, bool with_lines,
                         GError **error)
{
    const Layer *layer = chunk->segment->layers;
    g_autoptr(Block) block = layer_read(NULL, layer, (StateKey){0}, view, NULL, error);
    if (!block || !with_lines || !chunk->lines.size)
        return g_steal_pointer(&block);
    g_autoptr(GBytes) lines = spill_get(layer->spill, &chunk->lines, error);
    if (!lines)
        return NULL;
    Wire wire = wire_of(g_bytes_get_data(lines, NULL), g_bytes_get_size(lines));
    integers_decode(&wire, block_with_lines(block), wanted_all(block->rows, NULL));
    return g_steal_pointer(&block);
}

Block *part_read(const Part *part, const Schema *view, bool with_lines, GError **error)
{
    g_autoptr(GPtrArray) blocks = blocks_new();
    for (size_t i = 0; i < part->count; i++) {
        Block *block = chunk_read(&part->chunks[i], view, with_lines, error);
        if (!block)
            return NULL;
        g_ptr_array_add(blocks, block);
    }
    return blocks_interleave(blocks);
}
