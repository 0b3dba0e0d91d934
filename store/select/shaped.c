/* Each stage goes by a census of what the stages before it give, taken without the values. */
#include "store/select/shaped.h"

#include "store/select/aggregate/summary.h"
#include "store/select/ends.h"
#include "store/select/pack.h"
#include "store/select/shape/trim.h"
#include "store/select/shape/wide.h"

typedef struct {
    Snapshot *snapshot;
    Interval times;
    Census *to_fill, *to_trim; /* each is NULL without its stage, or until it has been taken */
} Stages;

static void stages_clear(Stages *stages)
{
    snapshot_unref(stages->snapshot);
    census_unref(stages->to_fill);
    census_unref(stages->to_trim);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stages, stages_clear)

static Source *stages_open(const Stages *stages, Selection selection)
{
    selection.times = stages->times;
    Source *rows = select_open(stages->snapshot, &selection);
    if (stages->to_fill)
        rows = fill_open(rows, stages->to_fill, selection.period, &selection.aggregates,
                         selection.fill);
    if (stages->to_trim)
        rows = pack_open(trim_open(rows, stages->to_trim, selection.kept,
                                   selection_has(&selection, SELECTOR_TAIL)));
    return rows;
}

/* @result is the schema of the rows, with their values. */
static bool stages_prepare(Stages *stages, const Snapshot *snapshot, const Selection *keys,
                           const Schema *result, GError **error)
{
    /* The value that is carried into a series' last periods may be of any age. */
    bool needs_all =
        !keys->kept || (selection_has(keys, SELECTOR_TAIL) && keys->fill == FILL_PREVIOUS);
    stages->times = keys->times;
    stages->snapshot = needs_all ? snapshot_ref(snapshot)
                                 : snapshot_of_ends(snapshot, keys, &stages->times, error);
    if (!stages->snapshot)
        return false;
    if (selection_has(keys, SELECTOR_FILL)) {
        Selection unaggregated = *keys;
        unaggregated.period = (Period){0};
        stages->to_fill = census_take(stages_open(stages, unaggregated), NULL, NULL, error);
        if (!stages->to_fill || !fill_check(stages->to_fill, keys->period, result->count, error))
            return false;
    }
    return !keys->kept ||
           (stages->to_trim = census_take(stages_open(stages, *keys), NULL, NULL, error));
}

Source *select_shaped(const Snapshot *snapshot, const Selection *selection, GError **error)
{
    if (!selection_shapes(selection))
        return select_open(snapshot, selection);
    g_autoptr(Schema) shown = selection_shown(selection, snapshot->version->schema);
    g_autoptr(Schema) result =
        selection_aggregates(selection)
            ? schema_aggregated(shown, selection->period, &selection->aggregates)
            : schema_ref(shown);

    g_autoptr(GPtrArray) no_columns = g_ptr_array_new();
    Selection keys = *selection;
    keys.columns = no_columns;
    keys.aggregates = (Aggregates){1, {AGGREGATE_COUNT}};
    g_auto(Stages) stages = {0};
    if (!stages_prepare(&stages, snapshot, &keys, result, error))
        return NULL;
    if (!selection_has(selection, SELECTOR_WIDE) || !result->key_count)
        return stages_open(&stages, *selection);
    g_autoptr(Census) series = census_take(stages_open(&stages, keys), wide_check, result, error);
    return series ? wide_open(stages_open(&stages, *selection), series, error) : NULL;
}

Source *select_shaped_summary(const Snapshot *snapshot, const Selection *selection, GError **error)
{
    if (!selection_shapes(selection))
        return select_summary(snapshot, selection, error);
    Source *rows = select_shaped(snapshot, selection, error);
    if (!rows)
        return NULL;
    Source *summary = summary_new(rows->schema);
    summary_add_rows(summary, rows);
    return summary;
}
