/*
 * Plans a step for each pair of versions that may differ within the selection, from their records
 * alone. Then reads one step's difference after the other, and labels its rows.
 */
#include "store/select/history.h"

#include "store/select/diff.h"
#include "store/select/own_names.h"
#include "store/select/series_test.h"
#include "store/select/shaped.h"
#include "store/select/split.h"
#include "store/table/repeat.h"

/* In the order of RowMark. A state that was replaced is no row of HISTORY_STATES. */
static const char *const CHANGE_NAMES[][4] = {
    [HISTORY_PAIRS] = {"added", "removed", "before", "after"},
    [HISTORY_STATES] = {"added", "removed", "", "changed"},
};

typedef struct {
    int64_t before, after; /* versions; @before may be 0 */
    Interval times;
} VersionStep;

typedef struct {
    Source source;
    Store *store;
    int64_t dataset;
    const Selection *selection;
    HistoryStyle style;
    Schema *last;       /* of the last version */
    Schema *plain;      /* the source's schema, under the dataset's own names */
    GPtrArray *columns; /* as in the selection, but with the keys of every version */
    GArray *steps;
    size_t steps_begun;

    /* Of the step that is being read. */
    int64_t number; /* of the later version */
    Source *rows;
    int *sources;
} History;

static Interval convert_times(Interval times, const TimeFormat *from, const TimeFormat *to)
{
    return (Interval){times.from == INT64_MIN ? INT64_MIN : time_convert(from, to, times.from),
                      times.to == INT64_MAX ? INT64_MAX : time_convert(from, to, times.to)};
}

static Interval whole_periods(Interval times, Period period, const TimeFormat *format)
{
    int64_t unused;
    if (times.from != INT64_MIN)
        period_around(period, format, times.from, &times.from, &unused);
    if (times.to != INT64_MAX)
        period_around(period, format, times.to - 1, &unused, &times.to);
    return times;
}

/* Whether a row of the selection depends on stored rows other than itself. */
static bool compares_results(const Selection *selection)
{
    return selection_aggregates(selection) || selection_shapes(selection);
}

/* Holds every row of the selection that may differ between the two. */
static Interval changed_times(const Selection *selection, const Version *before,
                              const Version *after)
{
    if (!before || !schema_same_key(before->schema, after->schema))
        return INTERVAL_ALL;
    if (after->number == before->number)
        return INTERVAL_NONE;
    if (after->number != before->number + 1)
        return INTERVAL_ALL;
    g_auto(SeriesTest) test = series_test_of(selection->conditions, after->schema);
    if (!series_test_may_pass(&test, after->touched_series) &&
        schema_equal(before->schema, after->schema))
        return INTERVAL_NONE;
    if (!compares_results(selection))
        return after->touched;
    if (!schema_equal(before->schema, after->schema))
        return INTERVAL_ALL; /* a column may have become a number column, with no row touched */
    if (interval_is_empty(after->touched))
        return INTERVAL_NONE;
    if (selection_shapes(selection))
        return INTERVAL_ALL; /* a new row makes another no longer the last */
    return whole_periods(after->touched, selection->period, &after->schema->time);
}

static void plan_step(History *history, const Version *before, const Version *after,
                      const TimeFormat *format)
{
    const Selection *selection = history->selection;
    Interval times =
        interval_intersect(convert_times(selection->times, format, &after->schema->time),
                           changed_times(selection, before, after));
    VersionStep step = {before ? before->number : 0, after->number, times};
    if (!interval_is_empty(times))
        g_array_append_val(history->steps, step);
}

/* Adds the columns of @schema that @columns lacks, and makes its times fine enough for both. */
static void widen_columns(Schema *columns, const Selection *selection, const Schema *schema)
{
    g_autoptr(Schema) shown = selection_shown(selection, schema);
    g_autofree int *known = schema_pair(shown, columns);
    for (size_t i = 0; i < shown->count; i++) {
        if (known[i] < 0)
            schema_add_apart(columns, &shown->columns[i]);
        else
            column_join(&columns->columns[known[i]], &shown->columns[i]);
    }
    columns->time.precision = MAX(columns->time.precision, schema->time.precision);
}

