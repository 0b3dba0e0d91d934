#include "store/table/type_lists.h"

ColumnType type_listed(const Settings *settings, const char *name)
{
    for (ColumnType type = TYPE_NUMBER; type < TYPE_COUNT; type++)
        if (settings_lists(settings->listed[type], name))
            return type;
    return TYPE_UNDECIDED;
}

bool type_lists_check(const Settings *settings, GError **error)
{
    for (ColumnType type = TYPE_NUMBER; type < TYPE_COUNT; type++)
        for (GStrv name = settings->listed[type]; name && *name; name++)
            for (ColumnType other = type + 1; other < TYPE_COUNT; other++)
                if (settings_lists(settings->listed[other], *name))
                    return fail(error, ERROR_REFUSED,
                                "\"%s\" is listed in %s, and also in %s: keep one", *name,
                                type_name(type), type_name(other));
    return true;
}

/* The value of a setting that lists @set, which may be NULL, and also @names. */
static char *list_with(GStrv set, const char *const *names)
{
    g_autoptr(GPtrArray) list = g_ptr_array_new_null_terminated(1, NULL, true);
    for (GStrv name = set; name && *name; name++)
        g_ptr_array_add(list, *name);
    for (; *names; names++)
        if (!settings_lists(set, *names))
            g_ptr_array_add(list, (char *)*names);
    return settings_join((const char *const *)list->pdata);
}

typedef bool (*NameTest)(const char *name, ColumnType type, const void *data);

/* The value of the list of @type without the names that pass @leaves. NULL if none does. */
static char *list_without(const Settings *settings, ColumnType type, NameTest leaves,
                          const void *data)
{
    g_autoptr(GPtrArray) list = g_ptr_array_new_null_terminated(1, NULL, true);
    bool shorter = false;
    for (GStrv name = settings->listed[type]; name && *name; name++) {
        if (leaves(*name, type, data))
            shorter = true;
        else
            g_ptr_array_add(list, *name);
    }
    return shorter ? settings_join((const char *const *)list->pdata) : NULL;
}

void type_list_add(Settings *settings, ColumnType type, const char *name)
{
    g_autofree char *value = list_with(settings->listed[type], (const char *const[]){name, NULL});
    settings_set(settings, type_name(type), value, NULL);
}

static bool has_other_type(const char *name, ColumnType type, const void *data)
{
    const Schema *schema = data;
    int column = schema_find(schema, name);
    return column >= 0 && schema->columns[column].type != type &&
           (schema->columns[column].type != TYPE_UNDECIDED || type == TYPE_TEXT);
}

void type_lists_follow(Settings *settings, const Schema *schema)
{
    for (ColumnType type = TYPE_NUMBER; type < TYPE_COUNT; type++) {
        g_autofree char *value = list_without(settings, type, has_other_type, schema);
        if (value)
            settings_set(settings, type_name(type), value, NULL);
    }
}

static bool is_among(const char *name, G_GNUC_UNUSED ColumnType type, const void *names)
{
    return settings_lists((GStrv)names, name);
}

char *type_lists_advise(const Settings *settings, ColumnType type, const char *const *names)
{
    g_autofree char *value = list_with(settings->listed[type], names);
    GString *advice = g_string_new(NULL);
    g_string_printf(advice, "`%s = %s`", type_name(type), value);
    for (ColumnType other = TYPE_NUMBER; other < TYPE_COUNT; other++) {
        g_autofree char *rest =
            other == type ? NULL : list_without(settings, other, is_among, names);
        if (rest && *rest)
            g_string_append_printf(advice, " and `%s = %s`", type_name(other), rest);
        else if (rest)
            g_string_append_printf(advice, ", and take it out of `%s`", type_name(other));
    }
    return g_string_free(advice, false);
}
