/* Lines the rows up so that each period and series is one run, then folds column by column. */
#include "store/read/reduce.h"

#include "store/read/range.h"
#include "store/read/series.h"

enum {
    STRIDE = 32 /* rows to skip at a time, on the way to the end of a period */
};

typedef struct {
    size_t count;
    int64_t *times;
    uint32_t *starts;    /* run i has the positions from starts[i] to before starts[i + 1] */
    uint32_t *order;     /* the row at each position; NULL if that is the position itself */
    uint32_t *positions; /* of each row, with `order` */
} Runs;

static void runs_clear(Runs *runs)
{
    g_free(runs->times);
    g_free(runs->starts);
    g_free(runs->order);
    g_free(runs->positions);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Runs, runs_clear)

static Runs runs_new(size_t capacity)
{
    return (Runs){.times = g_new(int64_t, capacity), .starts = g_new0(uint32_t, capacity + 1)};
}

static void runs_add(Runs *runs, int64_t time, size_t first, size_t end)
{
    runs->times[runs->count] = time;
    runs->starts[runs->count++] = (uint32_t)first;
    runs->starts[runs->count] = (uint32_t)end;
}

static Runs runs_of_periods(const Reduction *reduction, const Block *block, size_t first,
                            size_t end)
{
    Runs runs = runs_new(end - first);
    for (size_t row = first; row < end; first = row) {
        int64_t start, stop;
        period_around(reduction->period, &reduction->schema->time, block->times[row++], &start,
                      &stop);
        while (row + STRIDE <= end && block->times[row + STRIDE - 1] < stop)
            row += STRIDE;
        while (row < end && block->times[row] < stop)
            row++;
        runs_add(&runs, start, first, row);
    }
    return runs;
}

/* The rows from @first to before @end, by series and then by row. */
static uint32_t *sort_by_series(const SeriesIndex *series, size_t first, size_t end)
{
    g_autofree uint32_t *next = g_new0(uint32_t, series->count + 1);
    for (size_t row = first; row < end; row++)
        next[series->of_row[row] + 1]++;
    for (size_t i = 1; i < series->count; i++)
        next[i] += next[i - 1];

    uint32_t *sorted = g_new0(uint32_t, end - first);
    for (size_t row = first; row < end; row++)
        sorted[next[series->of_row[row]]++] = (uint32_t)row;
    return sorted;
}

/* Within each period, the rows by series and then by row. Indexed by position. */
static uint32_t *order_within_periods(const Runs *periods, const SeriesIndex *series)
{
    size_t first = periods->starts[0], end = periods->starts[periods->count];
    g_autofree uint32_t *period_of = g_new0(uint32_t, end);
    for (uint32_t period = 0; period < periods->count; period++)
        for (size_t row = periods->starts[period]; row < periods->starts[period + 1]; row++)
            period_of[row] = period;

    g_autofree uint32_t *sorted = sort_by_series(series, first, end);
    g_autofree uint32_t *next = g_memdup2(periods->starts, periods->count * sizeof(uint32_t));
    uint32_t *order = g_new0(uint32_t, end);
    for (size_t i = 0; i < end - first; i++)
        order[next[period_of[sorted[i]]]++] = sorted[i];
    return order;
}

static Runs runs_of_series(const Runs *periods, const SeriesIndex *series)
{
    Runs runs = runs_new(periods->starts[periods->count] - periods->starts[0]);
    runs.order = order_within_periods(periods, series);
    runs.positions = g_new(uint32_t, periods->starts[periods->count]);
    for (uint32_t at = periods->starts[0]; at < periods->starts[periods->count]; at++)
        runs.positions[runs.order[at]] = at;

    for (size_t period = 0; period < periods->count; period++) {
        size_t first = periods->starts[period], end = periods->starts[period + 1];
        for (size_t at = first + 1; at <= end; at++) {
            if (at == end || series->of_row[runs.order[at]] != series->of_row[runs.order[first]]) {
                runs_add(&runs, periods->times[period], first, at);
                first = at;
            }
        }
    }
    return runs;
}

static Runs runs_find(const Reduction *reduction, const Block *block, size_t first, size_t end)
{
    Runs periods = runs_of_periods(reduction, block, first, end);
    if (!reduction->schema->key_count)
        return periods;

    g_auto(SeriesIndex) series = series_index(block, reduction->schema, first, end);
    Runs runs = runs_of_series(&periods, &series);
    runs_clear(&periods);
    return runs;
}

/* Room for one column's cells by position. */
typedef struct {
    int64_t *values;
    uint8_t *forms;
} Lineup;

