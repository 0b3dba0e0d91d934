#include "store/table/settings.h"

#include <csv.h>

#include "store/base/text.h"
#include "store/table/column_settings.h"
#include "store/table/schema.h"
#include "store/value/cell.h"

/* Sets the field at @field from @value, which is NULL to unset it. Changes nothing on failure. */
typedef bool (*SettingParser)(void *field, const char *value, GError **error);

typedef struct {
    const char *section, *key;
    SettingParser parse;
    size_t field;
    const char *explanation;
} Setting;

static void list_add_item(void *text, size_t length, void *builder)
{
    g_autofree char *item = g_strndup(length ? text : "", length);
    g_strv_builder_add(builder, item);
}

GStrv settings_split(const char *value, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
    size_t length = strlen(value);
    bool valid = csv_parse(&parser, value, length, list_add_item, NULL, builder) == length &&
                 csv_fini(&parser, list_add_item, NULL, builder) == 0;
    csv_free(&parser);
    if (valid)
        return g_strv_builder_end(builder);
    error_set(error, ERROR_REFUSED, "a quote is not closed, or not doubled");
    return NULL;
}

static bool parse_list(void *field, const char *value, GError **error)
{
    GStrv items = value ? settings_split(value, error) : NULL;
    if (value && !items)
        return false;
    g_strfreev(*(GStrv *)field);
    *(GStrv *)field = items;
    return true;
}

static bool parse_list_or_none(void *field, const char *value, GError **error)
{
    return parse_list(field, value && g_ascii_strcasecmp(value, "none") == 0 ? "" : value, error);
}

/* The text is the setting's own spelling, which lives as long as the field. */
static bool parse_text(void *field, const char *value, G_GNUC_UNUSED GError **error)
{
    *(const char **)field = value;
    return true;
}

static bool parse_zone(void *field, const char *value, GError **error)
{
    const Zone *zone = value ? zone_find(value) : NULL;
    if (value && !zone)
        return fail(error, ERROR_REFUSED,
                    "there is no such zone: write one such as Europe/Berlin, UTC or +01:00");
    *(const Zone **)field = zone;
    return true;
}

/* The first choice is the default. Returns -1 on failure. */
static int choose(const char *choices, const char *value, GError **error)
{
    g_auto(GStrv) names = g_strsplit(choices, ", ", 0);
    for (int i = 0; names[i]; i++)
        if (!value || g_ascii_strcasecmp(value, names[i]) == 0)
            return i;
    error_set(error, ERROR_REFUSED, "it must be one of %s", choices);
    return -1;
}

static bool parse_duplicates(void *field, const char *value, GError **error)
{
    int choice = choose("refuse, first, last, keep", value, error);
    if (choice >= 0)
        *(Duplicates *)field = choice;
    return choice >= 0;
}

static bool parse_short_rows(void *field, const char *value, GError **error)
{
    int choice = choose("refuse, pad", value, error);
    if (choice >= 0)
        *(bool *)field = choice;
    return choice >= 0;
}

/* The checks of store/change/accident/. */
#define CHECK_NAMES                                                                               \
    "cut_line, older_copy, stops_early, missing_series, second_source, respelled_key, far_time, " \
    "other_unit"

static bool parse_checks(void *field, const char *value, GError **error)
{
    g_auto(GStrv) names = value ? settings_split(value, NULL) : NULL;
    for (GStrv name = names; name && *name; name++)
        if (choose(CHECK_NAMES, *name, error) < 0)
            return false;
    return parse_list(field, value, error);
}

static bool parse_period(void *field, const char *value, GError **error)
{
    if (value)
        return period_parse(value, field, error);
    *(Period *)field = (Period){0};
    return true;
}

static bool parse_lag(void *field, const char *value, GError **error)
{
    return lag_parse(value ?: "0s", field, error);
}