static void set_columns(History *history, const Schema *stored)
{
    const Selection *selection = history->selection;
    g_autoptr(Schema) columns =
        selection_aggregates(selection)
            ? schema_aggregated(stored, selection->period, &selection->aggregates)
            : schema_ref(stored);
    Schema *schema = schema_new(columns->time_name, columns->time);
    if (history->style == HISTORY_STATES)
        schema_add(schema, &(Column){.name = "_version", .type = TYPE_INTEGER});
    schema_add(schema, &(Column){.name = "_change", .type = TYPE_TEXT});
    schema->leading = schema->count;
    for (size_t i = 0; i < columns->count; i++)
        schema_add(schema, &columns->columns[i]);
    history->plain = schema;
    history->source.schema = schema_copy(schema);
    for (size_t i = 0; i < schema->leading; i++)
        schema_reserve_name(history->source.schema, schema->columns[i].name);

    history->columns = selection->columns ? g_ptr_array_new_with_free_func(g_free) : NULL;
    for (size_t i = 0; history->columns && i < stored->count; i++)
        g_ptr_array_add(history->columns, g_strdup(stored->columns[i].name));
}

/* The selection names columns as the last version does, and so do the rows. */
static void version_take_names(Version *version, const History *history)
{
    g_autoptr(Schema) own = version->schema;
    version->schema = schema_named_as(own, history->last);
}

static bool plan(History *history, const GArray *versions, GError **error)
{
    g_autoptr(Version) last =
        version_load(history->store, history->dataset,
                     g_array_index(versions, int64_t, versions->len - 1), error);
    if (!last)
        return false;
    history->last = schema_ref(last->schema);
    g_autoptr(Schema) columns = selection_shown(history->selection, last->schema);

    g_autoptr(Version) before = NULL;
    for (size_t i = g_array_index(versions, int64_t, 0) == 0; i < versions->len; i++) {
        g_autoptr(Version) after = version_load(history->store, history->dataset,
                                                g_array_index(versions, int64_t, i), error);
        if (!after)
            return false;
        version_take_names(after, history);
        if (!before || !schema_equal(before->schema, after->schema))
            widen_columns(columns, history->selection, after->schema);
        if (i)
            plan_step(history, before, after, &last->schema->time);
        g_clear_pointer(&before, version_free);
        before = g_steal_pointer(&after);
    }
    set_columns(history, columns);
    return true;
}

static Source *diff_results(const Snapshot *before, const Snapshot *after,
                            const Selection *selection, GError **error)
{
    g_autoptr(Source) old = NULL;
    if (before) {
        Selection earlier = *selection;
        earlier.times = convert_times(selection->times, &after->version->schema->time,
                                      &before->version->schema->time);
        if (!(old = select_shaped(before, &earlier, error)))
            return NULL;
    }
    Source *new = select_shaped(after, selection, error);
    return new ? diff_open_sources(g_steal_pointer(&old), new) : NULL;
}

static Source *diff_rows(const Snapshot *before, const Snapshot *after, const Selection *selection)
{
    g_autoptr(Schema) both =
        diff_schema(before ? before->version->schema : NULL, after->version->schema);
    g_autoptr(Schema) needed = selection_needed(selection, both);
    g_autoptr(Snapshot) old = snapshot_where(before, selection->conditions);
    g_autoptr(Snapshot) new = snapshot_where(after, selection->conditions);
    Source *rows = diff_open(old, new, selection->times, needed);
    if (!selection->conditions->len)
        return rows;
    g_autoptr(Schema) shown = selection_shown(selection, both);
    return filter_open(rows, selection->conditions, shown);
}

/* A period's aggregate, or a series' last row, needs the rows that did not change too. */
static bool sides_open(const History *history, VersionStep step, DiffSides *sides, GError **error)
{
    Store *store = history->store;
    if (!step.before || !compares_results(history->selection))
        return diff_sides_open(sides, store, history->dataset, step.before, step.after, error);
    return (sides->before = snapshot_open(store, history->dataset, step.before, error)) &&
           (sides->after = snapshot_open(store, history->dataset, step.after, error));
}

static void take_rows(History *history, Source *rows)
{
    history->rows = split_open(rows, history->plain->count);
    g_free(history->sources);
    history->sources = schema_pair(history->plain, history->rows->schema);
    for (size_t i = 0; i < history->source.schema->leading; i++)
        history->sources[i] = -1;
}

