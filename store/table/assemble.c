/* Copies column by column. */
#include "store/table/assemble.h"

#include "store/base/vectorize.h"

enum {
    TEXT_BYTES_PER_ROW = 16, /* the blocks' text is copied whole if it is no more than this */
};

size_t ranges_count_rows(const RowRange *ranges, size_t count)
{
    size_t rows = 0;
    for (size_t i = 0; i < count; i++)
        rows += ranges[i].end - ranges[i].first;
    return rows;
}

VECTORIZED size_t vector_text_cells_bytes(const Vector *vector, size_t first, size_t end)
{
    size_t bytes = 0;
    for (size_t row = first; row < end; row++)
        bytes += (uint32_t)vector->values[row] & -(uint32_t)(vector->forms[row] == FORM_TEXT);
    return bytes;
}

typedef struct {
    const RowRange *ranges;
    size_t count;
    const Move *moves;
    size_t move_count, rows;
    uint32_t *places; /* if set: where each row of the ranges goes */
} Assembly;

VECTORIZED static void cells_move(Vector *vector, const Vector *from, const Assembly *assembly)
{
    int64_t *restrict values = vector->values;
    uint8_t *restrict forms = vector->forms;
    for (const Move *move = assembly->moves, *end = move + assembly->move_count; move < end;
         move++) {
        const int64_t *restrict source = from[move->range].values + move->first;
        const uint8_t *restrict source_forms = from[move->range].forms + move->first;
        size_t rows = move->rows;
        if (rows == 1) {
            *forms = *source_forms;
            *values = *source;
        } else {
            memcpy(forms, source_forms, rows);
            memcpy(values, source, rows * sizeof *values);
        }
        values += rows;
        forms += rows;
    }
}

static void cells_scatter(Vector *vector, const Vector *from, const Assembly *assembly)
{
    int64_t *restrict values = vector->values;
    uint8_t *restrict forms = vector->forms;
    const uint32_t *restrict place = assembly->places;
    for (size_t i = 0; i < assembly->count; i++) {
        size_t ahead = MIN(i + 2, assembly->count - 1);
        for (size_t row = assembly->ranges[ahead].first; row < assembly->ranges[ahead].end;
             row += 8)
            __builtin_prefetch(&from[ahead].values[row]);
        __builtin_prefetch(&from[ahead].forms[assembly->ranges[ahead].first]);

        const Vector cells = from[i];
        for (size_t row = assembly->ranges[i].first, end = assembly->ranges[i].end; row < end;
             row++, place++) {
            values[*place] = cells.values[row];
            forms[*place] = cells.forms[row];
        }
    }
}

/* The cells have moved, but their values still point into the texts of @from. */
VECTORIZED static void texts_move_whole(Vector *vector, const Vector *from,
                                        const Assembly *assembly)
{
    g_autofree int64_t *shifts = g_new0(int64_t, assembly->count);
    for (size_t i = 0; i < assembly->count; i++)
        if (from[i].text_bytes)
            shifts[i] =
                vector_add_text(vector, from[i].text, from[i].text_bytes) & ~(int64_t)UINT32_MAX;
    int64_t *restrict values = vector->values;
    const uint8_t *restrict forms = vector->forms;
    for (const Move *move = assembly->moves, *end = move + assembly->move_count; move < end;
         move++) {
        size_t rows = move->rows;
        int64_t shift = shifts[move->range];
        if (rows == 1)
            *values += *forms == FORM_TEXT ? shift : 0;
        else
            for (size_t i = 0; i < rows; i++)
                values[i] += forms[i] == FORM_TEXT ? shift : 0;
        values += rows;
        forms += rows;
    }
}

static void texts_move_singly(Vector *vector, const Vector *from, const Assembly *assembly)
{
    int64_t *values = vector->values;
    const uint8_t *forms = vector->forms;
    char *out = vector_grow_text(vector, vector_text_cells_bytes(vector, 0, assembly->rows));
    const char *start = vector->text;
    for (const Move *move = assembly->moves, *end = move + assembly->move_count; move < end;
         move++) {
        const char *text = from[move->range].text;
        for (const int64_t *last = values + move->rows; values < last; values++) {
            if (*forms++ != FORM_TEXT)
                continue;
            uint32_t length = (uint32_t)*values;
            if (length <= TEXT_SLACK)
                memcpy(out, text + (*values >> 32), TEXT_SLACK);
            else
                memcpy(out, text + (*values >> 32), length);
            *values = (int64_t)((uint64_t)(out - start) << 32 | length);
            out += length;
        }
    }
    vector->text_bytes = out - start;
}

