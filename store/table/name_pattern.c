#include "store/table/name_pattern.h"

#include "store/table/schema.h"

static bool column_add(GPtrArray *columns, const char *open, GError **error)
{
    size_t length = strcspn(open + 1, "{}");
    if (*open != '{' || open[length + 1] != '}' || !length || length > LIMIT_COLUMN_NAME_BYTES)
        return fail(error, ERROR_REFUSED,
                    "braces must hold a column's name, as in {station}_*.dat");
    char *name = g_strndup(open + 1, length);
    bool repeated = g_ptr_array_find_with_equal_func(columns, name, g_str_equal, NULL);
    g_ptr_array_add(columns, name);
    if (repeated || columns->len > LIMIT_KEY_COLUMNS)
        return fail(error, ERROR_REFUSED, "it may name at most %d columns, each once",
                    LIMIT_KEY_COLUMNS);
    return true;
}

NamePattern *name_pattern_new(const char *text, GError **error)
{
    g_autoptr(GPtrArray) columns = g_ptr_array_new_null_terminated(1, g_free, true);
    g_autoptr(GString) expression = g_string_new("(?:^|/)");
    g_autofree char *normal = g_utf8_normalize(text, -1, G_NORMALIZE_NFC);
    for (const char *at = normal; *at;) {
        size_t length = strcspn(at, "{}*?");
        if (length) {
            g_autofree char *literal = g_regex_escape_string(at, (int)length);
            g_string_append(expression, literal);
            at += length;
        } else if (*at == '*' || *at == '?') {
            g_string_append(expression, *at++ == '*' ? "[^/]*" : "[^/]");
        } else if (column_add(columns, at, error)) {
            g_string_append(expression, "([^/]+?)");
            at = strchr(at, '}') + 1;
        } else {
            return NULL;
        }
    }
    g_string_append(expression, "(?:\\.gz|\\.zst)?\\z");
    GRegex *regex = columns->len ? g_regex_new(expression->str, G_REGEX_CASELESS, 0, NULL) : NULL;
    if (!regex) {
        error_set(error, ERROR_REFUSED,
                  "it must be a file's name with a column in braces, as in {station}_*.dat");
        return NULL;
    }
    NamePattern pattern = {(GStrv)g_ptr_array_free(g_steal_pointer(&columns), false), regex};
    return g_memdup2(&pattern, sizeof pattern);
}

void name_pattern_free(NamePattern *pattern)
{
    if (!pattern)
        return;
    g_strfreev(pattern->columns);
    g_regex_unref(pattern->regex);
    g_free(pattern);
}

GStrv name_pattern_match(const NamePattern *pattern, const char *path)
{
    g_autofree char *normal =
        g_utf8_validate(path, -1, NULL) ? g_utf8_normalize(path, -1, G_NORMALIZE_NFC) : NULL;
    g_autoptr(GMatchInfo) match = NULL;
    if (!normal || !g_regex_match(pattern->regex, normal, 0, &match))
        return NULL;
    g_auto(GStrv) groups = g_match_info_fetch_all(match);
    return g_strdupv(groups + 1);
}
