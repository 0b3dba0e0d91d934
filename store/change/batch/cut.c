#include "store/change/batch/cut.h"

#include <math.h>

#include "store/select/aggregate/series.h"
#include "store/table/cell_print.h"

/* Rows this much over a limit are kept whole, rather than cut into two half-empty chunks. */
static const double FILL_TOLERATED = 1.25;
/* What a window holds of each series, in chunks. Less would leave SQLite's pages part empty. */
static const double SERIES_FILL = 1.0 / 4;
/* A window that is still growing is cut by series when it is written with this much. */
static const double FILL_TO_DIVIDE = 0.7;

enum {
    WINDOW_SEGMENTS = 8,
    WINDOW_MEMORY_BYTES = 6 << 20,
    ROWS_PER_SERIES_MIN = 3, /* with fewer, the keys name events and not series */
};

double chunk_fill(const Schema *schema, int64_t rows, int64_t cell_bytes)
{
    return MAX((double)rows / (double)block_row_limit(schema->count),
               (double)cell_bytes / BLOCK_BYTES);
}

double window_fill(const Schema *schema, double chunks, size_t memory_bytes)
{
    if (!schema->key_count || !schema->time_name)
        return chunks;
    return MAX(chunks / WINDOW_SEGMENTS, (double)memory_bytes / WINDOW_MEMORY_BYTES);
}

typedef struct {
    const Schema *schema;
    const CutSink *sink;
    GError **error;
} Cut;

static size_t shares_needed(double fill)
{
    return fill <= FILL_TOLERATED ? 1 : (size_t)ceil(fill);
}

static bool cut_whole(const Cut *cut, const Block *block, SeriesRange series, int64_t cell_bytes)
{
    const CutSink *sink = cut->sink;
    RowRange all = block_all_rows(block);
    sink->window(sink->data, (RowRanges){&all, 1}, 1);
    return sink->segment(sink->data, block, series, cell_bytes, cut->error);
}

static bool cut_by_key(const Cut *cut, const Block *block)
{
    int64_t cell_bytes = block_cell_bytes(block, 0, block->rows);
    size_t count =
        MIN(shares_needed(chunk_fill(cut->schema, (int64_t)block->rows, cell_bytes)), block->rows);
    if (count == 1) {
        g_auto(SeriesRange) series = series_range_of(cut->schema, block);
        return cut_whole(cut, block, series, cell_bytes);
    }
    for (size_t i = 0; i < count; i++) {
        size_t first = block->rows * i / count, end = block->rows * (i + 1) / count;
        g_autoptr(Block) slice = block_slice(block, first, end - first);
        if (!cut_by_key(cut, slice))
            return false;
    }
    return true;
}

static bool cut_rows_by_key(const Cut *cut, RowRanges rows)
{
    g_autoptr(Block) block = ranges_join(rows.ranges, rows.count);
    return cut_by_key(cut, block);
}

Grouping grouping_of(RowRanges rows, const uint32_t *series, const uint32_t *group_of_series,
                     size_t groups)
{
    size_t total = ranges_count_rows(rows.ranges, rows.count), count = 0;
    g_autofree Move *runs = g_new(Move, total);
    g_autofree uint32_t *group_of_run = g_new(uint32_t, total);
    size_t *ends = g_new0(size_t, groups + 1);
    for (size_t i = 0; i < rows.count; i++) {
        for (size_t row = rows.ranges[i].first, end = rows.ranges[i].end; row < end; count++) {
            size_t first = row;
            uint32_t group = group_of_series[*series];
            for (; row < end && group_of_series[*series] == group; row++)
                series++;
            runs[count] = (Move){i, first, row - first};
            group_of_run[count] = group;
            ends[group + 1]++;
        }
    }

    /* Each group's start, which becomes its end as its moves are put in. */
    for (size_t group = 1; group < groups; group++)
        ends[group] += ends[group - 1];
    Move *moves = g_new(Move, count);
    for (size_t i = 0; i < count; i++)
        moves[ends[group_of_run[i]]++] = runs[i];
    return (Grouping){rows, moves, ends};
}

void grouping_clear(Grouping *grouping)
{
    g_free(grouping->moves);
    g_free(grouping->ends);
}

Block *grouping_block(const Grouping *grouping, size_t group)
{
    size_t first = group ? grouping->ends[group - 1] : 0, count = grouping->ends[group] - first;
    const Move *moves = grouping->moves + first;
    if (count == 1)
        return block_slice(grouping->rows.ranges[moves->range].block, moves->first, moves->rows);
    return ranges_assemble(grouping->rows.ranges, grouping->rows.count, moves, count);
}

/* How many rows each series has. It counts no series if there were too many. */
typedef struct {
    SeriesTable *table;
    uint32_t *of_row;
    const SeriesRow *sorted;
    size_t count;
    size_t *rows; /* by number */
    size_t all_rows, most_rows;
} SeriesSizes;

static void sizes_clear(SeriesSizes *sizes)
{
    series_table_free(sizes->table);
    g_free(sizes->of_row);
    g_free(sizes->rows);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SeriesSizes, sizes_clear)

static SeriesSizes sizes_of(const Schema *schema, RowRanges rows, size_t least_rows_each)
{
    size_t total = ranges_count_rows(rows.ranges, rows.count);
    SeriesSizes sizes = {series_table_new(schema, total / least_rows_each), g_new(uint32_t, total),
                         .all_rows = total};
    uint32_t *next = sizes.of_row;
    for (const RowRange *range = rows.ranges; range < rows.ranges + rows.count; range++) {
        if (!series_table_add(sizes.table, range->block, range->first, range->end, next))
            return sizes;
        next += range->end - range->first;
    }
    sizes.sorted = series_table_sort(sizes.table, &sizes.count);
    sizes.rows = g_new0(size_t, sizes.count);
    for (size_t row = 0; row < total && sizes.count > 1; row++)
        sizes.rows[sizes.of_row[row]]++;
    sizes.rows[0] += sizes.count == 1 ? total : 0;
    for (size_t i = 0; i < sizes.count; i++)
        sizes.most_rows = MAX(sizes.most_rows, sizes.rows[i]);
    return sizes;
}

