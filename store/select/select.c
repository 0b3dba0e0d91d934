/* Stacks the sources that a selection needs on a cursor. */
#include "store/select/select.h"

#include "store/select/aggregate/aggregate.h"
#include "store/select/aggregate/summary.h"
#include "store/select/cursor.h"
#include "store/select/pack.h"
#include "store/select/series_test.h"

Selection selection_all(void)
{
    return (Selection){
        .times = INTERVAL_ALL, .conditions = conditions_new(), .aggregates = {1, {AGGREGATE_MEAN}}};
}

void selection_clear(Selection *selection)
{
    g_clear_pointer(&selection->columns, g_ptr_array_unref);
    g_clear_pointer(&selection->conditions, g_array_unref);
    g_clear_pointer(&selection->since, g_free);
}

/* A schema in the making, out of the columns of another. */
typedef struct {
    const Schema *from;
    Schema *schema;
    int *places; /* of each column of @from: its index + 1, or 0 */
} View;

static void view_add(View *view, int column)
{
    if (column >= 0 && !view->places[column])
        view->places[column] = (int)schema_add(view->schema, &view->from->columns[column]) + 1;
}

static void view_add_shown(View *view, const Selection *selection)
{
    const Schema *from = view->from;
    bool with_text = !selection_aggregates(selection);
    for (size_t i = 0; i < from->count; i++)
        if (schema_is_key(from, i) ||
            (!selection->columns && (with_text || type_is_numeric(from->columns[i].type))))
            view_add(view, (int)i);

    for (size_t i = 0; selection->columns && i < selection->columns->len; i++) {
        int column = schema_find(from, selection->columns->pdata[i]);
        if (column >= 0 && (with_text || type_is_numeric(from->columns[column].type)))
            view_add(view, column);
    }
}

static Schema *view_of(const Selection *selection, const Schema *schema, bool with_conditions)
{
    g_autofree int *places = g_new0(int, schema->count + 1);
    View view = {schema, schema_new(schema->time_name, schema->time), places};
    view_add_shown(&view, selection);
    for (size_t i = 0; with_conditions && i < selection->conditions->len; i++) {
        const Condition *condition = &g_array_index(selection->conditions, Condition, i);
        if (condition->column)
            view_add(&view, schema_find(schema, condition->column));
    }

    view.schema->key_count = schema->key_count;
    for (size_t i = 0; i < schema->key_count; i++)
        view.schema->keys[i] = (size_t)places[schema->keys[i]] - 1;
    return view.schema;
}

Schema *selection_shown(const Selection *selection, const Schema *schema)
{
    return view_of(selection, schema, false);
}

Schema *selection_needed(const Selection *selection, const Schema *schema)
{
    return view_of(selection, schema, true);
}

/* What a selection does to each segment, on that segment's core. */
typedef struct {
    Filter *filter; /* may be NULL */
    Schema *needed, *shown;
    /* If set, to partials, so that series are merged by time only once they are few rows. */
    const Reduction *reduction;
} Selecting;

/* Sets @columns to NULL unless the segment is one chunk, and that carries them. */
static bool segment_read_statistics(Store *store, const Segment *segment, const Schema *view,
                                    Statistics **columns, GError **error)
{
    *columns = NULL;
    return segment->layer_count > 1 || segment->layers[0].times.from == INT64_MIN ||
           layer_read_statistics(store, segment->layers, segment_key(segment), view, columns,
                                 error);
}

static bool selecting_screen(const void *data, Store *store, const Segment *segment, bool *skips,
                             GError **error)
{
    const Selecting *selecting = data;
    Statistics *columns;
    bool read = segment_read_statistics(store, segment, selecting->needed, &columns, error);
    *skips = columns && filter_rules_out(selecting->filter, columns);
    chunk_statistics_free(columns, selecting->needed);
    return read;
}

