/* Finds the order as moves of whole runs of rows, which assemble.c then carries out. */
#include "store/table/interleave.h"

enum {
    LOOKS_PER_MOVE = 8, /* beyond this, sorting is quicker than going round the ranges */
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
    g_autofree int64_t *next_times = g_new0(int64_t, order->count);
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

    return ranges_rearrange(ranges, count, moves, order.move_count);
}

Block *blocks_interleave(const GPtrArray *blocks)
{
    g_autofree RowRange *ranges = g_new(RowRange, blocks->len);
    for (size_t i = 0; i < blocks->len; i++)
        ranges[i] = block_all_rows(blocks->pdata[i]);
    return ranges_interleave(ranges, blocks->len);
}
