#include "store/table/name_index.h"

#include <string.h>

struct NameIndex {
    bool units;
    GHashTable *columns; /* the stored ones, by name */
    GHashTable *exact;   /* the name that a name or an alias means */
    GHashTable *folded;  /* holds NULL for one that several columns share */
};

static char *loose_key(const NameIndex *index, const char *name)
{
    const char *unit = index->units && g_str_has_suffix(name, "]") ? strchr(name, '[') : NULL;
    g_autofree char *bare = unit ? g_strchomp(g_strndup(name, unit - name)) : NULL;
    return name_casefold(bare ? bare : name);
}

static void index_add(NameIndex *index, char *written, char *meant)
{
    if (g_hash_table_contains(index->exact, written))
        return;
    g_hash_table_insert(index->exact, written, meant);
    char *key = loose_key(index, written);
    void *other;
    bool is_shared = g_hash_table_lookup_extended(index->folded, key, NULL, &other) &&
                     g_strcmp0(other, meant) != 0;
    g_hash_table_insert(index->folded, key, is_shared ? NULL : meant);
}

static NameIndex *index_of_columns(const Schema *known, bool units)
{
    NameIndex *index = g_new(NameIndex, 1);
    *index = (NameIndex){units, g_hash_table_new(g_str_hash, g_str_equal),
                         g_hash_table_new(g_str_hash, g_str_equal),
                         g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    for (size_t i = 0; known && i < known->count; i++) {
        Column *column = &known->columns[i];
        g_hash_table_insert(index->columns, column->name, column);
        index_add(index, column->name, column->name);
    }
    return index;
}

NameIndex *name_index_new(const Schema *known, const Settings *settings, bool units)
{
    NameIndex *index = index_of_columns(known, units);
    EACH_COLUMN_SETTINGS(section, settings)
        for (GStrv alias = section->aliases; alias && *alias; alias++)
            index_add(index, *alias, section->name);
    return index;
}

NameIndex *name_index_of_schema(const Schema *schema)
{
    NameIndex *index = index_of_columns(schema, false);
    if (schema && schema->time_name)
        index_add(index, schema->time_name, schema->time_name);
    return index;
}

void name_index_free(NameIndex *index)
{
    g_hash_table_unref(index->columns);
    g_hash_table_unref(index->exact);
    g_hash_table_unref(index->folded);
    g_free(index);
}

const char *name_index_spell(const NameIndex *index, const char *name)
{
    const char *meant = g_hash_table_lookup(index->exact, name);
    if (meant || !g_hash_table_size(index->folded) || !g_utf8_validate(name, -1, NULL))
        return meant;
    g_autofree char *key = loose_key(index, name);
    return g_hash_table_lookup(index->folded, key);
}

const Column *name_index_find(const NameIndex *index, const char *name)
{
    const char *meant = name_index_spell(index, name);
    return meant ? g_hash_table_lookup(index->columns, meant) : NULL;
}
