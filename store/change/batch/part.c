#include "store/change/batch/part.h"

#include <math.h>

#include "store/chunk/chunk.h"
#include "store/chunk/integers.h"
#include "store/table/cell_print.h"
#include "store/value/number.h"

/* A block this much over the limit is kept whole, rather than cut into two half-empty chunks. */
static const double FILL_TOLERATED = 1.25;

static void part_free(void *data)
{
    Part *part = data;
    if (!part)
        return;
    g_bytes_unref(part->first);
    g_bytes_unref(part->last);
    g_bytes_unref(part->first_group);
    g_bytes_unref(part->last_group);
    g_free(part);
}

GPtrArray *parts_new(void)
{
    return g_ptr_array_new_with_free_func(part_free);
}

double chunk_fill(const Schema *schema, int64_t rows, int64_t cell_bytes)
{
    return MAX((double)rows / (double)block_row_limit(schema->count),
               (double)cell_bytes / BLOCK_BYTES);
}

static uint32_t keys_padded(const Schema *schema, const Block *block)
{
    uint32_t padded = 0;
    for (size_t key = 0; key < schema->key_count; key++) {
        const Vector *vector = &block->columns[schema->keys[key]];
        for (size_t row = 0; row < block->rows && !(padded >> key); row++)
            padded |= (uint32_t)number_has_spare_zeros(vector_get(vector, row)) << key;
    }
    return padded;
}

static bool part_keep_lines(Part *part, const int64_t *numbers, GError **error)
{
    g_autoptr(GByteArray) out = g_byte_array_new();
    integers_encode(out, numbers, part->layer.rows, NULL);
    g_autoptr(GBytes) lines = g_bytes_new(out->data, out->len);
    return spill_put(part->layer.spill, lines, &part->lines, error);
}

bool part_set_lines(Part *part, int64_t line, GError **error)
{
    g_autofree int64_t *numbers = g_new(int64_t, part->layer.rows);
    for (size_t row = 0; row < part->layer.rows; row++)
        numbers[row] = line;
    return part_keep_lines(part, numbers, error);
}

static bool parts_add_whole(GPtrArray *parts, const Schema *schema, const Block *block,
                            int64_t cell_bytes, Spill *spill, GError **error)
{
    Part *part = g_new(Part, 1);
    *part = (Part){
        .first = key_encode(schema, block, 0, KEY_EXACT),
        .last = key_encode(schema, block, block->rows - 1, KEY_EXACT),
        .first_group = key_encode(schema, block, 0, KEY_GROUP_START),
        .last_group = key_encode(schema, block, block->rows - 1, KEY_GROUP_START),
        .times = block_times(block),
        .cell_bytes = cell_bytes,
        .memory_bytes = block_memory_bytes(block),
        .padded_keys = keys_padded(schema, block),
    };
    g_ptr_array_add(parts, part);
    g_autoptr(GBytes) chunk = chunk_encode(schema, block);
    return layer_draft(&part->layer, chunk, block->rows, spill, error) &&
           (!block->lines || part_keep_lines(part, block->lines, error));
}

bool parts_add(GPtrArray *parts, const Schema *schema, const Block *block, Spill *spill,
               GError **error)
{
    if (!block->rows)
        return true;
    int64_t cell_bytes = block_cell_bytes(block, 0, block->rows);
    double fill = chunk_fill(schema, (int64_t)block->rows, cell_bytes);
    if (fill <= FILL_TOLERATED || block->rows == 1)
        return parts_add_whole(parts, schema, block, cell_bytes, spill, error);

    size_t count = MIN((size_t)ceil(fill), block->rows);
    for (size_t i = 0; i < count; i++) {
        size_t first = block->rows * i / count, end = block->rows * (i + 1) / count;
        g_autoptr(Block) slice = block_slice(block, first, end - first);
        if (!parts_add(parts, schema, slice, spill, error))
            return false;
    }
    return true;
}

Segment *part_to_segment(const Part *part, GBytes *start)
{
    Segment *segment = segment_new(start ? start : part->first);
    segment->rows = part->layer.rows;
    segment->cell_bytes = part->cell_bytes;
    segment->times = part->times;
    segment->layers[segment->layer_count++] = part->layer;
    return segment;
}

Block *part_read(const Part *part, const Schema *view, bool with_lines, GError **error)
{
    g_autoptr(Block) block = layer_read(NULL, &part->layer, view, NULL, error);
    if (!block || !with_lines || !part->lines.size)
        return g_steal_pointer(&block);

    g_autoptr(GBytes) lines = spill_get(part->layer.spill, &part->lines, error);
    if (!lines)
        return NULL;
    Wire wire = wire_of(g_bytes_get_data(lines, NULL), g_bytes_get_size(lines));
    integers_decode(&wire, block_with_lines(block), wanted_all(block->rows, NULL));
    return g_steal_pointer(&block);
}