static void column_move(Block *block, size_t column, const Assembly *assembly, Vector *from)
{
    size_t text_bytes = 0;
    for (size_t i = 0; i < assembly->count; i++) {
        from[i] = assembly->ranges[i].block->columns[column];
        text_bytes += from[i].text_bytes;
    }
    Vector *vector = &block->columns[column];
    (assembly->places ? cells_scatter : cells_move)(vector, from, assembly);
    if (!text_bytes)
        return;
    /* Cells that share a long text would each get a copy of their own. */
    if (text_bytes <= TEXT_BYTES_PER_ROW * assembly->rows ||
        text_bytes <= vector_text_cells_bytes(vector, 0, assembly->rows))
        texts_move_whole(vector, from, assembly);
    else
        texts_move_singly(vector, from, assembly);
}

static void keys_move(Block *block, const Assembly *assembly)
{
    for (const Move *move = assembly->moves; move < assembly->moves + assembly->move_count;
         move++) {
        const Block *from = assembly->ranges[move->range].block;
        if (move->rows > 1 || from->ordinals || from->marks || (from->lines && !block->lines)) {
            block_append_keys(block, from, move->first, move->rows);
            continue;
        }
        if (from->lines)
            block->lines[block->rows] = from->lines[move->first];
        block->times[block->rows++] = from->times[move->first];
    }
}

static bool ranges_have_only_times(const RowRange *ranges, size_t count)
{
    for (const RowRange *range = ranges; range < ranges + count; range++)
        if (range->block->ordinals || range->block->lines || range->block->marks)
            return false;
    return true;
}

static void times_scatter(Block *block, const Assembly *assembly)
{
    const uint32_t *place = assembly->places;
    for (const RowRange *range = assembly->ranges; range < assembly->ranges + assembly->count;
         range++)
        for (size_t row = range->first; row < range->end; row++)
            block->times[*place++] = range->block->times[row];
    block->rows = assembly->rows;
}

static Block *assembly_run(Assembly *assembly)
{
    for (size_t i = 0; i < assembly->move_count; i++)
        assembly->rows += assembly->moves[i].rows;
    Block *block = block_new(assembly->ranges->block->count, assembly->rows);
    g_autofree Vector *from = g_new(Vector, assembly->count);
    for (size_t column = 0; column < block->count; column++)
        column_move(block, column, assembly, from);
    if (assembly->places && ranges_have_only_times(assembly->ranges, assembly->count))
        times_scatter(block, assembly);
    else
        keys_move(block, assembly);
    return block;
}

Block *ranges_assemble(const RowRange *ranges, size_t count, const Move *moves, size_t move_count)
{
    return assembly_run(&(Assembly){ranges, count, moves, move_count, 0, NULL});
}

static uint32_t *places_of(const Assembly *assembly, size_t rows)
{
    const RowRange *ranges = assembly->ranges;
    g_autofree size_t *next = g_new0(size_t, assembly->count);
    for (size_t i = 1; i < assembly->count; i++)
        next[i] = next[i - 1] + ranges[i - 1].end - ranges[i - 1].first;
    uint32_t *places = g_new(uint32_t, rows + 1), place = 0;
    for (const Move *move = assembly->moves; move < assembly->moves + assembly->move_count; move++)
        for (size_t i = 0; i < move->rows; i++)
            places[next[move->range]++] = place++;
    return places;
}

Block *ranges_rearrange(const RowRange *ranges, size_t count, const Move *moves, size_t move_count)
{
    Assembly assembly = {ranges, count, moves, move_count, 0, NULL};
    size_t rows = ranges_count_rows(ranges, count);
    bool scatters = count >= SCATTERED_RANGES && 4 * move_count > rows;
    g_autofree uint32_t *places = assembly.places = scatters ? places_of(&assembly, rows) : NULL;
    return assembly_run(&assembly);
}

Block *ranges_join(const RowRange *ranges, size_t count)
{
    if (count == 1)
        return block_slice(ranges->block, ranges->first, ranges->end - ranges->first);
    Block *joined = block_new(ranges->block->count, ranges_count_rows(ranges, count));
    for (const RowRange *range = ranges; range < ranges + count; range++)
        block_append(joined, range->block, range->first, range->end - range->first);
    return joined;
}
