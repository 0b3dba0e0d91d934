/*
 * Every tagged file of a table is right for the table's present columns. So files can stay while
 * all of those columns do, and where any new column is empty.
 */
#include "store/output/delta/plan.h"

#include "store/output/delta/columns.h"

typedef struct {
    const Snapshot *snapshot;
    const Schema *schema;
    GArray *planned_files;
    json_t **earlier;       /* for each column of the schema, the table's; NULL if it is new */
    ValueProfile *profiles; /* of the rows that have been scanned */
} Survey;

void delta_plan_clear(DeltaPlan *plan)
{
    json_decref(plan->columns);
    g_clear_pointer(&plan->planned_files, g_array_unref);
    g_clear_pointer(&plan->empty, g_ptr_array_unref);
}

void delta_plan_append(DeltaPlan *plan, const Snapshot *snapshot, const DeltaTable *table)
{
    plan->columns = json_incref(table->columns);
    plan->planned_files = data_files_plan(snapshot, NULL);
    plan->empty = columns_lacking(table->columns, snapshot->version->schema);
}

/* Adds to the profiles, and stops keeping the file if it lacks some of its values. */
static bool scan_planned(Survey *survey, PlannedFile *planned, GError **error)
{
    g_autoptr(Source) source = planned_open(survey->snapshot, planned);
    g_autofree ValueProfile *profiles = profile_scan(source, error);
    if (!profiles)
        return false;
    for (size_t i = 0; i < survey->schema->count; i++) {
        profile_merge(&survey->profiles[i], &profiles[i]);
        if (profiles[i].filled && !survey->earlier[i])
            planned->kept = NULL;
    }
    return true;
}

static bool scan_planned_files(Survey *survey, bool kept, GError **error)
{
    for (size_t i = 0; i < survey->planned_files->len; i++) {
        PlannedFile *planned = &g_array_index(survey->planned_files, PlannedFile, i);
        if ((planned->kept != NULL) == kept && !scan_planned(survey, planned, error))
            return false;
    }
    return true;
}

static bool types_hold(const Survey *survey)
{
    for (size_t i = 0; i < survey->schema->count; i++)
        if (survey->earlier[i] && !column_holds(survey->earlier[i], &survey->profiles[i]))
            return false;
    return true;
}

bool delta_plan_overwrite(DeltaPlan *plan, const Snapshot *snapshot, const DeltaTable *table,
                          GError **error)
{
    const Schema *schema = snapshot->version->schema;
    g_autofree json_t **earlier = g_new0(json_t *, schema->count + 1);
    g_autofree ValueProfile *profiles = g_new0(ValueProfile, schema->count + 1);
    plan->empty = g_ptr_array_new();
    for (size_t i = 0; i < schema->count; i++) {
        earlier[i] = columns_find_earlier(table, schema, (int)i);
        if (!earlier[i])
            g_ptr_array_add(plan->empty, schema->columns[i].name);
    }
    size_t found = schema->count - plan->empty->len, times = schema->time_name ? 1 : 0;
    bool all_stay = found + times == json_array_size(table->columns) &&
                    (!times || columns_find_earlier(table, schema, FIELD_OF_TIME));

    plan->planned_files = data_files_plan(snapshot, all_stay ? table : NULL);
    Survey survey = {snapshot, schema, plan->planned_files, earlier, profiles};
    if (!scan_planned_files(&survey, false, error))
        return false;
    bool retyped = !types_hold(&survey);
    if ((retyped || plan->empty->len) && !scan_planned_files(&survey, true, error))
        return false;
    for (size_t i = 0; retyped && i < plan->planned_files->len; i++)
        g_array_index(plan->planned_files, PlannedFile, i).kept = NULL;

    plan->columns = columns_choose(table, schema, profiles);
    return true;
}