static GBytes *sizes_key_at(const Cut *cut, const SeriesSizes *sizes, size_t rank)
{
    return series_key(cut->schema, sizes->sorted[rank].block, sizes->sorted[rank].row);
}

/* Into at most @wanted segments of about equal rows. */
static bool cut_by_series(const Cut *cut, RowRanges rows, const SeriesSizes *sizes, size_t wanted)
{
    g_autofree uint32_t *group_of_series = g_new(uint32_t, sizes->count);
    g_autofree size_t *first_ranks = g_new(size_t, sizes->count + 1);
    size_t groups = 0;
    for (size_t rank = 0, before = 0, share = SIZE_MAX; rank < sizes->count; rank++) {
        uint32_t number = sizes->sorted[rank].number;
        size_t own_share = (before + sizes->rows[number] / 2) * wanted / sizes->all_rows;
        if (own_share != share)
            first_ranks[groups++] = rank;
        share = own_share;
        group_of_series[number] = groups - 1;
        before += sizes->rows[number];
    }
    first_ranks[groups] = sizes->count;

    const CutSink *sink = cut->sink;
    g_auto(Grouping) grouping = grouping_of(rows, sizes->of_row, group_of_series, groups);
    sink->window(sink->data, rows, groups);
    for (size_t group = 0; group < groups; group++) {
        g_auto(SeriesRange) range = {sizes_key_at(cut, sizes, first_ranks[group]),
                                     sizes_key_at(cut, sizes, first_ranks[group + 1] - 1)};
        g_autoptr(Block) block = grouping_block(&grouping, group);
        if (!sink->segment(sink->data, block, range, block_cell_bytes(block, 0, block->rows),
                           cut->error))
            return false;
    }
    return true;
}

/* Goes by the texts alone, since numbers reach a chunk's cells about as soon as its bytes. */
static double rows_fill(const Schema *schema, RowRanges rows)
{
    size_t bytes = 0;
    for (const RowRange *range = rows.ranges; range < rows.ranges + rows.count; range++)
        for (size_t i = 0; i < schema->count; i++)
            if (range->block->columns[i].text_bytes)
                bytes +=
                    vector_text_cells_bytes(&range->block->columns[i], range->first, range->end);
    return chunk_fill(schema, (int64_t)ranges_count_rows(rows.ranges, rows.count), (int64_t)bytes);
}

static int64_t rows_time_at(RowRanges rows, size_t index)
{
    const RowRange *range = rows.ranges;
    for (; index >= range->end - range->first; range++)
        index -= range->end - range->first;
    return range->block->times[range->first + index];
}

/* Sets @found to the ranges of the rows within @times, and returns how many they are. */
static size_t rows_within(RowRanges rows, Interval times, RowRange *found)
{
    size_t count = 0;
    for (const RowRange *range = rows.ranges; range < rows.ranges + rows.count; range++) {
        found[count] = range_within(*range, times);
        count += found[count].first < found[count].end;
    }
    return count;
}

static bool cut_windows(const Cut *cut, RowRanges rows);

/* Between two times, so that every series of a time is in one window. */
static bool cut_by_time(const Cut *cut, RowRanges rows, size_t total, size_t count)
{
    g_autofree RowRange *within = g_new(RowRange, rows.count + 1);
    int64_t from = rows_time_at(rows, 0);
    for (size_t i = 1; i <= count; i++) {
        int64_t to = i < count ? MAX(rows_time_at(rows, total * i / count), from + 1) : INT64_MAX;
        size_t ranges = rows_within(rows, (Interval){from, to}, within);
        if (ranges && !cut_windows(cut, (RowRanges){within, ranges}))
            return false;
        from = to;
    }
    return true;
}

static bool cut_windows(const Cut *cut, RowRanges rows)
{
    const Schema *schema = cut->schema;
    size_t total = ranges_count_rows(rows.ranges, rows.count);
    if (!schema->key_count || rows_time_at(rows, 0) == rows_time_at(rows, total - 1))
        return cut_rows_by_key(cut, rows);
    g_auto(SeriesSizes) sizes = sizes_of(schema, rows, ROWS_PER_SERIES_MIN);
    if (!sizes.count)
        return cut_rows_by_key(cut, rows);

    double fill = rows_fill(schema, rows), largest = fill * (double)sizes.most_rows / (double)total;
    size_t windows = shares_needed(
        MAX(MAX(fill / (double)sizes.count / SERIES_FILL, largest), fill / WINDOW_SEGMENTS));
    if (windows > 1)
        return cut_by_time(cut, rows, total, windows);
    return cut_by_series(cut, rows, &sizes, fill < FILL_TO_DIVIDE ? 1 : WINDOW_SEGMENTS);
}

bool rows_cut(const Schema *schema, RowRanges rows, Cutting cutting, const CutSink *sink,
              GError **error)
{
    const Cut cut = {schema, sink, error};
    if (cutting != CUT_BY_SERIES)
        return (cutting == CUT_WINDOWS ? cut_windows : cut_rows_by_key)(&cut, rows);
    g_auto(SeriesSizes) sizes = sizes_of(schema, rows, 1);
    return cut_by_series(&cut, rows, &sizes, shares_needed(rows_fill(schema, rows)));
}
