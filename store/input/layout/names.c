/* Names of columns: matching them, and telling repeated ones apart. */
#include "store/input/layout/names.h"

#include <string.h>

#include "store/base/text.h"

struct NameIndex {
    bool units;
    GHashTable *exact;
    GHashTable *folded; /* holds NULL for a name that several columns share */
};

static char *loose_key(const NameIndex *index, const char *name)
{
    const char *unit = index->units && g_str_has_suffix(name, "]") ? strchr(name, '[') : NULL;
    g_autofree char *bare = unit ? g_strchomp(g_strndup(name, unit - name)) : NULL;
    return name_casefold(bare ? bare : name);
}

NameIndex *name_index_new(const Schema *known, bool units)
{
    NameIndex *index = g_new(NameIndex, 1);
    *index = (NameIndex){units, g_hash_table_new(g_str_hash, g_str_equal),
                         g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    for (size_t i = 0; known && i < known->count; i++) {
        Column *column = &known->columns[i];
        char *key = loose_key(index, column->name);
        g_hash_table_insert(index->exact, column->name, column);
        g_hash_table_insert(index->folded, key,
                            g_hash_table_contains(index->folded, key) ? NULL : column);
    }
    return index;
}

void name_index_free(NameIndex *index)
{
    g_hash_table_unref(index->exact);
    g_hash_table_unref(index->folded);
    g_free(index);
}

const Column *name_index_find(const NameIndex *index, const char *name)
{
    const Column *column = g_hash_table_lookup(index->exact, name);
    if (column || !g_hash_table_size(index->folded))
        return column;
    g_autofree char *key = loose_key(index, name);
    return g_hash_table_lookup(index->folded, key);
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
