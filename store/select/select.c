/* Stacks the sources that a selection needs on a cursor. */
#include "store/select/select.h"

#include "store/select/aggregate/aggregate.h"
#include "store/select/cursor.h"
#include "store/select/pack.h"
#include "store/select/series_test.h"

Selection selection_all(void)
{
    return (Selection){.times = INTERVAL_ALL, .conditions = conditions_new()};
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
            (!selection->columns && (with_text || from->columns[i].type != TYPE_TEXT)))
            view_add(view, (int)i);

    for (size_t i = 0; selection->columns && i < selection->columns->len; i++) {
        int column = schema_find(from, selection->columns->pdata[i]);
        if (column >= 0 && (with_text || from->columns[column].type != TYPE_TEXT))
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

Source *select_open(const Snapshot *snapshot, const Selection *selection)
{
    const Schema *schema = snapshot->version->schema;
    g_autoptr(Schema) needed = selection_needed(selection, schema);
    g_autoptr(Snapshot) chosen = snapshot_where(snapshot, selection->conditions);
    Source *source = cursor_open(chosen, selection->times, needed);
    if (selection->conditions->len) {
        g_autoptr(Schema) shown = selection_shown(selection, schema);
        source = pack_open(filter_open(source, selection->conditions, shown));
    }
    if (selection_aggregates(selection))
        source = pack_open(aggregate_open(source, selection->period, selection->aggregate,
                                          store_scratch_directory(snapshot->store)));
    return source;
}
