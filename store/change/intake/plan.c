#include "store/change/intake/plan.h"

#include "store/table/column_settings.h"
#include "store/table/type_lists.h"
#include "store/table/unit.h"
#include "store/value/number.h"

GArray *plan_constants(const Plan *plan)
{
    return scope_constants(plan->scope, plan->known, plan->settings, plan->input_name);
}

static void settings_set_list(Settings *settings, const char *key, GStrvBuilder *builder)
{
    g_auto(GStrv) names = g_strv_builder_end(builder);
    g_autofree char *value = settings_join((const char *const *)names);
    settings_set(settings, key, value, NULL);
}

/* As stored or listed, or else text, unless it is a key and a time. */
static Column constant_column(const Plan *plan, const Condition *constant)
{
    Column column = {.name = constant->column,
                     .type = type_listed(plan->settings, constant->column)};
    int stored = plan->known ? schema_find(plan->known, constant->column) : -1;
    if (stored >= 0 && plan->known->columns[stored].type != TYPE_UNDECIDED) {
        column_take_type(&column, &plan->known->columns[stored]);
        return column;
    }
    bool is_key = !plan->keys_are_set || settings_lists(plan->settings->keys, column.name) ||
                  (plan->scope && condition_on(plan->scope->conditions, column.name));
    Stamp stamp;
    if (timestamp_parse(cell_of_text(constant->value, strlen(constant->value)), &stamp) &&
        (column.type ? column.type == TYPE_TIMESTAMP : is_key)) {
        TimePrecision precision = timestamp_precision(&stamp);
        column.type = TYPE_TIMESTAMP;
        column.time = (TimestampFormat){precision, precision, stamp.has_offset, NULL};
    }
    column.type = column.type ?: TYPE_TEXT;
    return column;
}

Settings *plan_reading_settings(const Plan *plan)
{
    bool timeless = settings_is_timeless(plan->settings);
    g_autoptr(GArray) constants = !plan->known || timeless ? plan_constants(plan) : NULL;
    if (!constants || !constants->len)
        return NULL;
    Settings *settings = settings_copy(plan->settings);
    for (size_t i = 0; i < constants->len; i++) {
        Column column = constant_column(plan, &g_array_index(constants, Condition, i));
        type_list_add(settings, column.type, column.name);
    }

    g_autoptr(GStrvBuilder) keys = g_strv_builder_new();
    for (GStrv name = settings->keys; name && *name; name++)
        if (!timeless || !condition_on(constants, *name))
            g_strv_builder_add(keys, *name);
    if (timeless)
        settings_set_list(settings, "keys", keys);
    return settings;
}

static bool plan_takes_whole_rows(const Plan *plan)
{
    return plan->known && (plan->mode == MODE_UPDATE || plan->mode == MODE_NEW);
}

/* A value from a file's name may be a stored column's, or tell the series of a new dataset. */
static void constant_check_fit(const Plan *plan, const Condition *constant, Problems *problems)
{
    const Schema *known = plan->known;
    int stored = known ? schema_find(known, constant->column) : -1;
    if (known && stored < 0 && !plan->settings->keys) {
        g_autofree char *advice = scope_advise_key(known, constant->column);
        problems_add(problems, 0, NULL, "filename: %s", advice);
    }
}

/* @input, after the constant columns that it lacks. */
static Schema *batch_schema_new(const Plan *plan, const GArray *constants, const Schema *input,
                                bool is_learnt, Problems *problems)
{
    Schema *schema = schema_new(input->time_name, input->time);
    for (size_t i = 0; i < constants->len; i++) {
        const Condition *constant = &g_array_index(constants, Condition, i);
        constant_check_fit(plan, constant, problems);
        if (input->time_name && names_match(constant->column, input->time_name))
            problems_add(problems, 0, constant->column, "is the time, and cannot name a series");
        else if (schema_find(input, constant->column) < 0) {
            Column column = constant_column(plan, constant);
            schema_add(schema, &column);
        }
    }
    for (size_t i = 0; i < input->count; i++)
        schema_add(schema, &input->columns[i]);

    const NamePattern *pattern = plan->settings->filename;
    g_auto(GStrv) values = pattern ? name_pattern_match(pattern, plan->input_name) : NULL;
    for (size_t i = 0; pattern && pattern->columns[i]; i++) {
        const Condition *constant = condition_on(constants, pattern->columns[i]);
        if (is_learnt && values && !constant_is(constant, schema, values[i]))
            problems_add(problems, 0, constant->column,
                         "the file's name says \"%s\", by the setting `filename`, but this "
                         "delivery is for another series",
                         values[i]);
        int stored = plan->known ? schema_find(plan->known, pattern->columns[i]) : -1;
        bool needed = stored < 0 || schema_is_key(plan->known, stored);
        if (needed && schema_find(schema, pattern->columns[i]) < 0)
            problems_add(problems, 0, pattern->columns[i],
                         "is not in the file, whose name does not fit filename = %s",
                         settings_get(plan->settings, "filename"));
    }
    return schema;
}

/* The columns of `where` lead a new dataset's keys; so do those of `filename`, unless some are set.
 */