static void lineup_clear(Lineup *lineup)
{
    g_free(lineup->values);
    g_free(lineup->forms);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lineup, lineup_clear)

static Vector line_up(Lineup *lineup, const Runs *runs, Vector from)
{
    if (!runs->order)
        return from;
    size_t end = runs->starts[runs->count];
    if (!lineup->values)
        *lineup = (Lineup){g_new(int64_t, end), g_new(uint8_t, end)};

    Vector cells = {.values = lineup->values, .forms = lineup->forms, .text = from.text};
    /* Reads in order, as the block is cold in the cache and the lineup is not. */
    const uint32_t *positions = runs->positions;
    for (size_t row = runs->starts[0]; row < end; row++) {
        uint32_t at = positions[row];
        cells.values[at] = from.values[row];
        cells.forms[at] = from.forms[row];
    }
    return cells;
}

static Cell cell_of_count(int64_t count)
{
    return (Cell){.digits = count, .form = FORM_INTEGER};
}

/* @count is how many values the cells stand for. */
static Cell fold_run(Aggregate aggregate, const CellRange *range, int64_t count,
                     char buffer[WIDE_PRINT_MAX])
{
    if (aggregate == AGGREGATE_COUNT)
        return cell_of_count(count);
    if (!range->filled)
        return cell_of_text(NULL, 0);

    switch (aggregate) {
    case AGGREGATE_MEAN:
        return wide_to_cell(wide_mean(range_sum(range), count), buffer);
    case AGGREGATE_SUM:
        return wide_to_cell(range_sum(range), buffer);
    case AGGREGATE_MIN:
        return range_min(range);
    case AGGREGATE_MAX:
        return range_max(range);
    case AGGREGATE_FIRST:
        return vector_get(&range->cells, range_first_row(range));
    default:
        return vector_get(&range->cells, range_last_row(range));
    }
}

/* One column's way through a stage. Only parts have counts. */
typedef struct {
    Aggregate aggregate;
    Vector cells, counts;
    Vector *result, *result_counts;
} Fold;

static void fold_column(const Fold *fold, const Runs *runs)
{
    for (size_t run = 0; run < runs->count; run++) {
        size_t first = runs->starts[run], end = runs->starts[run + 1];
        CellRange range = range_of(&fold->cells, first, end - first);
        int64_t count = fold->counts.values ? 0 : (int64_t)range.filled;
        for (size_t at = first; fold->counts.values && at < end; at++)
            count += fold->counts.values[at];

        char buffer[WIDE_PRINT_MAX];
        Cell cell = fold_run(fold->aggregate, &range, count, buffer);
        if (fold->result_counts) {
            vector_set(fold->result_counts, run, cell_of_count(count));
            if (count && cell.form == FORM_EMPTY)
                cell = cell_of_text(WIDE_UNDEFINED, strlen(WIDE_UNDEFINED));
        }
        vector_set(fold->result, run, cell);
    }
}

static void copy_keys(const Fold *fold, const Runs *runs, const Vector *keys)
{
    for (size_t run = 0; run < runs->count; run++)
        vector_set(fold->result, run, vector_get(keys, runs->order[runs->starts[run]]));
    if (fold->result_counts)
        vector_clear(fold->result_counts, runs->count);
}

Block *reduce_rows(const Reduction *reduction, Stage stage, const Block *block, size_t first,
                   size_t end)
{
    size_t columns = reduction->schema->count;
    bool from_parts = stage & PARTS_TO_RESULT, to_parts = stage & ROWS_TO_PARTS;
    bool defers_mean = to_parts && reduction->aggregate == AGGREGATE_MEAN;
    g_auto(Runs) runs = runs_find(reduction, block, first, end);
    Block *result = block_new(to_parts ? 2 * columns : columns, runs.count);
    memcpy(result->times, runs.times, runs.count * sizeof(int64_t));
    result->rows = runs.count;

    g_auto(Lineup) cells = {0};
    g_auto(Lineup) counts = {0};
    for (size_t i = 0; i < columns; i++) {
        Fold fold = {
            .aggregate = defers_mean ? AGGREGATE_SUM : reduction->aggregate,
            .result = &result->columns[i],
            .result_counts = to_parts ? &result->columns[columns + i] : NULL,
        };
        if (runs.order && schema_is_key(reduction->schema, i)) {
            copy_keys(&fold, &runs, &block->columns[i]);
            continue;
        }
        fold.cells = line_up(&cells, &runs, block->columns[i]);
        if (from_parts)
            fold.counts = line_up(&counts, &runs, block->columns[columns + i]);
        fold_column(&fold, &runs);
    }
    return result;
}
