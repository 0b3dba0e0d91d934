/* First finds the order as moves of whole runs of rows, and then copies column by column. */
#include "store/table/interleave.h"

#include "store/base/vectorize.h"

enum {
    LOOKS_PER_MOVE = 8,      /* beyond this, sorting is quicker than going round the ranges */
    TEXT_BYTES_PER_ROW = 16, /* the blocks' text is copied whole if it is no more than this */
    SCATTERED_RANGES = 32,   /* with more, the cache no longer holds a line of each */
};

typedef struct {
    RowRange *ranges; /* what is left of each */
    size_t count;
    Move *moves;
    size_t move_count;
} Order;

static inline void order_take(Order *order, size_t index)
{
    RowRange *range = &order->ranges[index];
    const int64_t *times = range->block->times;
    size_t first = range->first, end = first + 1;
    while (end < range->end && times[end] == times[first])
        end++;
    order->moves[order->move_count++] = (Move){index, first, end - first};
    range->first = end;
}

static inline int64_t range_next_time(const RowRange *range)
{
    return range->first < range->end ? range->block->times[range->first] : INT64_MAX;
}

/* Series mostly share their times, and then each round takes rows from most of the ranges. */
static void order_by_rounds(Order *order)
{
    g_autofree int64_t *next_times = g_new(int64_t, order->count);
    int64_t time = INT64_MAX;
    for (size_t i = 0; i < order->count; i++) {
        const RowRange *range = &order->ranges[i];
        for (size_t row = range->first; order->count >= SCATTERED_RANGES && row < range->end;
             row += 8)
            __builtin_prefetch(&range->block->times[row]);
        next_times[i] = range_next_time(range);
        time = MIN(time, next_times[i]);
    }
    for (size_t looks = 0;
         time != INT64_MAX && looks <= LOOKS_PER_MOVE * (order->move_count + order->count);
         looks += order->count) {
        int64_t next = INT64_MAX;
        for (size_t i = 0; i < order->count; i++) {
            if (next_times[i] == time) {
                order_take(order, i);
                next_times[i] = range_next_time(&order->ranges[i]);
            }
            next = MIN(next, next_times[i]);
        }
        time = next;
    }
}

static int move_compare(const void *a_data, const void *b_data, void *data)
{
    const Move *a = a_data, *b = b_data;
    const RowRange *ranges = data;
    int64_t a_time = ranges[a->range].block->times[a->first];
    int64_t b_time = ranges[b->range].block->times[b->first];
    if (a_time != b_time)
        return a_time < b_time ? -1 : 1;
    return (a->range > b->range) - (a->range < b->range);
}

static void order_rest_by_sorting(Order *order)
{
    size_t done = order->move_count;
    for (size_t i = 0; i < order->count; i++)
        while (order->ranges[i].first < order->ranges[i].end)
            order_take(order, i);
    qsort_r(order->moves + done, order->move_count - done, sizeof(Move), move_compare,
            order->ranges);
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
    uint32_t
        *places; /* if set, the moves take all of each range, and this says where each row goes */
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

static size_t range_find_time(RowRange range, int64_t time)
{
    const int64_t *times = range.block->times;
    /* Gallops, as the row is mostly near. */
    size_t end = range.first;
    for (size_t step = 16; end < range.end && times[end] < time; end += step, step *= 2)
        range.first = end + 1;
    range.end = MIN(end, range.end);
    while (range.first < range.end) {
        size_t middle = range.first + (range.end - range.first) / 2;
        if (times[middle] < time)
            range.first = middle + 1;
        else
            range.end = middle;
    }
    return range.first;
}

RowRange range_from(RowRange range, int64_t time)
{
    return (RowRange){range.block, range_find_time(range, time), range.end};
}

RowRange range_within(RowRange range, Interval times)
{
    range = range_from(range, times.from);
    range.end = range_find_time(range, times.to);
    return range;
}

size_t ranges_count_rows(const RowRange *ranges, size_t count)
{
    size_t rows = 0;
    for (size_t i = 0; i < count; i++)
        rows += ranges[i].end - ranges[i].first;
    return rows;
}

static uint32_t *places_of(const RowRange *ranges, const Order *order, size_t rows)
{
    g_autofree size_t *next = g_new0(size_t, order->count);
    for (size_t i = 1; i < order->count; i++)
        next[i] = next[i - 1] + ranges[i - 1].end - ranges[i - 1].first;
    uint32_t *places = g_new(uint32_t, rows + 1), place = 0;
    for (const Move *move = order->moves; move < order->moves + order->move_count; move++)
        for (size_t i = 0; i < move->rows; i++)
            places[next[move->range]++] = place++;
    return places;
}

/* Whether no range starts before the one before it ends. */
static bool ranges_follow(const RowRange *ranges, size_t count)
{
    int64_t time = INT64_MIN;
    for (const RowRange *range = ranges; range < ranges + count; range++) {
        if (range_next_time(range) < time)
            return false;
        time = range->first < range->end ? range->block->times[range->end - 1] : time;
    }
    return true;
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

Block *ranges_interleave(const RowRange *ranges, size_t count)
{
    if (ranges_follow(ranges, count))
        return ranges_join(ranges, count);

    size_t rows = ranges_count_rows(ranges, count);
    g_autofree RowRange *left = g_memdup2(ranges, count * sizeof *ranges);
    g_autofree Move *moves = g_new(Move, rows);
    Order order = {left, count, moves, 0};
    order_by_rounds(&order);
    order_rest_by_sorting(&order);

    bool scatters = count >= SCATTERED_RANGES && 4 * order.move_count > rows;
    g_autofree uint32_t *places = scatters ? places_of(ranges, &order, rows) : NULL;
    return assembly_run(&(Assembly){ranges, count, moves, order.move_count, 0, places});
}

GPtrArray *blocks_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)block_unref);
}

Block *blocks_interleave(const GPtrArray *blocks)
{
    g_autofree RowRange *ranges = g_new(RowRange, blocks->len);
    for (size_t i = 0; i < blocks->len; i++)
        ranges[i] = block_all_rows(blocks->pdata[i]);
    return ranges_interleave(ranges, blocks->len);
}