static void batch_schema_imply_keys(const Plan *plan, Schema *batch_schema, Problems *problems)
{
    g_autoptr(GArray) implied = scope_constants(plan->scope, NULL, plan->settings, "");
    g_autoptr(GArray) constants = plan_constants(plan);
    const NamePattern *pattern = plan->keys_are_set ? NULL : plan->settings->filename;
    for (size_t i = 0; pattern && pattern->columns[i]; i++)
        conditions_add(implied, pattern->columns[i], "");
    for (size_t i = implied->len; i-- > 0;) {
        int column = schema_find(batch_schema, g_array_index(implied, Condition, i).column);
        if (column < 0 || schema_is_key(batch_schema, column))
            continue;
        if (batch_schema->key_count == LIMIT_KEY_COLUMNS) {
            problems_add(problems, 0, NULL, "there may be at most %d key columns",
                         LIMIT_KEY_COLUMNS);
            return;
        }
        memmove(batch_schema->keys + 1, batch_schema->keys,
                batch_schema->key_count++ * sizeof(size_t));
        batch_schema->keys[0] = column;
        /* It was not read as a key, so only a constant's cells are canonical. */
        if (!condition_on(constants, batch_schema->columns[column].name))
            column_take_type(&batch_schema->columns[column], &(Column){.type = TYPE_TEXT});
    }
}

/* The keys, and the other columns that the change writes. */
static Schema *batch_schema_narrow(const Plan *plan, const Schema *all, Problems *problems)
{
    g_autofree bool *wanted =
        plan->mode == MODE_DELETE ? g_new0(bool, all->count + 1) : scope_columns(plan->scope, all);
    Schema *schema = schema_select(all, wanted);
    if (wanted && plan->mode != MODE_DELETE && schema->count == schema->key_count)
        problems_add(problems, 0, NULL, "it has none of the columns that are to be written");
    return schema;
}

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
    if (!plan->known)
        batch_schema_imply_keys(plan, batch_schema, problems);
    if (!batch_schema->time_name && !count && !batch_schema->key_count)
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
            column->id = same->id;
            column->identity = same->identity;
            column->late = same->late;
            column->padded = same->padded;
            column->unit = same->unit;
            continue;
        }
        column->id = ++batch_schema->last_id;
        column->late = known != NULL;
        column->unit = NULL;
        if (known)
            column_make_distinct(column, known);
        if (plan_takes_whole_rows(plan))
            problems_add(problems, 0, column->name,
                         "is unknown to the dataset: to add columns, use updates/merge/ "
                         "(--mode merge)");
        else if (known && !plan->everything && g_strcmp0(column->name, known->time_name) == 0)
            problems_add(problems, 0, column->name, "has the name of the dataset's time column");
        if (++total == LIMIT_COLUMNS + 1)
            problems_add(problems, 0, NULL, "a dataset may have at most %d columns", LIMIT_COLUMNS);
    }
}

static void batch_schema_require_columns(const Plan *plan, const Schema *batch_schema,
                                         Problems *problems)
{
    const Schema *known = plan->known;
    g_autofree int *sent = schema_map(known, batch_schema);
    g_autofree bool *scoped = scope_columns(plan->scope, known);
    for (size_t i = 0; i < known->count; i++) {
        const char *name = known->columns[i].name;
        if (sent[i] >= 0 || schema_is_key(known, i))
            continue;
        if (scoped && scoped[i])
            problems_add(problems, 0, name, "is to be written, but is missing");
        else if (!scoped && !known->columns[i].late)
            problems_add(
                problems, 0, name,
                "is missing, and %s: to send only some columns, use updates/merge/ (--mode merge)",
                plan->mode == MODE_NEW ? "new rows must be whole"
                                       : "an update replaces whole rows");
    }
}

Schema *plan_batch_schema(const Plan *plan, const Schema *input, bool is_learnt, GError **error)
{
    g_auto(Problems) problems = {0};
    g_autoptr(GArray) constants = plan_constants(plan);
    g_autoptr(Schema) all = batch_schema_new(plan, constants, input, is_learnt, &problems);
    batch_schema_find_keys(plan, all, &problems);
    if (is_learnt)
        constants_check(constants, all, &problems);
    g_autoptr(Schema) batch_schema = batch_schema_narrow(plan, all, &problems);
    batch_schema_give_ids(plan, batch_schema, &problems);
    if (plan_takes_whole_rows(plan))
        batch_schema_require_columns(plan, batch_schema, &problems);
    if (!problems_check(&problems, ERROR_REFUSED, plan->input_name, error))
        return NULL;
    return g_steal_pointer(&batch_schema);
}

/* A column keeps its unit, unless all of its values are replaced. */
static const char *plan_unit(const Plan *plan, const Column *column, const Column *sent)
{
    if (!type_is_numeric(column->type))
        return NULL;
    if (!column_unit(sent))
        return column->unit ?: sent->unit;
    if (unit_is_none(column_setting(plan->settings, column->name, COLUMN_UNIT)))
        return column->unit;
    if (!column_unit(column) || (plan->everything && !units_match(column->unit, sent->unit)))
        return sent->unit;
    return column->unit;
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
        const Column *sent = read[i] < 0 ? &batch_schema->columns[i] : &input->columns[read[i]];
        if (own_columns || places[i] < 0 || column->type == TYPE_UNDECIDED)
            column_take_type(column,
                             schema_is_key(batch_schema, i) ? &batch_schema->columns[i] : sent);
        /* Empty cells decide nothing, even in a file that replaces everything. */
        if (column->type == TYPE_UNDECIDED && stored && stored[i] >= 0)
            column_take_type(column, &known->columns[stored[i]]);
        if (column->type == TYPE_TIMESTAMP)
            column->time.precision = MAX(column->time.precision, sent->time.precision);
        column->unit = plan_unit(plan, column, sent);
    }
    schema->last_id = batch_schema->last_id;
    schema->time = known ? known->time : input->time;
    schema->time.precision = MAX(schema->time.precision, input->time.precision);
    if (schema->time.offsets)
        schema->time.zone = input->time.zone;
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
    if (column_names_differ(a, b) || units_differ(a, b))
        return true;
    for (size_t i = 0; i < a->count; i++)
        if (!g_str_equal(type_name(a->columns[i].type), type_name(b->columns[i].type)))
            return true;
    return false;
}
