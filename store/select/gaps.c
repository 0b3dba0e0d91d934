/*
 * Rows are missing where two lie more than a step and a half apart. That leaves room for clocks
 * that waver or change, and for months of any length.
 */
#include "store/select/gaps.h"

#include <math.h>

#include "store/select/shape/census.h"
#include "store/select/shape/steps.h"
#include "store/select/shaped.h"
#include "store/table/source_map.h"

enum {
    FIELD_LAST_TIME,
    FIELD_NEXT_TIME,
    FIELD_MISSING_ROWS,
    FIELD_TIME_STEP,
    FIELDS
};

typedef struct {
    int64_t time;     /* of its last row so far */
    uint64_t allowed; /* the longest distance that is no gap */
    bool has_rows;
    GArray *gaps; /* of Interval, from the row before to the row after; NULL if none */
} Series;

typedef struct {
    Source source;
    Census *census;
    TimeFormat format;
    Step *steps;
    Series *series;
    size_t count;      /* of the gaps */
    size_t at, at_gap; /* the series and the gap that the next block starts with */
} Gaps;

typedef struct {
    const Census *census;
    const Schema *schema;
} Numbering;

typedef struct {
    Block *block;
    uint32_t *series;
} Numbered;

static void *number_rows(const Block *block, const void *data, G_GNUC_UNUSED GError **error)
{
    const Numbering *numbering = data;
    const Schema *schema = numbering->schema;
    Numbered numbered = {block_ref(block), census_number_rows(numbering->census, schema, block)};
    if (schema->count > schema->key_count) {
        g_autofree uint8_t *forms = g_malloc0(block->rows);
        for (size_t i = 0; i < schema->count; i++)
            for (size_t row = schema_is_key(schema, i) ? block->rows : 0; row < block->rows; row++)
                forms[row] |= block->columns[i].forms[row];
        for (size_t row = 0; row < block->rows; row++)
            numbered.series[row] = forms[row] == FORM_EMPTY ? NO_SERIES : numbered.series[row];
    }
    return g_memdup2(&numbered, sizeof numbered);
}

static void numbered_free(void *data)
{
    Numbered *numbered = data;
    block_unref(numbered->block);
    g_free(numbered->series);
    g_free(numbered);
}

/* Lends @take each block as a Numbered. */
static bool read_rows(const Gaps *gaps, const Snapshot *snapshot, const Selection *selection,
                      TakeFunc take, void *data, GError **error)
{
    g_autoptr(Source) rows = select_shaped(snapshot, selection, error);
    if (!rows)
        return false;
    Numbering numbering = {gaps->census, rows->schema};
    g_autoptr(SourceMap) blocks = source_map(rows, number_rows, &numbering, numbered_free);
    return source_map_drain(blocks, take, data, error);
}

static bool take_steps(void *result, void *counts, G_GNUC_UNUSED GError **error)
{
    const Numbered *numbered = result;
    step_counts_add(counts, numbered->block->times, numbered->series, numbered->block->rows);
    return true;
}

static bool take_gaps(void *result, void *data, GError **error)
{
    const Numbered *numbered = result;
    Gaps *gaps = data;
    const int64_t *times = numbered->block->times;
    for (size_t row = 0, rows = numbered->block->rows; row < rows; row++) {
        if (numbered->series[row] == NO_SERIES)
            continue;
        Series *series = &gaps->series[numbered->series[row]];
        if ((uint64_t)times[row] - (uint64_t)series->time > series->allowed && series->has_rows) {
            series->gaps = series->gaps ?: g_array_new(false, false, sizeof(Interval));
            g_array_append_vals(series->gaps, &(Interval){series->time, times[row]}, 1);
            gaps->count++;
        }
        series->time = times[row];
        series->has_rows = true;
    }
    return gaps->count <= LIMIT_GAPS ||
           fail(error, ERROR_REFUSED,
                "there are more than %d gaps: select fewer rows, or set a longer `expect`",
                LIMIT_GAPS);
}

static size_t series_count(const Gaps *gaps)
{
    return gaps->census->tallies->len;
}

static bool find_gaps(Gaps *gaps, const Snapshot *snapshot, const Selection *selection, Step given,
                      GError **error)
{
    g_autoptr(StepCounts) counts = NULL;
    if (!given.ticks && !given.months) {
        counts = step_counts_new(&gaps->format, series_count(gaps));
        if (!read_rows(gaps, snapshot, selection, take_steps, counts, error))
            return false;
    }
    gaps->steps = counts ? step_counts_finish(counts) : g_new(Step, series_count(gaps));
    bool may_have_gaps = false;
    for (size_t i = 0; i < series_count(gaps); i++) {
        gaps->steps[i] = counts ? gaps->steps[i] : given;
        double allowed = 1.5 * step_length(gaps->steps[i], &gaps->format);
        gaps->series[i].allowed = allowed < 0x1p64 ? (uint64_t)allowed : UINT64_MAX;
        may_have_gaps |= !counts || step_counts_longest(counts, i) > gaps->series[i].allowed;
    }
    return !may_have_gaps || read_rows(gaps, snapshot, selection, take_gaps, gaps, error);
}

