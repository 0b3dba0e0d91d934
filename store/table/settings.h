/* A dataset's settings. What is unset is NULL or 0. */
#pragma once

#include "store/base/error.h"
#include "store/table/name_pattern.h"
#include "store/table/type.h"
#include "store/value/lag.h"

typedef enum {
    DUPLICATES_REFUSE,
    DUPLICATES_FIRST,
    DUPLICATES_LAST,
    DUPLICATES_KEEP,
} Duplicates;

/* How years are counted. Zeroed, the file has to tell. */
typedef struct {
    bool buddhist;
    int first; /* of the hundred that two digits stand for, or 0 */
} Years;

enum {
    SETTING_COUNT = 25
};

/* Change it only through settings_set(), which keeps the fields and their raw values in step. */
typedef struct {
    /* [dataset] */
    const char *description;
    GStrv time; /* empty for `none` */
    GStrv keys; /* empty for `none` */
    const Zone *timezone;
    Duplicates duplicates;
    GStrv listed[TYPE_COUNT]; /* by type: the columns that are to have it; see type_lists.h */
    Period granularity, expect;
    Lag delay;
    /* [input] */
    char separator, decimal;
    const char *time_format, *encoding, *sheet;
    Years years;
    int64_t header_line;
    GStrv missing;
    bool pad_short_rows;
    GStrv names;
    NamePattern *filename;
    GStrv skip_checks;

    char *raw[SETTING_COUNT];
    GTree *columns; /* see column_settings.h; may be NULL */
} Settings;

typedef struct {
    const char *section, *key, *explanation;
} SettingInfo;

/* Of the setting whose value is raw[@index]. */
SettingInfo setting_info(int index);

Settings *settings_new(void);
Settings *settings_copy(const Settings *settings);
void settings_free(Settings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Settings, settings_free)

/* An empty or NULL @value unsets. An unknown key or a bad value is refused, and changes nothing. */
bool settings_set(Settings *settings, const char *key, const char *value, GError **error);

/* Sets each "key=value" of [dataset], or else each of [input]. @overrides may be NULL. */
bool settings_override(Settings *settings, char *const *overrides, bool dataset_keys,
                       GError **error);

/* The value as it was written, or NULL. */
const char *settings_get(const Settings *settings, const char *key);

/* Whether @key belongs to [dataset], or to a column. */
bool settings_is_dataset_key(const char *key);

/* Whether `time = none`. */
bool settings_is_timeless(const Settings *settings);

bool settings_equal(const Settings *a, const Settings *b);

/* For the log, such as `set keys = station; unset timezone`. Empty if they are equal. */
char *settings_describe_change(const Settings *before, const Settings *after);

/* Whether the list @names, which may be NULL, has one that matches @name. */
bool settings_lists(GStrv names, const char *name);

/* Spells a NULL-terminated list as a setting's value, and reads one back. */
char *settings_join(const char *const *items);
GStrv settings_split(const char *value, GError **error);
