/*
 * Rows are missing where two lie more than a step and a half apart. That leaves room for clocks
 * that waver or change, and for months of any length.
 *
 * A series' step is known only at its end. Until then, the shortest of its first distances stands
 * in for it, and what that makes a gap is a candidate. The rows are read again only if the true
 * step makes a gap of a distance that was not kept as one.
 */
#include "store/select/gaps.h"

#include <math.h>

#include "store/select/shape/census.h"
#include "store/select/shape/steps.h"
#include "store/select/shaped.h"
#include "store/table/repeat.h"

enum {
    FIELD_LAST_TIME,
    FIELD_NEXT_TIME,
    FIELD_MISSING_ROWS,
    FIELD_TIME_STEP,
    FIELDS
};

enum {
    DISTANCES_KEPT_AT_FIRST = 8,
    CANDIDATES_MAX = 1 << 20,
};

typedef struct {
    int64_t time;      /* of its last row so far */
    int64_t distances; /* how many it has had, but -1 before its first row */
    uint64_t allowed;  /* the longest distance that is no gap, as far as is known */
    uint64_t passed;   /* the longest that was not kept */
    TimeStep step;
    GArray *gaps; /* of Interval, from the row before to the row after; NULL if none */
} Series;

typedef struct {
    Source source;
    Census *census;
    TimeFormat format;
    TimeStep given;     /* of every series, if it is set */
    StepCounts *counts; /* while the steps are not known */
    GArray *series;     /* in the order in which they came */
    size_t count;       /* of the gaps */
    size_t at, at_gap;  /* the series, by key, and the gap that the next block starts with */
} Gaps;

static Series *gaps_series(const Gaps *gaps, size_t number)
{
    return &g_array_index(gaps->series, Series, census_tally(gaps->census, number)->row);
}

static void series_clear(void *series)
{
    g_clear_pointer(&((Series *)series)->gaps, g_array_unref);
}

static uint64_t distance_allowed(double step_ticks)
{
    return 1.5 * step_ticks < 0x1p64 ? (uint64_t)(1.5 * step_ticks) : UINT64_MAX;
}

static uint64_t gap_distance(Interval gap)
{
    return (uint64_t)gap.to - (uint64_t)gap.from;
}

static void leave_out_empty_rows(const Schema *schema, const Block *block, uint32_t *series)
{
    if (schema->count == schema->key_count)
        return;
    g_autofree uint8_t *forms = g_malloc0(block->rows);
    for (size_t i = 0; i < schema->count; i++)
        for (size_t row = schema_is_key(schema, i) ? block->rows : 0; row < block->rows; row++)
            forms[row] |= block->columns[i].forms[row];
    for (size_t row = 0; row < block->rows; row++)
        series[row] = forms[row] == FORM_EMPTY ? NO_SERIES : series[row];
}

static void add_distance(Gaps *gaps, Series *series, Interval between)
{
    uint64_t distance = gap_distance(between);
    bool is_kept = distance > series->allowed;
    if (gaps->counts && series->distances < DISTANCES_KEPT_AT_FIRST) {
        series->allowed = MIN(series->allowed, distance_allowed((double)distance));
        is_kept = true;
    }
    series->distances++;
    if (!is_kept || (gaps->counts && gaps->count >= CANDIDATES_MAX)) {
        series->passed = MAX(series->passed, distance);
        return;
    }
    series->gaps = series->gaps ?: g_array_new(false, false, sizeof(Interval));
    g_array_append_val(series->gaps, between);
    gaps->count++;
}

/* @numbers are places among the series. */
static bool add_rows(Gaps *gaps, const Block *block, const uint32_t *numbers, GError **error)
{
    for (size_t row = 0; row < block->rows; row++) {
        if (numbers[row] == NO_SERIES)
            continue;
        Series *series = &g_array_index(gaps->series, Series, numbers[row]);
        if (series->distances < 0)
            series->distances = 0;
        else if (block->times[row] != series->time)
            add_distance(gaps, series, (Interval){series->time, block->times[row]});
        series->time = block->times[row];
    }
    return gaps->count <= LIMIT_GAPS ||
           fail(error, ERROR_REFUSED,
                "there are more than %d gaps: select fewer rows, or set a longer `expect`",
                LIMIT_GAPS);
}

static bool visit_first(const Block *block, uint32_t *numbers, const Census *census, void *data,
                        GError **error)
{
    Gaps *gaps = data;
    Series fresh = {.distances = -1, .allowed = UINT64_MAX, .step = gaps->given};
    if (!gaps->counts)
        fresh.allowed = distance_allowed(step_length(gaps->given, &gaps->format));
    while (gaps->series->len < census->tallies->len)
        g_array_append_val(gaps->series, fresh);
    leave_out_empty_rows(census->schema, block, numbers);
    if (gaps->counts && step_counts_add(gaps->counts, block->times, numbers, block->rows,
                                        gaps->series->len) > LIMIT_GAPS)
        return fail(error, ERROR_REFUSED,
                    "the series have more than %d different steps, too many to find the usual "
                    "ones: select fewer rows, or set `expect`",
                    LIMIT_GAPS);
    return add_rows(gaps, block, numbers, error);
}

