#include "store/change/intake/plan.h"

#include "store/base/problems.h"

static void batch_schema_find_keys(const Plan *plan, Schema *batch_schema, Problems *problems)
{
    GStrv names = plan->settings->keys;
    size_t count = plan->known ? plan->known->key_count : names ? g_strv_length(names) : 0;
    if (count > LIMIT_KEY_COLUMNS) {
        problems_add(problems, 0, NULL, "keys may name at most %d columns", LIMIT_KEY_COLUMNS);
        return;
    }
    batch_schema->key_count = 0;
    for (size_t key = 0; key < count; key++) {
        const char *name =
            plan->known ? plan->known->columns[plan->known->keys[key]].name : names[key];
        int column = schema_find(batch_schema, name);
        if (column < 0)
            problems_add(problems, 0, name, "is named in keys, but is not a column of this input");
        else if (schema_is_key(batch_schema, column))
            problems_add(problems, 0, name, "is named twice in keys");
        else
            batch_schema->keys[batch_schema->key_count++] = column;
    }
    if (!batch_schema->time_name && !count)
        problems_add(problems, 0, NULL,
                     "with time = none, keys must name the columns that tell the rows apart");
}

static void batch_schema_give_ids(const Plan *plan, Schema *batch_schema, Problems *problems)
{
    const Schema *known = plan->known;
    g_autofree int *stored = known ? schema_map(batch_schema, known) : NULL;
    size_t total = known && !plan->everything ? known->count : 0;
    batch_schema->last_id = known ? known->last_id : 0;
    for (size_t i = 0; i < batch_schema->count; i++) {
        Column *column = &batch_schema->columns[i];
        if (known && stored[i] >= 0) {
            const Column *same = &known->columns[stored[i]];
            *column = (Column){column->name, column->type, same->id,
                               same->late,   same->padded, same->unit};
            continue;
        }
        *column = (Column){column->name,  column->type, ++batch_schema->last_id,
                           known != NULL, false,        NULL};
        if (known && plan->mode == MODE_UPDATE)
            problems_add(problems, 0, column->name,
                         "is unknown to the dataset: to add columns, use updates/merge/ "
                         "(--mode merge)");
        else if (known && !plan->everything && g_strcmp0(column->name, known->time_name) == 0)
            problems_add(problems, 0, column->name, "has the name of the dataset's time column");
        if (++total == LIMIT_COLUMNS + 1)
            problems_add(problems, 0, NULL, "a dataset may have at most %d columns", LIMIT_COLUMNS);
    }
}

static void batch_schema_require_columns(const Schema *known, const Schema *batch_schema,
                                         Problems *problems)
{
    g_autofree int *sent = schema_map(known, batch_schema);
    for (size_t i = 0; i < known->count; i++)
        if (sent[i] < 0 && !known->columns[i].late && !schema_is_key(known, i))
            problems_add(problems, 0, known->columns[i].name,
                         "is missing, and an update replaces whole rows: to send only some "
                         "columns, use updates/merge/ (--mode merge)");
}

Schema *plan_batch_schema(const Plan *plan, const Schema *input, GError **error)
{
    g_auto(Problems) problems = {0};
    g_autoptr(Schema) batch_schema = schema_copy(input);
    batch_schema_find_keys(plan, batch_schema, &problems);
    if (plan->mode == MODE_DELETE) {
        g_autofree bool *none = g_new0(bool, batch_schema->count + 1);
        g_autoptr(Schema) all = batch_schema;
        batch_schema = schema_select(all, none);
    }
    batch_schema_give_ids(plan, batch_schema, &problems);
    if (plan->known && plan->mode == MODE_UPDATE)
        batch_schema_require_columns(plan->known, batch_schema, &problems);
    if (!problems_check(&problems, ERROR_REFUSED, plan->input_name, error))
        return NULL;
    return g_steal_pointer(&batch_schema);
}

Schema *plan_schema(const Plan *plan, const Schema *batch_schema, const Schema *input)
{
    const Schema *known = plan->known;
    if (plan->mode == MODE_DELETE)
        return schema_copy(known);

    bool own_columns = !known || plan->everything;
    Schema *schema = schema_copy(own_columns ? batch_schema : known);
    g_autofree int *places = schema_map(batch_schema, schema);
    g_autofree int *stored = known ? schema_map(batch_schema, known) : NULL;
    g_autofree int *read = schema_map(batch_schema, input);
    for (size_t i = 0; i < batch_schema->count; i++) {
        size_t place =
            places[i] >= 0 ? (size_t)places[i] : schema_add(schema, &batch_schema->columns[i]);
        Column *column = &schema->columns[place];
        if (own_columns || places[i] < 0 || column->type == TYPE_UNDECIDED)
            column->type =
                schema_is_key(batch_schema, i) ? TYPE_TEXT : input->columns[read[i]].type;
        /* Empty cells decide nothing, even in a file that replaces everything. */
        if (column->type == TYPE_UNDECIDED && stored && stored[i] >= 0)
            column->type = known->columns[stored[i]].type;
        column->unit = column->type == TYPE_TEXT ? NULL : input->columns[read[i]].unit ?: column->unit;
    }
    schema->last_id = batch_schema->last_id;
    schema->time = known ? known->time : input->time;
    schema->time.precision = MAX(schema->time.precision, input->time.precision);
    schema->time.offsets = input->time.offsets;
    return schema;
}

bool column_names_differ(const Schema *a, const Schema *b)
{
    if (a->count != b->count || g_strcmp0(a->time_name, b->time_name) != 0)
        return true;
    for (size_t i = 0; i < a->count; i++)
        if (!g_str_equal(a->columns[i].name, b->columns[i].name))
            return true;
    return false;
}

bool columns_differ(const Schema *a, const Schema *b)
{
    if (column_names_differ(a, b))
        return true;
    for (size_t i = 0; i < a->count; i++)
        if ((a->columns[i].type == TYPE_TEXT) != (b->columns[i].type == TYPE_TEXT))
            return true;
    return false;
}