static bool parse_separator(void *field, const char *value, GError **error)
{
    if (value && (g_ascii_strcasecmp(value, "tab") == 0 || g_str_equal(value, "\\t")))
        value = "\t";
    else if (value && g_ascii_strcasecmp(value, "space") == 0)
        value = " ";
    else if (value && (value[1] || !g_ascii_ispunct(*value) || *value == '"'))
        return fail(error, ERROR_REFUSED,
                    "it must be one character such as , ; or |, or tab or space");
    *(char *)field = *(value ? value : "");
    return true;
}

static bool parse_decimal(void *field, const char *value, GError **error)
{
    if (value && !g_str_equal(value, ".") && !g_str_equal(value, ","))
        return fail(error, ERROR_REFUSED, "it must be . or ,");
    *(char *)field = *(value ? value : "");
    return true;
}

static bool parse_time_format(void *field, const char *value, GError **error)
{
    if (value &&
        !g_regex_match_simple("^epoch_(s|ms|us|ns)$|^([^%]*%[-_0:EO]?[aAbBcCdDefFhHIjklmMnpPq"
                              "rRsStTuUVwWgGxXyYzZ%])+[^%]*$",
                              value, 0, 0))
        return fail(error, ERROR_REFUSED,
                    "it must be in strptime's notation, such as %%d.%%m.%%Y %%H:%%M, or one of "
                    "epoch_s, epoch_ms, epoch_us, epoch_ns");
    return parse_text(field, value, error);
}

static bool parse_years(void *field, const char *value, GError **error)
{
    Years years = {.buddhist = value && !g_ascii_strcasecmp(value, "buddhist")};
    if (value && g_regex_match_simple("^[1-9]\\d{3}\\.\\.\\d{4}$", value, 0, 0) &&
        strtol(value, NULL, 10) + 99 == strtol(strrchr(value, '.') + 1, NULL, 10))
        years.first = (int)strtol(value, NULL, 10);
    else if (value && !years.buddhist)
        return fail(error, ERROR_REFUSED,
                    "it must be a hundred years such as 1930..2029, or buddhist");
    *(Years *)field = years;
    return true;
}

static bool parse_encoding(void *field, const char *value, GError **error)
{
    /* A suffix such as //IGNORE would make iconv drop what it cannot read. */
    g_autofree char *converted =
        value && !strchr(value, '/') ? g_convert("", 0, "UTF-8", value, NULL, NULL, NULL) : NULL;
    if (value && !converted)
        return fail(error, ERROR_REFUSED,
                    "there is no such encoding: write one such as windows-1252 or utf-16");
    return parse_text(field, value, error);
}

static bool parse_line(void *field, const char *value, GError **error)
{
    int64_t line = 0;
    if (value && !g_ascii_string_to_signed(value, 10, 1, INT32_MAX, &line, NULL))
        return fail(error, ERROR_REFUSED, "it must be a line number, counting from 1");
    *(int64_t *)field = line;
    return true;
}

static bool parse_name_pattern(void *field, const char *value, GError **error)
{
    NamePattern *pattern = value ? name_pattern_new(value, error) : NULL;
    if (value && !pattern)
        return false;
    name_pattern_free(*(NamePattern **)field);
    *(NamePattern **)field = pattern;
    return true;
}

#define FIELD(name) offsetof(Settings, name)

