/* The names of the files below a version: the stem picks the rows, the extension the format. */
#include "fs/tree/computed_path.h"

static const struct Stem {
    const char *name;
    const char *extension; /* NULL for every format that holds tables */
    ComputedKind kind;
} STEMS[] = {
    {"data", NULL, COMPUTED_ROWS},       {"columns", "csv", COMPUTED_COLUMNS},
    {"chart", "svg", COMPUTED_ROWS},     {"changes", NULL, COMPUTED_CHANGES},
    {"history", NULL, COMPUTED_HISTORY}, {"gaps", NULL, COMPUTED_GAPS},
};

/* Besides these, reports/ has the rows in each format but CSV. */
static const char *const SUMMARY_NAMES[] = {"changes.csv", "chart.svg", "columns.csv", NULL};

/* NULL if the two make no file. */
static char *name_of(const struct Stem *stem, const OutputFormat *format)
{
    bool exists =
        stem->extension ? g_str_equal(stem->extension, format->extension) : format->holds_tables;
    return exists ? g_strconcat(stem->name, ".", format->extension, NULL) : NULL;
}

bool computed_take_name(Computed *computed, const char *name)
{
    const OutputFormat *format = output_format_find(name);
    for (size_t i = 0; format && i < G_N_ELEMENTS(STEMS); i++) {
        g_autofree char *known = name_of(&STEMS[i], format);
        if (g_strcmp0(known, name) == 0) {
            computed->kind = STEMS[i].kind;
            computed->format = format;
            return true;
        }
    }
    return false;
}

GStrv computed_file_names(void)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(STEMS); i++) {
        for (const OutputFormat *format = OUTPUT_FORMATS; format->extension; format++) {
            g_autofree char *name = name_of(&STEMS[i], format);
            if (name)
                g_strv_builder_add(names, name);
        }
    }
    return g_strv_builder_end(names);
}

static bool is_report(const Version *version, const char *name)
{
    int64_t columns = (int64_t)version->schema->count + (version->schema->time_name != NULL);
    int64_t most = output_format_find(name)->listed_cells;
    if (g_str_equal(name, "gaps.csv"))
        return version->schema->time_name;
    if (!g_str_has_prefix(name, "data."))
        return g_strv_contains(SUMMARY_NAMES, name);
    return !g_str_equal(name, "data.csv") && (!most || version->rows * columns <= most);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GStrv computed_report_names(const Version *version)
{
    g_auto(GStrv) all = computed_file_names();
    qsort(all, g_strv_length(all), sizeof *all, compare_names);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (char **name = all; *name; name++)
        if (is_report(version, *name))
            g_strv_builder_add(names, *name);
    return g_strv_builder_end(names);
}
