#include "store/base/advice.h"

/* Passes over text in double quotes, which is the user's and may look like anything. */
static const char PATTERN[] = "\"[^\"]*\"|(as in | and | or )?`([a-z_]+) = (.+?)`(?![^ ,;.])";

enum {
    GROUP_LINK = 1,
    GROUP_KEY,
    GROUP_VALUE
};

static json_t *advice_list(const char *cause)
{
    g_autoptr(GRegex) pattern = g_regex_new(PATTERN, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    json_t *alternatives = json_array(), *last = NULL;
    bool example = false;
    int last_end = -1;
    for (g_regex_match(pattern, cause, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        if (g_match_info_get_match_count(match) <= GROUP_VALUE)
            continue;
        g_autofree char *link = g_match_info_fetch(match, GROUP_LINK);
        g_autofree char *key = g_match_info_fetch(match, GROUP_KEY);
        g_autofree char *value = g_match_info_fetch(match, GROUP_VALUE);
        int start, end;
        g_match_info_fetch_pos(match, 0, &start, &end);
        bool follows = start == last_end;
        last_end = end;
        example = g_str_equal(link, "as in ") || (follows && example);
        if (example)
            continue;
        if (!follows || !g_str_equal(link, " and "))
            json_array_append_new(alternatives, last = json_object());
        json_object_set_new(last, key, json_string(value));
    }
    return alternatives;
}

void advice_attach(json_t *problem, const char *cause)
{
    json_object_del(problem, "settings");
    if (!problem || !strchr(cause, '`'))
        return;
    g_autofree char *valid = g_utf8_make_valid(cause, -1);
    g_autoptr(json_t) alternatives = advice_list(valid);
    if (json_array_size(alternatives))
        json_object_set(problem, "settings", alternatives);
}
