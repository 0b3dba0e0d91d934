#include "store/change/batch/cut.h"

#include <math.h>

#include "store/base/vectorize.h"
#include "store/select/aggregate/series.h"
#include "store/table/cell_print.h"

/* Rows this much over a limit are kept whole, rather than cut into two half-empty pieces. */
static const double FILL_TOLERATED = 1.25;
/* What a window holds of each series, in chunks. */
static const double SERIES_FILL = 1.0 / 8;
/* A window that is still growing is cut by series when it is written with this much. */
static const double FILL_TO_DIVIDE = 0.7;

enum {
    WINDOW_SEGMENTS = 8,
    WINDOW_MEMORY_BYTES = 6 << 20,
    ROWS_PER_SERIES_MIN = 3, /* with fewer, the keys name events and not series */
    LONG_RUN_ROWS = 8,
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

static size_t pieces_needed(double fill)
{
    return fill <= FILL_TOLERATED ? 1 : (size_t)ceil(fill);
}

static bool cut_whole(const Cut *cut, const Block *block, SeriesRange series, int64_t cell_bytes)
{
    const CutSink *sink = cut->sink;
    return sink->window(sink->data, block, 1, cut->error) &&
           sink->segment(sink->data, block, series, cell_bytes, cut->error);
}

static bool cut_by_key(const Cut *cut, const Block *block)
{
    int64_t cell_bytes = block_cell_bytes(block, 0, block->rows);
    size_t count =
        MIN(pieces_needed(chunk_fill(cut->schema, (int64_t)block->rows, cell_bytes)), block->rows);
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

static void groups_append_runs(GPtrArray *blocks, const Block *block, const uint32_t *group_of_row,
                               const size_t *rows)
{
    for (size_t group = 0; group < blocks->len; group++)
        blocks->pdata[group] = rows[group] ? block_new(block->count, rows[group]) : NULL;
    for (size_t first = 0, end = 1; first < block->rows; first = end++) {
        while (end < block->rows && group_of_row[end] == group_of_row[first])
            end++;
        block_append(blocks->pdata[group_of_row[first]], block, first, end - first);
    }
}

static void groups_gather(GPtrArray *blocks, const Block *block, const uint32_t *group_of_row,
                          const size_t *rows)
{
    g_autofree size_t *next = g_new0(size_t, blocks->len);
    for (size_t group = 1; group < blocks->len; group++)
        next[group] = next[group - 1] + rows[group - 1];
    g_autofree Pick *picks = g_new(Pick, block->rows);
    for (size_t row = 0; row < block->rows; row++)
        picks[next[group_of_row[row]]++] = (Pick){0, row};
    for (size_t group = 0; group < blocks->len; group++)
        if (rows[group])
            blocks->pdata[group] =
                block_gather(&block, 1, picks + next[group] - rows[group], rows[group]);
}

GPtrArray *block_group(const Block *block, const uint32_t *series_of_row,
                       const uint32_t *group_of_series, size_t groups)
{
    g_autofree uint32_t *group_of_row = g_new(uint32_t, block->rows + 1);
    g_autofree size_t *rows = g_new0(size_t, groups);
    size_t runs = 0;
    for (size_t row = 0; row < block->rows; row++) {
        group_of_row[row] = group_of_series[series_of_row[row]];
        rows[group_of_row[row]]++;
        runs += !row || group_of_row[row] != group_of_row[row - 1];
    }

    GPtrArray *blocks = g_ptr_array_new_with_free_func((GDestroyNotify)block_unref);
    g_ptr_array_set_size(blocks, (int)groups);
    if (runs == 1)
        blocks->pdata[group_of_row[0]] = block_ref(block);
    else if (runs * LONG_RUN_ROWS <= block->rows)
        groups_append_runs(blocks, block, group_of_row, rows);
    else
        groups_gather(blocks, block, group_of_row, rows);
    return blocks;
}

/* A block's series, and how many rows each has. */
typedef struct {
    SeriesIndex index;
    size_t *rows, most_rows;
} Series;

static void series_clear(Series *series)
{
    series_index_clear(&series->index);
    g_free(series->rows);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Series, series_clear)

static Series series_of(const Schema *schema, const Block *block, size_t most)
{
    Series series = {.index = series_index_few(block, schema, 0, block->rows, most)};
    series.rows = g_new0(size_t, series.index.count + 1);
    for (size_t row = 0; series.index.count && row < block->rows; row++)
        series.rows[series.index.of_row[row]]++;
    for (size_t i = 0; i < series.index.count; i++)
        series.most_rows = MAX(series.most_rows, series.rows[i]);
    return series;
}

/* Into at most @wanted segments of about equal rows. */
static bool cut_by_series(const Cut *cut, const Block *block, const Series *series, size_t wanted)
{
    const SeriesIndex *index = &series->index;
    g_autofree uint32_t *group_of_series = g_new(uint32_t, index->count);
    size_t groups = 0;
    for (size_t i = 0, before = 0, share = SIZE_MAX; i < index->count;
         before += series->rows[i++]) {
        size_t own_share = (before + series->rows[i] / 2) * wanted / block->rows;
        groups += own_share != share;
        share = own_share;
        group_of_series[i] = groups - 1;
    }

    const CutSink *sink = cut->sink;
    g_autoptr(GPtrArray) blocks = block_group(block, index->of_row, group_of_series, groups);
    if (!sink->window(sink->data, block, groups, cut->error))
        return false;
    for (size_t group = 0, first = 0, last = 0; group < groups; group++, first = ++last) {
        while (last + 1 < index->count && group_of_series[last + 1] == group)
            last++;
        g_auto(SeriesRange) range = {series_key(cut->schema, block, index->first_row[first]),
                                     series_key(cut->schema, block, index->first_row[last])};
        g_autoptr(Block) rows = g_steal_pointer(&blocks->pdata[group]);
        if (!sink->segment(sink->data, rows, range, block_cell_bytes(rows, 0, rows->rows),
                           cut->error))
            return false;
    }
    return true;
}

VECTORIZED static int64_t vector_text_cells_bytes(const Vector *vector, size_t rows)
{
    int64_t bytes = 0;
    for (size_t row = 0; row < rows; row++)
        bytes += vector->forms[row] == FORM_TEXT ? vector->values[row] & UINT32_MAX : 0;
    return bytes;
}

/* Goes by the texts alone, since numbers reach a chunk's cells about as soon as its bytes. */
static double block_fill(const Schema *schema, const Block *block)
{
    int64_t bytes = 0;
    for (size_t i = 0; i < block->count; i++)
        if (block->columns[i].text_bytes)
            bytes += vector_text_cells_bytes(&block->columns[i], block->rows);
    return chunk_fill(schema, (int64_t)block->rows, bytes);
}

static bool cut_windows(const Cut *cut, const Block *block);

/* Between two times, so that every series of a time is in one window. */
static bool cut_by_time(const Cut *cut, const Block *block, size_t count)
{
    for (size_t i = 1, first = 0; first < block->rows; i++) {
        size_t row = MAX(block->rows * i / count, first);
        size_t end = row < block->rows ? block_find_time(block, block->times[row]) : block->rows;
        if (end <= first)
            end = block_find_time(block, block->times[first] + 1);
        g_autoptr(Block) slice = block_slice(block, first, end - first);
        if (!cut_windows(cut, slice))
            return false;
        first = end;
    }
    return true;
}

static bool cut_windows(const Cut *cut, const Block *block)
{
    const Schema *schema = cut->schema;
    if (!schema->key_count || block->times[0] == block->times[block->rows - 1])
        return cut_by_key(cut, block);
    double fill = block_fill(schema, block);
    if (fill <= SERIES_FILL * FILL_TOLERATED)
        return cut_by_key(cut, block);
    g_auto(Series) series = series_of(schema, block, block->rows / ROWS_PER_SERIES_MIN);
    size_t count = series.index.count;
    if (!count)
        return cut_by_key(cut, block);

    double largest = fill * (double)series.most_rows / (double)block->rows;
    size_t windows = pieces_needed(
        MAX(MAX(fill / (double)count / SERIES_FILL, largest), fill / WINDOW_SEGMENTS));
    if (windows > 1)
        return cut_by_time(cut, block, windows);
    return cut_by_series(cut, block, &series, fill < FILL_TO_DIVIDE ? 1 : WINDOW_SEGMENTS);
}

bool block_cut(const Schema *schema, const Block *block, Cutting cutting, const CutSink *sink,
               GError **error)
{
    const Cut cut = {schema, sink, error};
    if (!block->rows)
        return true;
    if (cutting != CUT_BY_SERIES)
        return (cutting == CUT_WINDOWS ? cut_windows : cut_by_key)(&cut, block);
    g_auto(Series) series = series_of(schema, block, block->rows);
    return cut_by_series(&cut, block, &series, pieces_needed(block_fill(schema, block)));
}
