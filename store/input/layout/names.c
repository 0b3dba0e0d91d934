/* Names of columns: matching them, and telling repeated ones apart. */
#include "store/input/layout/names.h"

#include <string.h>

#include "store/base/text.h"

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

NameIndex *name_index_new(const Schema *known, const Settings *settings, bool units)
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
    EACH_COLUMN_SETTINGS(section, settings)
        for (GStrv alias = section->aliases; alias && *alias; alias++)
            index_add(index, *alias, section->name);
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
    if (meant || !g_hash_table_size(index->folded))
        return meant;
    g_autofree char *key = loose_key(index, name);
    return g_hash_table_lookup(index->folded, key);
}

const Column *name_index_find(const NameIndex *index, const char *name)
{
    const char *meant = name_index_spell(index, name);
    return meant ? g_hash_table_lookup(index->columns, meant) : NULL;
}

static bool is_taken(void *taken, const char *name)
{
    return g_hash_table_contains(taken, name);
}

char *name_make_unique(GHashTable *taken, const char *name)
{
    g_autofree char *normal = g_utf8_normalize(name, -1, G_NORMALIZE_NFC);
    /* Each name's value is how often it was asked for, so many repeats stay cheap. */
    int uses = GPOINTER_TO_INT(g_hash_table_lookup(taken, normal));
    char *unique =
        is_taken(taken, normal) ? name_numbered(normal, &uses, is_taken, taken) : g_strdup(normal);
    g_hash_table_insert(taken, g_strdup(unique), GINT_TO_POINTER(1));
    g_hash_table_insert(taken, g_steal_pointer(&normal), GINT_TO_POINTER(MAX(uses, 1)));
    return unique;
}

int names_find(char *const *names, const char *name)
{
    int found = -1;
    for (int i = 0; names[i]; i++) {
        if (g_str_equal(names[i], name))
            return i;
        if (found < 0 && names_match(names[i], name))
            found = i;
    }
    return found;
}

int names_find_column(char *const *names, const Settings *settings, const char *name)
{
    int found = names_find(names, name);
    const ColumnSettings *section = column_settings_find(settings, name);
    for (GStrv alias = section ? section->aliases : NULL; found < 0 && alias && *alias; alias++)
        found = names_find(names, *alias);
    return found;
}
