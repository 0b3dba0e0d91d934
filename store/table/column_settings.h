/* The [column NAME] sections of dataset.ini. Elsewhere, a key of one is spelled NAME.KEY. */
#pragma once

#include "store/table/settings.h"

typedef enum {
    COLUMN_UNIT,
    COLUMN_DESCRIPTION,
    COLUMN_ALIASES,
    COLUMN_MINIMUM, /* the rules start here */
    COLUMN_MAXIMUM,
    COLUMN_ENUM,
    COLUMN_REQUIRED,
    COLUMN_INVALID,
    COLUMN_KEY_COUNT,
} ColumnKey;

/* It has at least one key set. */
typedef struct {
    char *name;
    char *raw[COLUMN_KEY_COUNT];
    GStrv aliases, allowed; /* may be NULL */
    bool required, blanks;
} ColumnSettings;

/* By name. Nothing may be set meanwhile. */
#define EACH_COLUMN_SETTINGS(column, settings)                                             \
    for (const ColumnSettings *(column) = column_settings_after(settings, NULL); (column); \
         (column) = column_settings_after(settings, (column)->name))

/* The first section whose name sorts after @name, which may be NULL; or NULL. */
const ColumnSettings *column_settings_after(const Settings *settings, const char *name);

/* The section with exactly this name, or NULL. */
const ColumnSettings *column_settings_find(const Settings *settings, const char *name);

/* The value as it was written, or NULL. */
const char *column_setting(const Settings *settings, const char *name, ColumnKey key);

/* As settings_set(), for a @value that is trimmed, or NULL. */
bool column_setting_set(Settings *settings, const char *name, ColumnKey key, const char *value,
                        GError **error);

/* Sets for the column @name all that @section, of other settings, has set. */
void column_settings_add(Settings *settings, const char *name, const ColumnSettings *section);
void column_settings_remove(Settings *settings, const char *name);

/* The ColumnKey that is spelled so, or -1. */
int column_key_find(const char *key);
const char *column_key_name(ColumnKey key);

/* Whether `unit = none`. @unit may be NULL. */
static inline bool unit_is_none(const char *unit)
{
    return !g_strcmp0(unit, "none");
}

/* As settings_lists(), but an alias of a listed column counts too. */
bool settings_lists_column(const Settings *settings, GStrv names, const char *name);

/* Their shares of settings_describe_change() and settings_print(). */
void column_settings_describe_change(GString *out, const Settings *before, const Settings *after);
void column_settings_print(GString *out, const Settings *settings, bool explained);
