#include "store/select/own_names.h"

#include "store/base/text.h"

static bool name_is_taken(void *data, const char *name)
{
    const Schema *schema = data;
    return schema_find(schema, name) >= 0 ||
           (schema->time_name && names_match(schema->time_name, name));
}

static void number_if_reserved(Schema *schema, char **name, const char *reserved)
{
    if (!*name || !names_match(*name, reserved))
        return;
    char *other = name_numbered(*name, &(int){1}, name_is_taken, schema);
    g_free(*name);
    *name = other;
}

void schema_reserve_name(Schema *schema, const char *name)
{
    number_if_reserved(schema, &schema->time_name, name);
    for (size_t i = schema->leading; i < schema->count; i++)
        number_if_reserved(schema, &schema->columns[i].name, name);
}
