#include "store/change/intake/scope.h"

#include "store/table/name_pattern.h"

static const Condition *condition_at(const GArray *conditions, size_t index)
{
    return &g_array_index(conditions, Condition, index);
}

const Condition *condition_on(const GArray *conditions, const char *column)
{
    for (size_t i = 0; i < conditions->len; i++)
        if (names_match(condition_at(conditions, i)->column, column))
            return condition_at(conditions, i);
    return NULL;
}

static bool cell_normalizes_to(Cell cell, const char *normal)
{
    if (cell_equal(cell, cell_of_text(normal, strlen(normal))))
        return true;
    g_autofree char *text = cell_dup(cell);
    g_autofree char *other = g_utf8_normalize(text, -1, G_NORMALIZE_NFC);
    return g_strcmp0(other, normal) == 0;
}

char *scope_advise_key(const Schema *known, const char *column)
{
    const char *names[LIMIT_KEY_COLUMNS + 2] = {column};
    for (size_t key = 0; key < known->key_count; key++)
        names[key + 1] = known->columns[known->keys[key]].name;
    g_autofree char *keys = settings_join(names);
    if (schema_find(known, column) >= 0)
        return g_strdup_printf("\"%s\" is not a key column. If it tells series apart, set "
                               "`keys = %s` in dataset.ini",
                               column, keys);
    return g_strdup_printf(
        "the dataset has no column \"%s\", so its rows belong to no such series. Name theirs "
        "first: save latest/data.csv into updates/where/%s/NAME/ of a new dataset, or add the "
        "column through updates/merge/ and then list it in keys",
        column, column);
}

static bool where_check(const Condition *where, const Schema *known, const Settings *settings,
                        GError **error)
{
    if (!known)
        return !settings->keys || settings->keys[0] ||
               fail(error, ERROR_REFUSED,
                    "where: \"%s\" must be a key column, but the dataset has keys = none",
                    where->column);
    int column = schema_find(known, where->column);
    if (column >= 0 && schema_is_key(known, column))
        return true;
    if (column < 0 && known->time_name && names_match(known->time_name, where->column))
        return fail(error, ERROR_REFUSED,
                    "where: \"%s\" is the time, and not a series: for a period, use "
                    "updates/replace/FROM..TO/ (--interval)",
                    where->column);
    g_autofree char *advice = scope_advise_key(known, where->column);
    return fail(error, ERROR_REFUSED, "where: %s", advice);
}

bool scope_check(const Selection *scope, const Schema *known, const Settings *settings,
                 GError **error)
{
    if (!scope)
        return true;
    for (size_t i = 0; i < scope->conditions->len; i++)
        if (!condition_at(scope->conditions, i)->value)
            return fail(error, ERROR_REFUSED,
                        "a delivery takes one value of each key, and not a list, a range or "
                        "except/");
    g_autoptr(GArray) constants = scope_constants(scope, NULL, settings, "");
    for (size_t i = 0; i < scope->conditions->len; i++) {
        const Condition *where = condition_at(scope->conditions, i);
        if (!cell_normalizes_to(cell_of_text(where->value, strlen(where->value)),
                                condition_on(constants, where->column)->value))
            return fail(error, ERROR_REFUSED, "where: \"%s\" cannot have two values at once",
                        where->column);
        if (!where_check(where, known, settings, error))
            return false;
    }
    return true;
}

bool scope_check_columns(const Selection *scope, const Schema *schema, GError **error)
{
    for (size_t i = 0; scope && scope->columns && i < scope->columns->len; i++) {
        const char *name = scope->columns->pdata[i];
        g_autoptr(GError) cause = NULL;
        if (!(schema->time_name && names_match(name, schema->time_name)) &&
            schema_require(schema, name, &cause) < 0)
            return fail(error, ERROR_REFUSED, "columns: %s", cause->message);
    }
    return true;
}

bool *scope_columns(const Selection *scope, const Schema *schema)
{
    if (!scope || !scope->columns)
        return NULL;
    bool *within = g_new0(bool, schema->count + 1);
    for (size_t i = 0; i < scope->columns->len; i++) {
        int column = schema_find(schema, scope->columns->pdata[i]);
        if (column >= 0)
            within[column] = true;
    }
    return within;
}

