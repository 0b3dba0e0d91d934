#include "store/table/column_settings.h"

#include "store/base/limits.h"
#include "store/value/interval.h"
#include "store/value/number.h"

static const char *const KEY_NAMES[COLUMN_KEY_COUNT] = {
    "unit", "description", "aliases", "minimum", "maximum", "enum", "required", "invalid"};

static const char EXPLANATION[] =
    "\n"
    "# A section such as [column temperature] describes one column. It takes:\n"
    "#   unit              such as kW, or none; a file's line of units fills it\n"
    "#   description       what it holds\n"
    "#   aliases           other names that files may have for it\n"
    "#   minimum, maximum  the least and the greatest number or time that it may hold\n"
    "#   enum              the only values that it may hold, such as ok,suspect,bad\n"
    "#   required          true if no row may leave it empty\n"
    "#   invalid           refuse (the default) a file that breaks these, or blank its cells\n";

int column_key_find(const char *key)
{
    for (int i = 0; i < COLUMN_KEY_COUNT; i++)
        if (g_ascii_strcasecmp(KEY_NAMES[i], key) == 0)
            return i;
    return -1;
}

const char *column_key_name(ColumnKey key)
{
    return KEY_NAMES[key];
}

const ColumnSettings *column_settings_after(const Settings *settings, const char *name)
{
    GTreeNode *next = settings->columns ? g_tree_upper_bound(settings->columns, name ?: "") : NULL;
    return next ? g_tree_node_value(next) : NULL;
}

const ColumnSettings *column_settings_find(const Settings *settings, const char *name)
{
    return settings->columns ? g_tree_lookup(settings->columns, name) : NULL;
}

const char *column_setting(const Settings *settings, const char *name, ColumnKey key)
{
    const ColumnSettings *section = column_settings_find(settings, name);
    return section ? section->raw[key] : NULL;
}

static void section_free(void *data)
{
    ColumnSettings *section = data;
    for (int key = 0; key < COLUMN_KEY_COUNT; key++)
        g_free(section->raw[key]);
    g_strfreev(section->aliases);
    g_strfreev(section->allowed);
    g_free(section->name);
    g_free(section);
}

static int name_compare(const void *a, const void *b, G_GNUC_UNUSED void *unused)
{
    return strcmp(a, b);
}

static ColumnSettings *section_open(Settings *settings, const char *name)
{
    if (!settings->columns)
        settings->columns = g_tree_new_full(name_compare, NULL, NULL, section_free);
    ColumnSettings *section = g_tree_lookup(settings->columns, name);
    if (!section) {
        section = g_new0(ColumnSettings, 1);
        section->name = g_strdup(name);
        g_tree_insert(settings->columns, section->name, section);
    }
    return section;
}

static bool is_either(const char *value, const char *one, const char *other, GError **error)
{
    return !g_ascii_strcasecmp(value, one) || !g_ascii_strcasecmp(value, other) ||
           fail(error, ERROR_REFUSED, "it must be one of %s, %s", one, other);
}

static bool value_check(ColumnKey key, const char *value, GError **error)
{
    if (key == COLUMN_REQUIRED)
        return is_either(value, "true", "false", error);
    if (key == COLUMN_INVALID)
        return is_either(value, "refuse", "blank", error);
    if (key == COLUMN_MINIMUM || key == COLUMN_MAXIMUM)
        return number_is_valid(cell_parse(value, strlen(value))) ||
               (!strchr(value, '/') && !strstr(value, "..") &&
                interval_check_syntax(value, NULL)) ||
               fail(error, ERROR_REFUSED,
                    "it must be a number such as -0.5, or a time such as 2024-03-01");
    g_auto(GStrv) items = NULL;
    return (key != COLUMN_ALIASES && key != COLUMN_ENUM) || (items = settings_split(value, error));
}

static void section_assign(ColumnSettings *section, ColumnKey key, const char *value)
{
    g_autofree char *old = section->raw[key];
    section->raw[key] = g_strdup(value);
    GStrv *list = key == COLUMN_ALIASES ? &section->aliases
                  : key == COLUMN_ENUM  ? &section->allowed
                                        : NULL;
    if (list) {
        g_strfreev(*list);
        *list = value ? settings_split(section->raw[key], NULL) : NULL;
    }
    section->required = !g_ascii_strcasecmp(section->raw[COLUMN_REQUIRED] ?: "", "true");
    section->blanks = !g_ascii_strcasecmp(section->raw[COLUMN_INVALID] ?: "", "blank");
}

bool column_setting_set(Settings *settings, const char *given, ColumnKey key, const char *value,
                        GError **error)
{
    g_autofree char *name = g_strstrip(g_strdup(given)); /* as its heading will be read back */
    if (!*name || strlen(name) > LIMIT_COLUMN_NAME_BYTES || !g_utf8_validate(name, -1, NULL) ||
        strpbrk(name, "\r\n"))
        return fail(error, ERROR_REFUSED, "a column's name must be one line of at most %d bytes",
                    LIMIT_COLUMN_NAME_BYTES);
    if (value && strpbrk(value, "\r\n"))
        return fail(error, ERROR_REFUSED, "it must be one line");
    if (value && !value_check(key, value, error))
        return false;
    ColumnSettings *section = section_open(settings, name);
    section_assign(section, key, value);
    for (int other = 0; other < COLUMN_KEY_COUNT; other++)
        if (section->raw[other])
            return true;
    column_settings_remove(settings, name);
    return true;
}

void column_settings_add(Settings *settings, const char *name, const ColumnSettings *section)
{
    for (int key = 0; key < COLUMN_KEY_COUNT; key++)
        if (section->raw[key])
            column_setting_set(settings, name, key, section->raw[key], NULL);
}

void column_settings_remove(Settings *settings, const char *name)
{
    if (settings->columns)
        g_tree_remove(settings->columns, name);
}

bool settings_lists_column(const Settings *settings, GStrv names, const char *name)
{
    for (GStrv listed = names; listed && *listed; listed++) {
        const ColumnSettings *section = column_settings_find(settings, *listed);
        if (section && settings_lists(section->aliases, name))
            return true;
    }
    return settings_lists(names, name);
}

void column_settings_describe_change(GString *out, const Settings *before, const Settings *after)
{
    EACH_COLUMN_SETTINGS(section, before)
        for (int key = 0; key < COLUMN_KEY_COUNT; key++)
            if (section->raw[key] && !column_setting(after, section->name, key))
                g_string_append_printf(out, "%sunset %s.%s", out->len ? "; " : "", section->name,
                                       KEY_NAMES[key]);
    EACH_COLUMN_SETTINGS(section, after)
        for (int key = 0; key < COLUMN_KEY_COUNT; key++)
            if (section->raw[key] &&
                g_strcmp0(section->raw[key], column_setting(before, section->name, key)) != 0)
                g_string_append_printf(out, "%sset %s.%s = %s", out->len ? "; " : "", section->name,
                                       KEY_NAMES[key], section->raw[key]);
}

void column_settings_print(GString *out, const Settings *settings, bool explained)
{
    if (explained)
        g_string_append(out, EXPLANATION);
    EACH_COLUMN_SETTINGS(section, settings) {
        g_string_append_printf(out, "%s[column %s]\n", out->len ? "\n" : "", section->name);
        for (int key = 0; key < COLUMN_KEY_COUNT; key++)
            if (section->raw[key])
                g_string_append_printf(out, "%s = %s\n", KEY_NAMES[key], section->raw[key]);
    }
}