static const Setting SETTINGS[SETTING_COUNT] = {
    {"dataset", "description", parse_text, FIELD(description), "What this dataset holds."},
    {"dataset", "time", parse_list_or_none, FIELD(time),
     "The column with the time, or several to be joined by a space, such as Date,Hour.\n"
     "# none makes a reference table, whose rows have only keys."},
    {"dataset", "keys", parse_list_or_none, FIELD(keys),
     "The columns that tell apart rows with the same time, such as station, or none."},
    {"dataset", "timezone", parse_zone, FIELD(timezone),
     "The zone of times that have no offset, such as Europe/Berlin. Times then print in UTC."},
    {"dataset", "duplicates", parse_duplicates, FIELD(duplicates),
     "When a file has several rows with one key: refuse (the default), first, last or keep."},
    {"dataset", "text", parse_list, FIELD(listed[TYPE_TEXT]),
     "Columns that are text even if they look like numbers."},
    {"dataset", "number", parse_list, FIELD(listed[TYPE_NUMBER]), "Columns that must be numbers."},
    {"dataset", "integer", parse_list, FIELD(listed[TYPE_INTEGER]),
     "Columns that must be whole numbers."},
    {"dataset", "boolean", parse_list, FIELD(listed[TYPE_BOOLEAN]),
     "Columns that must be true or false."},
    {"dataset", "timestamp", parse_list, FIELD(listed[TYPE_TIMESTAMP]),
     "Columns besides the time that must be dates or times, such as 2024-03-01 13:00."},
    {"dataset", "granularity", parse_period, FIELD(granularity),
     "Intervals to replace or delete must start and end on this grid, such as 1h or 1d."},
    {"dataset", "expect", parse_period, FIELD(expect),
     "How often each series has a row, such as 1h or 1mo. gaps.csv and status.csv go by it."},
    {"dataset", "delay", parse_lag, FIELD(delay),
     "How long after its own time a row may come without being late, such as 10m or -1d."},
    {"input", "separator", parse_separator, FIELD(separator),
     "The character between fields, tab or space. Like all below, it is detected unless set."},
    {"input", "decimal", parse_decimal, FIELD(decimal), "The decimal mark: a point or a comma."},
    {"input", "time_format", parse_time_format, FIELD(time_format),
     "How times are spelled, as for strptime, or epoch_s, epoch_ms, epoch_us or epoch_ns."},
    {"input", "years", parse_years, FIELD(years),
     "What years of two digits stand for, such as 1930..2029; or buddhist."},
    {"input", "encoding", parse_encoding, FIELD(encoding),
     "The encoding of files that are not UTF-8, such as windows-1252."},
    {"input", "sheet", parse_text, FIELD(sheet),
     "Which sheet of a workbook to read, by its name or place; or which array of a JSON file."},
    {"input", "header_line", parse_line, FIELD(header_line),
     "The number of the line that has the column names."},
    {"input", "missing", parse_list, FIELD(missing),
     "More values that mean \"no value\" in a number column, such as -9999,-999."},
    {"input", "short_rows", parse_short_rows, FIELD(pad_short_rows),
     "When a row has too few fields: refuse (the default), or pad it with empty cells."},
    {"input", "names", parse_list, FIELD(names),
     "Column names for files that have no header, or to use instead of theirs."},
    {"input", "filename", parse_name_pattern, FIELD(filename),
     "Takes columns from a file's name, as in {station}_*.dat."},
    {"input", "skip_checks", parse_checks, FIELD(skip_checks),
     "Likely accidents that are normal for this feed, and so need no confirmation. Any of:\n"
     "# " CHECK_NAMES "."},
};

SettingInfo setting_info(int index)
{
    return (SettingInfo){SETTINGS[index].section, SETTINGS[index].key, SETTINGS[index].explanation};
}

static int setting_index(const char *key)
{
    for (int i = 0; i < SETTING_COUNT; i++)
        if (g_ascii_strcasecmp(SETTINGS[i].key, key) == 0)
            return i;
    return -1;
}

/* The ColumnKey of a @key such as temp.minimum, or -1. */
static int dotted_key_find(const char *key)
{
    const char *dot = strrchr(key, '.');
    return dot ? column_key_find(dot + 1) : -1;
}

Settings *settings_new(void)
{
    return g_new0(Settings, 1);
}

static bool setting_assign(Settings *settings, int index, const char *value, GError **error)
{
    g_autofree char *raw = g_strdup(value);
    if (!SETTINGS[index].parse((char *)settings + SETTINGS[index].field, raw, error))
        return false;
    g_free(settings->raw[index]);
    settings->raw[index] = g_steal_pointer(&raw);
    return true;
}

Settings *settings_copy(const Settings *settings)
{
    Settings *copy = settings_new();
    for (int i = 0; i < SETTING_COUNT; i++)
        setting_assign(copy, i, settings->raw[i], NULL);
    EACH_COLUMN_SETTINGS(section, settings)
        column_settings_add(copy, section->name, section);
    return copy;
}

