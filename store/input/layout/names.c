#include "store/input/layout/names.h"

#include "store/base/text.h"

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
