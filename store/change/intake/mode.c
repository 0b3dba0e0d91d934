#include "store/change/intake/mode.h"

static const char *const MODES[] = {
    [MODE_UPDATE] = "update", [MODE_MERGE] = "merge",     [MODE_INSERT] = "insert",
    [MODE_NEW] = "new",       [MODE_REPLACE] = "replace", [MODE_DELETE] = "delete",
};

const char *mode_name(Mode mode)
{
    return MODES[mode];
}

bool mode_parse(const char *name, Mode *mode, GError **error)
{
    for (*mode = 0; *mode < G_N_ELEMENTS(MODES); (*mode)++)
        if (g_str_equal(name, MODES[*mode]))
            return true;
    return fail(
        error, ERROR_USAGE,
        "there is no mode \"%s\": the modes are update, merge, insert, new, replace and delete",
        name);
}