/* Drops what the steps show to be no gaps. False if a gap was passed over. */
static bool settle_steps(Gaps *gaps)
{
    g_autoptr(StepCounts) counts = g_steal_pointer(&gaps->counts);
    g_autofree TimeStep *steps = step_counts_finish(counts);
    bool is_complete = true;
    gaps->count = 0;
    for (size_t i = 0; i < gaps->series->len; i++) {
        Series *series = &g_array_index(gaps->series, Series, i);
        series->step = steps[i];
        series->allowed = distance_allowed(step_length(steps[i], &gaps->format));
        is_complete &= series->passed <= series->allowed;
        if (!series->gaps)
            continue;
        Interval *all = (Interval *)series->gaps->data;
        size_t kept = 0;
        for (size_t j = 0; j < series->gaps->len; j++)
            if (gap_distance(all[j]) > series->allowed)
                all[kept++] = all[j];
        g_array_set_size(series->gaps, kept);
        gaps->count += kept;
    }
    return is_complete;
}

static bool read_again(Gaps *gaps, const Snapshot *snapshot, const Selection *selection,
                       GError **error)
{
    gaps->count = 0;
    for (size_t i = 0; i < gaps->series->len; i++) {
        series_clear(gaps_series(gaps, i));
        gaps_series(gaps, i)->distances = -1;
    }
    g_autoptr(Source) rows = select_shaped(snapshot, selection, error);
    for (Block *next; rows && source_next(rows, &next, error);) {
        g_autoptr(Block) block = next;
        if (!block)
            return true;
        g_autofree uint32_t *numbers = census_number_rows(gaps->census, rows->schema, block);
        for (size_t row = 0; row < block->rows; row++)
            numbers[row] = census_tally(gaps->census, numbers[row])->row;
        leave_out_empty_rows(rows->schema, block, numbers);
        if (!add_rows(gaps, block, numbers, error))
            break;
    }
    return false;
}

static void set_time(Vector *vector, size_t row, const TimeFormat *format, int64_t time)
{
    char text[TIME_PRINT_MAX];
    vector_set(vector, row, cell_of_text(text, time_print(text, format, time) - text));
}

/* Appends the next @rows gaps of the series that is due. */
static void append_gaps(Gaps *gaps, Block *block, size_t rows)
{
    const Series *series = gaps_series(gaps, gaps->at);
    size_t keys = block->count - FIELDS;
    Vector *fields = block->columns + keys;
    for (size_t key = 0; key < keys; key++)
        vector_repeat(&block->columns[key], block->rows, rows,
                      census_name(gaps->census, gaps->at, key));
    g_autofree char *step = step_dup(series->step, &gaps->format);
    vector_repeat(&fields[FIELD_TIME_STEP], block->rows, rows, cell_of_text(step, strlen(step)));

    double length = step_length(series->step, &gaps->format);
    for (size_t end = block->rows + rows; block->rows < end; block->rows++) {
        Interval gap = g_array_index(series->gaps, Interval, gaps->at_gap++);
        double steps = ceil((double)gap_distance(gap) / length - 0.5);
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
        const GArray *own = gaps_series(gaps, gaps->at)->gaps;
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
    census_unref(gaps->census);
    g_clear_pointer(&gaps->counts, step_counts_free);
    g_array_unref(gaps->series);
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
    Source *rows = select_shaped(snapshot, selection, error);
    if (!rows)
        return NULL;
    const TimeFormat *format = &rows->schema->time;
    TimeStep step = step_of_period(expect, format);
    TimeStep period = step_of_period(selection->period, format);
    Gaps *gaps = g_new(Gaps, 1);
    *gaps = (Gaps){
        .source = {.schema = schema_of_gaps(rows->schema), .next = gaps_next, .free = gaps_free},
        .format = *format,
        .given = step_length(period, format) > step_length(step, format) ? period : step,
        .series = g_array_new(false, false, sizeof(Series)),
    };
    g_array_set_clear_func(gaps->series, series_clear);
    if (!gaps->given.ticks && !gaps->given.months)
        gaps->counts = step_counts_new(format);

    g_autoptr(Source) source = &gaps->source;
    gaps->census = census_take(rows, visit_first, gaps, error);
    if (!gaps->census ||
        (gaps->counts && !settle_steps(gaps) && !read_again(gaps, snapshot, selection, error)))
        return NULL;
    return g_steal_pointer(&source);
}
