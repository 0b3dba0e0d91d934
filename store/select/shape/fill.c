/*
 * Goes period by period, and merges the input's rows with the series that have begun and not yet
 * ended. That gives the order of a block's rows. Its cells are then filled in by column.
 */
#include "store/select/shape/fill.h"

#include "store/select/shape/steps.h"

static const uint32_t NO_ROW = UINT32_MAX;

/* Rising numbers of series. */
typedef struct {
    uint32_t *numbers;
    size_t count;
} SeriesList;

typedef struct {
    Source source;
    Source *input;
    Census *census;
    Period period;
    Aggregates aggregates;

    Block *block; /* the input's latest; NULL at its end */
    uint32_t *series;
    size_t row;
    bool has_begun;

    Interval now;           /* the period */
    SeriesList due, coming; /* those that need a row in it, and in the next */
    size_t served;          /* of those that are due */
    Cell *previous;         /* by column and then by series; these own their text */
} Filler;

/* A row of the result. */
typedef struct {
    uint32_t row; /* of the input's block, or NO_ROW */
    uint32_t series;
} ResultRow;

bool fill_check(const Census *census, Period period, size_t columns, GError **error)
{
    const TimeFormat *format = &census->schema->time;
    double length = step_length(step_of_period(period, format), format);
    double rows = 0;
    for (size_t i = 0; i < census->tallies->len; i++) {
        Interval times = census_tally(census, i)->times;
        rows += ((double)times.to - (double)times.from) / length + 1;
    }
    if (rows <= LIMIT_FILLED_ROWS && rows * (double)(columns + 1) <= LIMIT_SHAPED_CELLS)
        return true;
    return fail(
        error, ERROR_REFUSED,
        "fill/: that would be about %.0f rows of %zu columns, and the limit is %d million "
        "rows or %d million cells: take a longer period, or narrow it with range/ or where/",
        rows, columns + 1, LIMIT_FILLED_ROWS / 1000000, LIMIT_SHAPED_CELLS / 1000000);
}

static bool await_rows(Filler *filler, GError **error)
{
    if (filler->has_begun && (!filler->block || filler->row < filler->block->rows))
        return true;
    filler->has_begun = true;
    filler->row = 0;
    g_clear_pointer(&filler->block, block_unref);
    g_clear_pointer(&filler->series, g_free);
    if (!source_next(filler->input, &filler->block, error))
        return false;
    if (filler->block)
        filler->series = census_number_rows(filler->census, filler->source.schema, filler->block);
    return true;
}

/* A series ends with a row of the input, so there is one to come. */
static void begin_period(Filler *filler)
{
    SeriesList spare = {filler->due.numbers, 0};
    filler->due = filler->coming;
    filler->coming = spare;
    filler->served = 0;
    int64_t next = filler->block->times[filler->row], unused;
    filler->now.from = filler->due.count ? MIN(filler->now.to, next) : next;
    period_around(filler->period, &filler->source.schema->time, filler->now.from, &unused,
                  &filler->now.to);
}

/* The input's block has a row left. */
static ResultRow next_result_row(Filler *filler)
{
    int64_t time = filler->block->times[filler->row];
    if (time != filler->now.from && filler->served == filler->due.count)
        begin_period(filler);
    uint32_t sent = time == filler->now.from ? filler->series[filler->row] : UINT32_MAX;
    uint32_t due =
        filler->served < filler->due.count ? filler->due.numbers[filler->served] : UINT32_MAX;
    ResultRow result = {sent <= due ? (uint32_t)filler->row++ : NO_ROW, MIN(sent, due)};
    filler->served += due <= sent;
    if (census_tally(filler->census, result.series)->times.to > filler->now.to)
        filler->coming.numbers[filler->coming.count++] = result.series;
    return result;
}

static void cell_clear(Cell *cell)
{
    if (cell->form == FORM_TEXT)
        g_free((char *)cell->text);
}