void settings_free(Settings *settings)
{
    for (int i = 0; settings && i < SETTING_COUNT; i++)
        setting_assign(settings, i, NULL, NULL);
    if (settings)
        g_clear_pointer(&settings->columns, g_tree_unref);
    g_free(settings);
}

static bool refuse_key(const char *key, GError **error)
{
    g_autoptr(GString) keys = g_string_new(NULL);
    for (int i = 0; i < SETTING_COUNT; i++)
        g_string_append_printf(keys, "%s%s", i ? ", " : "", SETTINGS[i].key);
    g_string_append(keys, "; and, below [column NAME] or as NAME.KEY");
    for (int i = 0; i < COLUMN_KEY_COUNT; i++)
        g_string_append_printf(keys, ", %s", column_key_name(i));
    return fail(error, ERROR_REFUSED, "there is no setting \"%s\": the settings are %s", key,
                keys->str);
}

bool settings_set(Settings *settings, const char *key, const char *value, GError **error)
{
    int index = setting_index(key), column_key = dotted_key_find(key);
    if (index < 0 && column_key < 0)
        return refuse_key(key, error);

    g_autofree char *trimmed = g_strstrip(g_strdup(value ? value : ""));
    if (!g_utf8_validate(trimmed, -1, NULL) || strpbrk(trimmed, "\r\n"))
        return fail(error, ERROR_REFUSED, "%s must be one line of UTF-8 text", key);
    const char *given = *trimmed ? trimmed : NULL;
    g_autofree char *column = index < 0 ? g_strndup(key, strrchr(key, '.') - key) : NULL;
    if (column ? column_setting_set(settings, column, column_key, given, error)
               : setting_assign(settings, index, given, error))
        return true;
    g_prefix_error(error, "%s = %s: ", key, trimmed);
    return false;
}

const char *settings_get(const Settings *settings, const char *key)
{
    int index = setting_index(key);
    return index < 0 ? NULL : settings->raw[index];
}

bool settings_is_dataset_key(const char *key)
{
    int index = setting_index(key);
    return index < 0 ? dotted_key_find(key) >= 0 : g_str_equal(SETTINGS[index].section, "dataset");
}

bool settings_override(Settings *settings, char *const *overrides, bool dataset_keys,
                       GError **error)
{
    for (; overrides && *overrides; overrides++) {
        g_auto(GStrv) parts = g_strsplit(*overrides, "=", 2);
        const char *key = parts[0] ? g_strstrip(parts[0]) : "";
        if (settings_is_dataset_key(key) == dataset_keys &&
            !settings_set(settings, key, parts[0] ? parts[1] : NULL, error))
            return false;
    }
    return true;
}

bool settings_is_timeless(const Settings *settings)
{
    return settings->time && !settings->time[0];
}

bool settings_equal(const Settings *a, const Settings *b)
{
    g_autofree char *change = settings_describe_change(a, b);
    return !*change;
}

char *settings_describe_change(const Settings *before, const Settings *after)
{
    GString *out = g_string_new(NULL);
    for (int i = 0; i < SETTING_COUNT; i++) {
        const char *value = after->raw[i];
        if (g_strcmp0(before->raw[i], value) != 0)
            g_string_append_printf(out, "%s%s %s%s%s", out->len ? "; " : "",
                                   value ? "set" : "unset", SETTINGS[i].key, value ? " = " : "",
                                   value ? value : "");
    }
    column_settings_describe_change(out, before, after);
    return g_string_free(out, false);
}

bool settings_lists(GStrv names, const char *name)
{
    for (; names && *names; names++)
        if (names_match(*names, name))
            return true;
    return false;
}

char *settings_join(const char *const *items)
{
    GString *joined = g_string_new(NULL);
    for (size_t i = 0; items[i]; i++) {
        size_t length = strlen(items[i]);
        g_string_append(joined, i ? "," : "");
        if (text_needs_quotes(items[i], length) || g_ascii_strcasecmp(items[i], "none") == 0)
            quoted_append(joined, '"', '"', items[i], length);
        else
            g_string_append(joined, items[i]);
    }
    return g_string_free(joined, false);
}
