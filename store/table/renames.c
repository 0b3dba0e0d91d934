#include "store/table/renames.h"

#include "store/table/name_index.h"

/* Its names as a set, which borrows them. @schema may be NULL. */
static GHashTable *schema_names(const Schema *schema)
{
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; schema && i < schema->count; i++)
        g_hash_table_add(names, schema->columns[i].name);
    if (schema && schema->time_name)
        g_hash_table_add(names, schema->time_name);
    return names;
}

static char *list_print(GPtrArray *names)
{
    return names->len ? settings_join((const char *const *)names->pdata) : NULL;
}

typedef struct {
    const NameIndex *before;
    GHashTable *names; /* the new by the old */
} Renames;

/* NULL if @name stays. */
static const char *renamed(const Renames *renames, const char *name)
{
    return g_hash_table_lookup(renames->names, name_index_spell(renames->before, name) ?: "");
}

static void list_rename(Settings *settings, const char *key, GStrv listed, const Renames *renames)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, NULL, true);
    bool differs = false;
    for (; listed && *listed; listed++) {
        const char *name = renamed(renames, *listed);
        differs |= name != NULL;
        g_ptr_array_add(names, (char *)name ?: *listed);
    }
    g_autofree char *value = differs ? list_print(names) : NULL;
    if (value)
        settings_set(settings, key, value, NULL);
}

/* If the new name cannot stand in braces, the pattern stays, and refuses the next file. */
static void pattern_rename(Settings *settings, const Renames *renames)
{
    if (!settings->filename)
        return;
    g_auto(GStrv) parts = g_strsplit_set(settings_get(settings, "filename"), "{}", 0);
    g_autoptr(GString) pattern = g_string_new(NULL);
    for (size_t i = 0; parts[i]; i++)
        if (i % 2)
            g_string_append_printf(pattern, "{%s}", renamed(renames, parts[i]) ?: parts[i]);
        else
            g_string_append(pattern, parts[i]);
    settings_set(settings, "filename", pattern->str, NULL);
}

/* Keeps those of its aliases, and of @more, that are not @taken by a column. @more may be NULL. */
static void aliases_revise(Settings *settings, const char *name, const char *more,
                           GHashTable *taken)
{
    const ColumnSettings *section = column_settings_find(settings, name);
    GStrv aliases = section ? section->aliases : NULL;
    g_autoptr(GPtrArray) kept = g_ptr_array_new_null_terminated(1, NULL, true);
    for (GStrv alias = aliases; alias && *alias; alias++)
        if (!g_hash_table_contains(taken, *alias))
            g_ptr_array_add(kept, *alias);
    bool differs = kept->len != (aliases ? g_strv_length(aliases) : 0);
    if (more && !g_hash_table_contains(taken, more) && !names_match(more, name) &&
        !settings_lists(aliases, more)) {
        g_ptr_array_add(kept, (char *)more);
        differs = true;
    }
    g_autofree char *value = list_print(kept);
    if (differs)
        column_setting_set(settings, name, COLUMN_ALIASES, value, NULL);
}

static void sections_rename(Settings *settings, const Renames *renames)
{
    g_autoptr(Settings) earlier = settings_copy(settings);
    EACH_COLUMN_SETTINGS(section, earlier)
        if (renamed(renames, section->name))
            column_settings_remove(settings, section->name);
    EACH_COLUMN_SETTINGS(section, earlier)
        if (renamed(renames, section->name))
            column_settings_add(settings, renamed(renames, section->name), section);
}

void settings_follow_renames(Settings *settings, const Schema *before, const Schema *after)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree int *places = schema_pair(before, after);
    for (size_t i = 0; i < before->count; i++)
        if (places[i] >= 0 && !g_str_equal(before->columns[i].name, after->columns[places[i]].name))
            g_hash_table_insert(names, before->columns[i].name, after->columns[places[i]].name);
    if (before->time_name && after->time_name && !g_str_equal(before->time_name, after->time_name))
        g_hash_table_insert(names, before->time_name, after->time_name);
    if (!g_hash_table_size(names))
        return;

    g_autoptr(NameIndex) index = name_index_of_schema(before);
    const Renames renames = {index, names};
    /* Several names are those of the parts that files have, such as Date,Time. */
    if (settings->time && g_strv_length(settings->time) == 1)
        list_rename(settings, "time", settings->time, &renames);
    list_rename(settings, "keys", settings->keys, &renames);
    list_rename(settings, "names", settings->names, &renames);
    for (ColumnType type = TYPE_NUMBER; type < TYPE_COUNT; type++)
        list_rename(settings, type_name(type), settings->listed[type], &renames);
    pattern_rename(settings, &renames);
    sections_rename(settings, &renames);

    g_autoptr(GHashTable) taken = schema_names(after);
    GHashTableIter each;
    g_hash_table_iter_init(&each, names);
    for (void *old, *new; g_hash_table_iter_next(&each, &old, &new);)
        aliases_revise(settings, new, old, taken);
    settings_follow_names(settings, after);
}

void settings_follow_drops(Settings *settings, const Schema *before, const Schema *after)
{
    g_autofree int *places = schema_pair(before, after);
    for (size_t i = 0; i < before->count; i++)
        if (places[i] < 0)
            column_settings_remove(settings, before->columns[i].name);
    g_autoptr(NameIndex) index = name_index_of_schema(before);
    for (ColumnType type = TYPE_NUMBER; type < TYPE_COUNT; type++) {
        GStrv listed = settings->listed[type];
        g_autoptr(GPtrArray) kept = g_ptr_array_new_null_terminated(1, NULL, true);
        for (GStrv name = listed; name && *name; name++) {
            const Column *column = name_index_find(index, *name);
            if (!column || places[column - before->columns] >= 0)
                g_ptr_array_add(kept, *name);
        }
        g_autofree char *value = list_print(kept);
        if (listed && kept->len < g_strv_length(listed))
            settings_set(settings, type_name(type), value, NULL);
    }
}

void settings_follow_names(Settings *settings, const Schema *schema)
{
    if (!column_settings_after(settings, NULL))
        return;
    g_autoptr(GHashTable) taken = schema_names(schema);
    g_autoptr(NameIndex) index = name_index_of_schema(schema);
    g_autoptr(Settings) earlier = settings_copy(settings);
    EACH_COLUMN_SETTINGS(section, earlier) {
        const char *name = name_index_spell(index, section->name) ?: section->name;
        if (!g_str_equal(name, section->name)) {
            column_settings_remove(settings, section->name);
            column_settings_add(settings, name, section);
        }
        aliases_revise(settings, name, NULL, taken);
    }
}

bool aliases_check(const Settings *settings, const Schema *schema, GError **error)
{
    g_autoptr(GHashTable) owners = schema_names(schema);
    EACH_COLUMN_SETTINGS(section, settings) {
        for (GStrv alias = section->aliases; alias && *alias; alias++) {
            const char *owner = g_hash_table_lookup(owners, *alias);
            if (owner && !names_match(owner, section->name))
                return fail(error, ERROR_REFUSED,
                            "\"%s\" cannot be an alias of \"%s\", since it already means the "
                            "column \"%s\"",
                            *alias, section->name, owner);
            g_hash_table_insert(owners, *alias, section->name);
        }
    }
    return true;
}
