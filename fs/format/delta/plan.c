/*
 * Every tagged file of a table is right for the table's present columns. So files can stay while
 * all of those columns do, and where any new column is empty.
 */
#include "fs/format/delta/plan.h"

#include "fs/format/delta/columns.h"

typedef struct {
    const Snapshot *snapshot;
    const Schema *schema;
    GArray *parts;
    json_t **earlier; /* for each column of the schema, the table's; NULL if it is new */
    Shape *shapes;    /* of the rows that have been scanned */
} Survey;

void delta_plan_clear(DeltaPlan *plan)
{
    json_decref(plan->columns);
    g_clear_pointer(&plan->parts, g_array_unref);
    g_clear_pointer(&plan->empty, g_ptr_array_unref);
}

void delta_plan_append(DeltaPlan *plan, const Snapshot *snapshot, const DeltaTable *table)
{
    plan->columns = json_incref(table->columns);
    plan->parts = parts_plan(snapshot, NULL);
    plan->empty = columns_lacking(table->columns, snapshot->version->schema);
}

/* Adds to the shapes, and stops keeping the part's file if that lacks some of its values. */
static bool scan_part(Survey *survey, Part *part, GError **error)
{
    g_autoptr(Source) source = part_open(survey->snapshot, part);
    g_autofree Shape *shapes = shape_scan(source, error);
    if (!shapes)
        return false;
    for (size_t i = 0; i < survey->schema->count; i++) {
        shape_merge(&survey->shapes[i], &shapes[i]);
        if (shapes[i].filled && !survey->earlier[i])
            part->kept = NULL;
    }
    return true;
}

static bool scan_parts(Survey *survey, bool kept, GError **error)
{
    for (size_t i = 0; i < survey->parts->len; i++) {
        Part *part = &g_array_index(survey->parts, Part, i);
        if ((part->kept != NULL) == kept && !scan_part(survey, part, error))
            return false;
    }
    return true;
}

static bool types_hold(const Survey *survey)
{
    for (size_t i = 0; i < survey->schema->count; i++)
        if (survey->earlier[i] && !column_holds(survey->earlier[i], &survey->shapes[i]))
            return false;
    return true;
}

bool delta_plan_overwrite(DeltaPlan *plan, const Snapshot *snapshot, const DeltaTable *table,
                          GError **error)
{
    const Schema *schema = snapshot->version->schema;
    g_autofree json_t **earlier = g_new0(json_t *, schema->count + 1);
    g_autofree Shape *shapes = g_new0(Shape, schema->count + 1);
    plan->empty = g_ptr_array_new();
    for (size_t i = 0; i < schema->count; i++) {
        earlier[i] = columns_find_earlier(table, schema, (int)i);
        if (!earlier[i])
            g_ptr_array_add(plan->empty, schema->columns[i].name);
    }
    size_t found = schema->count - plan->empty->len, times = schema->time_name ? 1 : 0;
    bool all_stay = found + times == json_array_size(table->columns) &&
                    (!times || columns_find_earlier(table, schema, FIELD_OF_TIME));

    plan->parts = parts_plan(snapshot, all_stay ? table : NULL);
    Survey survey = {snapshot, schema, plan->parts, earlier, shapes};
    if (!scan_parts(&survey, false, error))
        return false;
    bool retyped = !types_hold(&survey);
    if ((retyped || plan->empty->len) && !scan_parts(&survey, true, error))
        return false;
    for (size_t i = 0; retyped && i < plan->parts->len; i++)
        g_array_index(plan->parts, Part, i).kept = NULL;

    plan->columns = columns_choose(table, schema, shapes);
    return true;
}