static bool begin_step(History *history, GError **error)
{
    VersionStep step = g_array_index(history->steps, VersionStep, history->steps_begun++);
    g_auto(DiffSides) sides = {0};
    if (!sides_open(history, step, &sides, error))
        return false;
    history->number = step.after;
    if (sides.before)
        version_take_names(sides.before->version, history);
    version_take_names(sides.after->version, history);

    Selection selection = *history->selection;
    selection.times = step.times;
    selection.columns = history->columns;
    Source *rows = compares_results(&selection)
                       ? diff_results(sides.before, sides.after, &selection, error)
                       : diff_rows(sides.before, sides.after, &selection);
    if (rows)
        take_rows(history, rows);
    return rows;
}

static Block *without_replaced_states(const Block *block)
{
    g_autofree bool *keep = g_new(bool, block->rows);
    for (size_t row = 0; row < block->rows; row++)
        keep[row] = block_mark(block, row) != MARK_BEFORE;
    return block_filter(block, keep);
}

static void label_changes(const History *history, const Block *block, Vector *labels)
{
    int64_t values[G_N_ELEMENTS(CHANGE_NAMES[0])];
    for (size_t mark = 0; mark < G_N_ELEMENTS(values); mark++) {
        const char *name = CHANGE_NAMES[history->style][mark];
        values[mark] = vector_add_text(labels, name, strlen(name));
    }
    memset(labels->forms, FORM_TEXT, block->rows);
    for (size_t row = 0; row < block->rows; row++)
        labels->values[row] = values[block_mark(block, row)];
}

static Block *label_rows(const History *history, const Block *marked)
{
    bool with_version = history->style == HISTORY_STATES;
    g_autoptr(Block) kept = with_version ? without_replaced_states(marked) : block_ref(marked);
    Block *block = block_arrange(kept, history->sources, history->source.schema->count);

    Cell version = {.digits = history->number, .form = FORM_INTEGER};
    if (with_version && block->rows)
        vector_repeat(&block->columns[0], 0, block->rows, version);
    label_changes(history, block, &block->columns[with_version]);

    const TimeFormat *from = &history->rows->schema->time, *to = &history->source.schema->time;
    for (size_t row = 0; row < block->rows; row++)
        block->times[row] = time_convert(from, to, block->times[row]);
    return block;
}

static bool history_next(Source *source, Block **block, GError **error)
{
    History *history = (History *)source;
    while (history->rows || history->steps_begun < history->steps->len) {
        if (!history->rows && !begin_step(history, error))
            return false;
        g_autoptr(Block) marked = NULL;
        if (!source_next(history->rows, &marked, error))
            return false;
        if (marked) {
            *block = label_rows(history, marked);
            break;
        }
        g_clear_pointer(&history->rows, source_free);
    }
    return true;
}

static void history_free(Source *source)
{
    History *history = (History *)source;
    g_clear_pointer(&history->rows, source_free);
    g_array_unref(history->steps);
    g_clear_pointer(&history->columns, g_ptr_array_unref);
    schema_unref(history->plain);
    schema_unref(history->last);
    g_free(history->sources);
    g_free(history);
}

static History *history_new(Store *store, int64_t dataset, const Selection *selection,
                            HistoryStyle style)
{
    History *history = g_new(History, 1);
    *history = (History){
        .source = {.next = history_next, .free = history_free},
        .store = store,
        .dataset = dataset,
        .selection = selection,
        .style = style,
        .steps = g_array_new(false, false, sizeof(VersionStep)),
    };
    return history;
}

Source *history_open(Store *store, int64_t dataset, const GArray *versions,
                     const Selection *selection, HistoryStyle style, GError **error)
{
    History *history = history_new(store, dataset, selection, style);
    g_autoptr(Source) source = &history->source;
    return plan(history, versions, error) ? g_steal_pointer(&source) : NULL;
}

Source *history_between(const DiffSides *sides)
{
    g_auto(Selection) all = selection_all();
    History *history = history_new(sides->after->store, 0, &all, HISTORY_PAIRS);
    Source *rows = diff_open(sides->before, sides->after, INTERVAL_ALL, NULL);
    set_columns(history, rows->schema);
    take_rows(history, rows);
    history->selection = NULL; /* it has no steps that would need it */
    return &history->source;
}