static void set_time(Vector *vector, size_t row, const TimeFormat *format, int64_t time)
{
    char text[TIME_PRINT_MAX];
    vector_set(vector, row, cell_of_text(text, time_print(text, format, time) - text));
}

static void vector_fill(Vector *vector, size_t first, size_t rows, Cell cell)
{
    vector_set(vector, first, cell);
    memset(vector->forms + first, vector->forms[first], rows);
    for (size_t row = first + 1; row < first + rows; row++)
        vector->values[row] = vector->values[first];
}

/* Appends the next @rows gaps of the series that is due. */
static void append_gaps(Gaps *gaps, Block *block, size_t rows)
{
    size_t keys = block->count - FIELDS;
    Vector *fields = block->columns + keys;
    for (size_t key = 0; key < keys; key++)
        vector_fill(&block->columns[key], block->rows, rows,
                    census_name(gaps->census, gaps->at, key));
    g_autofree char *step = step_dup(gaps->steps[gaps->at], &gaps->format);
    vector_fill(&fields[FIELD_TIME_STEP], block->rows, rows, cell_of_text(step, strlen(step)));

    double length = step_length(gaps->steps[gaps->at], &gaps->format);
    for (size_t end = block->rows + rows; block->rows < end; block->rows++) {
        Interval gap = g_array_index(gaps->series[gaps->at].gaps, Interval, gaps->at_gap++);
        double steps = ceil((double)((uint64_t)gap.to - (uint64_t)gap.from) / length - 0.5);
        block->times[block->rows] = 0;
        set_time(&fields[FIELD_LAST_TIME], block->rows, &gaps->format, gap.from);
        set_time(&fields[FIELD_NEXT_TIME], block->rows, &gaps->format, gap.to);
        vector_set(&fields[FIELD_MISSING_ROWS], block->rows,
                   (Cell){.digits = (int64_t)CLAMP(steps - 1, 1, 1e17), .form = FORM_INTEGER});
    }
}

static bool gaps_next(Source *source, Block **result, G_GNUC_UNUSED GError **error)
{
    Gaps *gaps = (Gaps *)source;
    size_t most = MIN(block_row_limit(source->schema->count), gaps->count);
    if (!most)
        return true;
    Block *block = *result = block_new(source->schema->count, most);
    while (block->rows < most && block_text_bytes(block) < BLOCK_BYTES) {
        const GArray *own = gaps->series[gaps->at].gaps;
        if (own && gaps->at_gap < own->len) {
            append_gaps(gaps, block, MIN(own->len - gaps->at_gap, most - block->rows));
        } else {
            gaps->at++;
            gaps->at_gap = 0;
        }
    }
    gaps->count -= block->rows;
    return true;
}

static void gaps_free(Source *source)
{
    Gaps *gaps = (Gaps *)source;
    for (size_t i = 0; i < series_count(gaps); i++)
        g_clear_pointer(&gaps->series[i].gaps, g_array_unref);
    census_unref(gaps->census);
    g_free(gaps->series);
    g_free(gaps->steps);
    g_free(gaps);
}

static Schema *schema_of_gaps(const Schema *rows)
{
    Schema *schema = schema_new(NULL, (TimeFormat){0});
    for (size_t key = 0; key < rows->key_count; key++)
        schema_add(schema, &rows->columns[rows->keys[key]]);
    TimePrecision precision = rows->time.precision;
    TimestampFormat time = {precision, precision, false, NULL};
    if (rows->time.zoned && precision != PRECISION_DATE)
        time = (TimestampFormat){precision, precision, true, rows->time.zone};
    const Column fields[FIELDS] = {
        [FIELD_LAST_TIME] = {.name = "last_time", .type = TYPE_TIMESTAMP, .time = time},
        [FIELD_NEXT_TIME] = {.name = "next_time", .type = TYPE_TIMESTAMP, .time = time},
        [FIELD_MISSING_ROWS] = {.name = "missing_rows", .type = TYPE_INTEGER},
        [FIELD_TIME_STEP] = {.name = "time_step", .type = TYPE_TEXT},
    };
    for (size_t i = 0; i < FIELDS; i++)
        schema_add_apart(schema, &fields[i]);
    return schema;
}

Source *gaps_open(const Snapshot *snapshot, const Selection *selection, Period expect,
                  GError **error)
{
    g_autoptr(GPtrArray) no_columns = g_ptr_array_new();
    Selection keys = *selection;
    keys.columns = no_columns;
    Source *rows = select_shaped(snapshot, &keys, error);
    Census *census = rows ? census_take(rows, NULL, NULL, error) : NULL;
    if (!census)
        return NULL;
    Gaps *gaps = g_new(Gaps, 1);
    *gaps = (Gaps){
        .source = {.schema = schema_of_gaps(census->schema), .next = gaps_next, .free = gaps_free},
        .census = census,
        .format = census->schema->time,
        .series = g_new0(Series, census->tallies->len),
    };
    g_autoptr(Source) source = &gaps->source;
    Step step = step_of_period(expect, &gaps->format);
    Step period = step_of_period(selection->period, &gaps->format);
    if (step_length(period, &gaps->format) > step_length(step, &gaps->format))
        step = period;
    return find_gaps(gaps, snapshot, selection, step, error) ? g_steal_pointer(&source) : NULL;
}