static void carry_forward(Vector *cells, const ResultRow *results, size_t rows, Cell *previous)
{
    for (size_t row = 0; row < rows; row++) {
        Cell *kept = &previous[results[row].series];
        uint8_t form = cells->forms[row];
        if (form == FORM_EMPTY) {
            vector_set(cells, row, *kept);
            continue;
        }
        cell_clear(kept);
        kept->form = form;
        kept->digits = cells->values[row];
        if (form == FORM_TEXT)
            *kept = cell_of_text(cell_dup(vector_get(cells, row)), vector_get(cells, row).length);
    }
}

/* @picks take from the input's block, or else from a block of one cell for the added rows. */
static void values_fill(Filler *filler, Block *block, size_t column, const ResultRow *results,
                        const Pick *picks, bool is_count)
{
    const Vector sources[] = {
        filler->block->columns[column],
        {.values = &(int64_t){0}, .forms = &(uint8_t){is_count ? FORM_INTEGER : FORM_EMPTY}},
    };
    vector_gather(&block->columns[column], sources, G_N_ELEMENTS(sources), picks, block->rows);
    if (filler->previous)
        carry_forward(&block->columns[column], results, block->rows,
                      filler->previous + column * filler->census->tallies->len);
}

static void cells_fill(Filler *filler, Block *block, const ResultRow *results)
{
    const Schema *schema = filler->source.schema;
    const Census *census = filler->census;
    g_autofree Pick *picks = g_new0(Pick, block->rows);
    for (size_t row = 0; row < block->rows; row++)
        picks[row] = (Pick){0, census_tally(census, results[row].series)->row};
    for (size_t key = 0; key < schema->key_count; key++)
        vector_gather(&block->columns[schema->keys[key]],
                      &census->names->columns[census->schema->keys[key]], 1, picks, block->rows);

    for (size_t row = 0; row < block->rows; row++)
        picks[row] = results[row].row == NO_ROW ? (Pick){1, 0} : (Pick){0, results[row].row};
    const Aggregates *aggregates = &filler->aggregates;
    for (size_t column = 0, values = 0; column < schema->count; column++)
        if (!schema_is_key(schema, column))
            values_fill(filler, block, column, results, picks,
                        aggregates->list[values++ % aggregates->count] == AGGREGATE_COUNT);
}

static bool filler_next(Source *source, Block **result, GError **error)
{
    Filler *filler = (Filler *)source;
    if (!await_rows(filler, error))
        return false;
    if (!filler->block)
        return true;
    size_t limit = block_row_limit(source->schema->count);
    Block *block = *result = block_new(source->schema->count, limit);
    g_autofree ResultRow *results = g_new0(ResultRow, limit);
    for (; block->rows < limit && filler->row < filler->block->rows; block->rows++) {
        results[block->rows] = next_result_row(filler);
        block->times[block->rows] = filler->now.from;
    }
    cells_fill(filler, block, results);
    return true;
}

static void filler_free(Source *source)
{
    Filler *filler = (Filler *)source;
    size_t cells = filler->input->schema->count * filler->census->tallies->len;
    for (size_t i = 0; filler->previous && i < cells; i++)
        cell_clear(&filler->previous[i]);
    g_free(filler->previous);
    source_free(filler->input);
    census_unref(filler->census);
    block_unref(filler->block);
    g_free(filler->series);
    g_free(filler->due.numbers);
    g_free(filler->coming.numbers);
    g_free(filler);
}

Source *fill_open(Source *input, const Census *census, Period period, const Aggregates *aggregates,
                  Fill fill)
{
    size_t series = census->tallies->len;
    Filler *filler = g_new(Filler, 1);
    *filler = (Filler){
        .source = {.schema = schema_ref(input->schema), .next = filler_next, .free = filler_free},
        .input = input,
        .census = census_ref(census),
        .period = period,
        .aggregates = *aggregates,
        .now = INTERVAL_NONE,
        .due.numbers = g_new(uint32_t, series + 1),
        .coming.numbers = g_new(uint32_t, series + 1),
        .previous = fill == FILL_PREVIOUS ? g_new0(Cell, input->schema->count * series + 1) : NULL,
    };
    return &filler->source;
}
