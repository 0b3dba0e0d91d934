#include "store/table/settings_ini.h"

#include "store/base/text.h"
#include "store/table/column_settings.h"
#include "store/table/schema.h"

#define COLUMN_SECTION "column "

/* A key counts in any section, so that a line appended to the file works. */
static bool section_read(Settings *settings, GKeyFile *file, const char *section, GError **error)
{
    g_autofree char *column = g_str_has_prefix(section, COLUMN_SECTION)
                                  ? g_uri_unescape_string(section + strlen(COLUMN_SECTION), NULL)
                                  : NULL;
    if (!column && !g_str_equal(section, "dataset") && !g_str_equal(section, "input"))
        return fail(
            error, ERROR_REFUSED,
            "there is no section [%s]: the sections are [dataset], [input] and [column NAME]",
            section);
    g_auto(GStrv) keys = g_key_file_get_keys(file, section, NULL, NULL);
    for (GStrv key = keys; *key; key++) {
        /* The raw value: GKeyFile's strings would treat a backslash as an escape. */
        g_autofree char *value = g_key_file_get_value(file, section, *key, NULL);
        g_autofree char *dotted =
            column && column_key_find(*key) >= 0 ? g_strjoin(".", column, *key, NULL) : NULL;
        if (!settings_set(settings, dotted ?: *key, value, error))
            return false;
    }
    return true;
}

/* A column's name may hold brackets, which a GKeyFile's groups may not. */
static void column_heading_append(GString *out, const char *line)
{
    const char *start = line + strlen("[" COLUMN_SECTION);
    g_autofree char *name = g_strstrip(g_strndup(start, strlen(start) - 1));
    g_string_append(out, "[" COLUMN_SECTION);
    g_string_append_uri_escaped(out, name, NULL, true);
    g_string_append(out, "]\n");
}

/* Drops what GKeyFile would refuse, and the blank entries that would hide an earlier filled one. */
static char *ini_simplify(const char *text, size_t length)
{
    g_autofree char *whole = g_strndup(text, length);
    g_auto(GStrv) lines = g_strsplit(text_skip_bom(whole), "\n", 0);
    GString *kept = g_string_new("[dataset]\n");
    for (GStrv line = lines; *line; line++) {
        const char *equals = strchr(g_strstrip(*line), '=');
        if (g_str_has_prefix(*line, "[" COLUMN_SECTION) && g_str_has_suffix(*line, "]"))
            column_heading_append(kept, *line);
        else if (**line != ';' && !(equals && !equals[1]))
            g_string_append_printf(kept, "%s\n", *line);
    }
    return g_string_free(kept, false);
}

Settings *settings_parse(const char *text, size_t length, GError **error)
{
    g_autoptr(Settings) settings = settings_new();
    if (!length)
        return g_steal_pointer(&settings);
    if (length > LIMIT_SETTINGS_BYTES || !g_utf8_validate_len(text, length, NULL)) {
        error_set(error, ERROR_REFUSED, "settings must be UTF-8 text of at most 1 MiB");
        return NULL;
    }

    g_autofree char *simple = ini_simplify(text, length);
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autoptr(GError) cause = NULL;
    if (!g_key_file_load_from_data(file, simple, strlen(simple), G_KEY_FILE_NONE, &cause)) {
        error_set(error, ERROR_REFUSED, "%s", cause->message);
        return NULL;
    }
    g_auto(GStrv) sections = g_key_file_get_groups(file, NULL);
    for (GStrv section = sections; *section; section++)
        if (!section_read(settings, file, *section, error))
            return NULL;
    return g_steal_pointer(&settings);
}

Settings *settings_parse_stored(const char *text, GError **error)
{
    static const char KEY[] = "\ntimezone = ";
    const char *line = strstr(text, KEY);
    if (line) {
        g_autofree char *zone = g_strndup(line + strlen(KEY), strcspn(line + strlen(KEY), "\n"));
        zone_find_stored(zone);
    }
    return settings_parse(text, strlen(text), error);
}

static void section_print(GString *out, const Settings *settings, const char *section,
                          bool explained)
{
    size_t start = out->len;
    for (int i = 0; i < SETTING_COUNT; i++) {
        SettingInfo info = setting_info(i);
        const char *value = settings->raw[i];
        if ((!value && !explained) || !g_str_equal(section, info.section))
            continue;
        if (out->len == start)
            g_string_append_printf(out, "%s[%s]\n", out->len ? "\n" : "", section);
        if (explained)
            g_string_append_printf(out, "# %s\n", info.explanation);
        g_string_append_printf(out, "%s =%s%s\n", info.key, value ? " " : "", value ? value : "");
    }
}

/* The columns are not last, so that an appended `description` is the dataset's. */
char *settings_print(const Settings *settings, bool explained)
{
    GString *out = g_string_new(NULL);
    section_print(out, settings, "dataset", explained);
    column_settings_print(out, settings, explained);
    section_print(out, settings, "input", explained);
    return g_string_free(out, false);
}
