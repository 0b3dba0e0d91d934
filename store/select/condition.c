#include "store/select/condition.h"

static void condition_clear(void *data)
{
    Condition *condition = data;
    g_free(condition->column);
    g_strfreev(condition->values);
}

GArray *conditions_new(void)
{
    GArray *conditions = g_array_new(false, false, sizeof(Condition));
    g_array_set_clear_func(conditions, condition_clear);
    return conditions;
}

void conditions_add(GArray *conditions, const char *column, const char *value)
{
    conditions_add_like(conditions, &(Condition){.column = (char *)column,
                                                 .values = (char *[]){(char *)value, NULL},
                                                 .range_type = TYPE_TEXT});
}

void conditions_add_like(GArray *conditions, const Condition *model)
{
    Condition condition = *model;
    condition.column = g_strdup(model->column);
    condition.values = g_strdupv(model->values);
    bool is_one =
        !model->is_negated && !model->values[1] && !condition_has_range(model, model->values[0]);
    condition.value = is_one ? condition.values[0] : NULL;
    g_array_append_val(conditions, condition);
}

bool condition_has_range(const Condition *condition, const char *value)
{
    return !condition->column || (condition->range_type != TYPE_TEXT && strstr(value, ".."));
}

char *condition_spell(const char *value, const Schema *schema, size_t column)
{
    g_autofree char *text = schema_is_key(schema, column)
                                ? g_utf8_normalize(value, -1, G_NORMALIZE_NFC)
                                : g_strdup(value);
    char buffer[CELL_PRINT_MAX];
    Cell cell;
    schema_read_value(schema, column, text, &cell, buffer);
    return cell_dup(cell);
}