static Block *selecting_apply(const void *data, const Block *block)
{
    const Selecting *selecting = data;
    g_autoptr(Block) kept =
        selecting->filter ? filter_block(selecting->filter, block) : block_ref(block);
    if (!kept)
        return block_new(0, 0);
    return selecting->reduction
               ? reduce_rows(selecting->reduction, ROWS_TO_PARTIALS, kept, 0, kept->rows)
               : g_steal_pointer(&kept);
}

static void selecting_free(void *data)
{
    Selecting *selecting = data;
    g_clear_pointer(&selecting->filter, filter_free);
    schema_unref(selecting->needed);
    schema_unref(selecting->shown);
    g_free(selecting);
}

static bool has_shared_window(const GPtrArray *segments)
{
    for (size_t i = 0; i < segments->len; i++)
        if (segments_window_end(segments, i) > i + 1)
            return true;
    return false;
}

Source *select_open(const Snapshot *snapshot, const Selection *selection)
{
    const Schema *schema = snapshot->version->schema;
    g_autoptr(Schema) needed = selection_needed(selection, schema);
    g_autoptr(Snapshot) chosen = snapshot_where(snapshot, selection->conditions);
    bool filters = selection->conditions->len;
    Schema *shown = filters ? selection_shown(selection, schema) : schema_ref(needed);
    Reduction *reduction = selection_aggregates(selection)
                               ? reduction_new(shown, selection->period, &selection->aggregates)
                               : NULL;
    bool has_partials = reduction && !reduction->needs_whole_periods;
    Selecting *selecting = g_new(Selecting, 1);
    *selecting = (Selecting){
        .filter = filters ? filter_new(selection->conditions, needed, shown) : NULL,
        .needed = schema_ref(needed),
        .shown = shown,
        .reduction = has_partials && has_shared_window(chosen->segments) ? reduction : NULL,
    };

    bool is_void = filters && filter_is_void(selecting->filter);
    bool screens = filters && filter_tests_numbers(selecting->filter);
    SegmentStep step = {screens ? selecting_screen : NULL, selecting_apply, selecting_free,
                        .data = selecting};
    Source *source = cursor_open_through(chosen, is_void ? INTERVAL_NONE : selection->times, needed,
                                         step, shown);
    if (filters && !selecting->reduction)
        source = pack_open(source);
    if (reduction)
        source = pack_open(aggregate_open(source, selecting->reduction, reduction,
                                          store_scratch_directory(snapshot->store)));
    return source;
}

/* Whether they say all that columns.csv asks of @view. */
static bool statistics_suffice(const Statistics *columns, const Schema *view)
{
    for (size_t i = 0; columns && i < view->count; i++)
        if (type_is_numeric(view->columns[i].type) && columns[i].count && !columns[i].min.spelling)
            return false;
    return columns;
}

Source *select_summary(const Snapshot *snapshot, const Selection *selection, GError **error)
{
    if (selection->conditions->len || selection_aggregates(selection)) {
        Source *rows = select_open(snapshot, selection), *of_rows = summary_new(rows->schema);
        summary_add_rows(of_rows, rows);
        return of_rows;
    }

    g_autoptr(Schema) view = selection_shown(selection, snapshot->version->schema);
    g_autoptr(GPtrArray) within = segments_within(snapshot->segments, selection->times);
    g_autoptr(GPtrArray) unknown = segments_new();
    g_autoptr(Source) summary = summary_new(view);
    for (size_t i = 0; i < within->len; i++) {
        const Segment *segment = within->pdata[i];
        bool is_whole = segment->times.from >= selection->times.from &&
                        segment->times.to <= selection->times.to;
        Statistics *columns = NULL;
        if (!cancel_check(error) ||
            (is_whole && !segment_read_statistics(snapshot->store, segment, view, &columns, error)))
            return NULL;
        if (statistics_suffice(columns, view))
            summary_add(summary, segment->rows, segment->times, columns);
        else
            g_ptr_array_add(unknown, segment_ref(segment));
        chunk_statistics_free(columns, view);
    }
    g_autoptr(Snapshot) rest = snapshot_with(snapshot, g_steal_pointer(&unknown));
    summary_add_rows(summary, cursor_open(rest, selection->times, view));
    return g_steal_pointer(&summary);
}
