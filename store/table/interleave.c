/* First finds the order as moves of whole runs of rows, and then copies column by column. */
#include "store/table/interleave.h"

#include "store/base/vectorize.h"

enum {
    LOOKS_PER_MOVE = 8,     /* beyond this, sorting is quicker than going round the ranges */
    TEXT_BYTES_PER_ROW = 16 /* a block's text is copied whole if it is no more than this */
};

/* The rows of one range that have one time. */
typedef struct {
    uint32_t range, first, rows;
} Move;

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
    int64_t time = INT64_MIN;
    for (size_t looks = 0; time != INT64_MAX; looks += order->count) {
        if (looks > LOOKS_PER_MOVE * (order->move_count + order->count))
            return;
        int64_t next = INT64_MAX;
        for (size_t i = 0; i < order->count; i++) {
            if (range_next_time(&order->ranges[i]) == time)
                order_take(order, i);
            next = MIN(next, range_next_time(&order->ranges[i]));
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

/* One column of a range, and what to add to the values of its texts. */
typedef struct {
    const int64_t *values;
    const uint8_t *forms;
    int64_t text_shift;
} Cells;

VECTORIZED static void cells_move(Vector *vector, const Cells *from, const Order *order)
{
    int64_t *restrict values = vector->values;
    uint8_t *restrict forms = vector->forms;
    for (const Move *move = order->moves, *end = move + order->move_count; move < end; move++) {
        const Cells cells = from[move->range];
        const int64_t *restrict source = cells.values + move->first;
        const uint8_t *restrict source_forms = cells.forms + move->first;
        size_t rows = move->rows;
        if (rows == 1) {
            *forms = *source_forms;
            *values = *source + (*source_forms == FORM_TEXT ? cells.text_shift : 0);
        } else {
            memcpy(forms, source_forms, rows);
            memcpy(values, source, rows * sizeof *values);
            for (size_t i = 0; cells.text_shift && i < rows; i++)
                values[i] += source_forms[i] == FORM_TEXT ? cells.text_shift : 0;
        }
        values += rows;
        forms += rows;
    }
}

static void column_move(Block *block, size_t column, const Order *order, Cells *cells)
{
    Vector *vector = &block->columns[column];
    for (size_t i = 0; i < order->count; i++) {
        const Vector *from = &order->ranges[i].block->columns[column];
        cells[i] = (Cells){from->values, from->forms, 0};
        if (from->text_bytes)
            cells[i].text_shift =
                vector_add_text(vector, from->text, from->text_bytes) & ~(int64_t)UINT32_MAX;
    }
    cells_move(vector, cells, order);
}

static void keys_move(Block *block, const Order *order)
{
    for (const Move *move = order->moves; move < order->moves + order->move_count; move++) {
        const Block *from = order->ranges[move->range].block;
        if (move->rows == 1 && !from->ordinals && !from->lines && !from->marks)
            block->times[block->rows++] = from->times[move->first];
        else
            block_append_keys(block, from, move->first, move->rows);
    }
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
    size_t rows = 0;
    for (size_t i = 0; i < count; i++)
        rows += ranges[i].end - ranges[i].first;
    Block *joined = block_new(ranges->block->count, rows);
    for (const RowRange *range = ranges; range < ranges + count; range++)
        block_append(joined, range->block, range->first, range->end - range->first);
    return joined;
}

Block *ranges_interleave(const RowRange *ranges, size_t count)
{
    if (ranges_follow(ranges, count))
        return ranges_join(ranges, count);

    g_autofree RowRange *left = g_new(RowRange, count);
    g_autoptr(GPtrArray) slices = blocks_new();
    Order order = {.ranges = left};
    size_t total = 0;
    for (const RowRange *range = ranges; range < ranges + count; range++) {
        size_t rows = range->end - range->first;
        if (!rows)
            continue;
        total += rows;
        left[order.count] = *range;
        if (block_text_bytes(range->block) > TEXT_BYTES_PER_ROW * rows) {
            g_ptr_array_add(slices, block_slice(range->block, range->first, rows));
            left[order.count] = (RowRange){slices->pdata[slices->len - 1], 0, rows};
        }
        order.count++;
    }

    g_autofree Move *moves = order.moves = g_new(Move, total + 1);
    order_by_rounds(&order);
    order_rest_by_sorting(&order);

    Block *block = block_new(ranges->block->count, total);
    g_autofree Cells *cells = g_new(Cells, count);
    for (size_t column = 0; column < block->count; column++)
        column_move(block, column, &order, cells);
    keys_move(block, &order);
    return block;
}

GPtrArray *blocks_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)block_unref);
}

Block *blocks_interleave(const GPtrArray *blocks)
{
    g_autofree RowRange *ranges = g_new(RowRange, blocks->len);
    for (size_t i = 0; i < blocks->len; i++)
        ranges[i] = (RowRange){blocks->pdata[i], 0, ((const Block *)blocks->pdata[i])->rows};
    return ranges_interleave(ranges, blocks->len);
}