static void constants_add(GArray *constants, const Schema *known, const char *name,
                          const char *value)
{
    int stored = known ? schema_find(known, name) : -1;
    g_autofree char *column = g_utf8_normalize(name, -1, G_NORMALIZE_NFC);
    g_autofree char *normal = g_utf8_normalize(value, -1, G_NORMALIZE_NFC);
    if (!condition_on(constants, name))
        conditions_add(constants, stored < 0 ? column : known->columns[stored].name, normal);
}

GArray *scope_constants(const Selection *scope, const Schema *known, const Settings *settings,
                        const char *name)
{
    GArray *constants = conditions_new();
    for (size_t i = 0; scope && i < scope->conditions->len; i++) {
        const Condition *where = condition_at(scope->conditions, i);
        constants_add(constants, known, where->column, where->value);
    }
    const NamePattern *pattern = settings->filename;
    g_auto(GStrv) values = pattern ? name_pattern_match(pattern, name) : NULL;
    for (size_t i = 0; values && values[i]; i++)
        constants_add(constants, known, pattern->columns[i], values[i]);
    return constants;
}

bool constant_is(const Condition *constant, const Schema *schema, const char *value)
{
    int column = schema_find(schema, constant->column);
    if (column < 0)
        return g_str_equal(constant->value, value);
    char buffers[2][CELL_PRINT_MAX];
    Cell one, other;
    schema_read_value(schema, column, constant->value, &one, buffers[0]);
    schema_read_value(schema, column, value, &other, buffers[1]);
    return cell_equal(one, other);
}

void constants_check(const GArray *constants, Schema *schema, Problems *problems)
{
    for (size_t i = 0; i < constants->len; i++) {
        const Condition *constant = condition_at(constants, i);
        int index = schema_find(schema, constant->column);
        char buffer[CELL_PRINT_MAX];
        Cell cell;
        Stamp stamp;
        if (index < 0)
            continue;
        Column *column = &schema->columns[index];
        const char *reason = schema_read_value(schema, index, constant->value, &cell, buffer);
        if (reason)
            problems_add(problems, 0, constant->column, "is %s %s column, and its value %s",
                         column->type == TYPE_INTEGER ? "an" : "a", type_name(column->type),
                         reason);
        else if (column->type == TYPE_TIMESTAMP && timestamp_parse(cell, &stamp))
            column->time.precision = MAX(column->time.precision, timestamp_precision(&stamp));
    }
}

static void constant_check(const Condition *constant, bool is_of_name, ColumnType type, Cell wanted,
                           const Vector *cells, const Block *block, Problems *problems)
{
    for (size_t row = 0; row < block->rows; row++) {
        Cell cell = vector_get(cells, row);
        if (type_values_equal(type, cell, wanted) || cell_normalizes_to(cell, constant->value))
            continue;
        g_autofree char *text = cell_dup(cell);
        g_autofree char *found = text_excerpt(text, strlen(text));
        g_autofree char *expected = text_excerpt(constant->value, strlen(constant->value));
        problems_add(problems, block->lines ? block->lines[row] : 0, constant->column,
                     "\"%s\" is another series: this delivery is only for \"%s\"%s", found,
                     expected, is_of_name ? ", by its name and the setting `filename`" : "");
    }
}

void constants_apply(const GArray *constants, const Selection *scope, const Schema *schema,
                     const int *sources, Block *block, Problems *problems)
{
    for (size_t i = 0; i < constants->len; i++) {
        const Condition *constant = condition_at(constants, i);
        int column = schema_find(schema, constant->column);
        if (column < 0 || !block->rows)
            continue;
        Vector *cells = &block->columns[column];
        char buffer[CELL_PRINT_MAX];
        Cell value;
        schema_read_value(schema, column, constant->value, &value, buffer);
        bool is_of_name = !scope || !condition_on(scope->conditions, constant->column);
        if (sources[column] >= 0)
            constant_check(constant, is_of_name, schema->columns[column].type, value, cells, block,
                           problems);
        vector_set(cells, 0, value);
        for (size_t row = 1; row < block->rows; row++) {
            cells->forms[row] = cells->forms[0];
            cells->values[row] = cells->values[0];
        }
    }
}
