/* Reads the selectors and the file name of a path below a version. */
#include "fs/tree/computed_path.h"

#include <inttypes.h>

#include "store/base/problems.h"
#include "store/value/number.h"

typedef enum {
    SELECTOR_RANGE,
    SELECTOR_COLUMNS,
    SELECTOR_WHERE,
    SELECTOR_EVERY,
    SELECTOR_AGG,
    SELECTOR_SINCE,
    SELECTORS
} Selector;

static const char *const SELECTOR_NAMES[] = {
    "range", "columns", "where", "every", "agg", "since", NULL,
};

/* In the order of ComputedKind, after the folder. */
static const char *const FILE_NAMES[] = {
    "data.csv",  "data.parquet", "data.xlsx",   "columns.csv",
    "chart.svg", "changes.csv",  "history.csv", NULL,
};

/* In the order of Aggregate. */
static const char *const AGGREGATE_NAMES[] = {
    "mean", "min", "max", "sum", "count", "first", "last", NULL,
};

typedef struct {
    Computed *computed;
    const Schema *schema;
    const char *const *names; /* those still to be read */
    bool seen[SELECTORS];
    int64_t since;
} Parser;

static int index_of(const char *const *choices, const char *name)
{
    for (int i = 0; choices[i]; i++)
        if (g_str_equal(choices[i], name))
            return i;
    return -1;
}

static char *list_of(const char *const *choices)
{
    return g_strjoinv(", ", (char **)choices);
}

/* Unlike in a URL, a % that starts no escape stands for itself, as in "humidity %". */
static char *unescape(const char *name, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *at = name; *at; at++) {
        if (*at == '%' && g_ascii_isxdigit(at[1]) && g_ascii_isxdigit(at[2])) {
            g_string_append_c(text, g_ascii_xdigit_value(at[1]) * 16 + g_ascii_xdigit_value(at[2]));
            at += 2;
        } else {
            g_string_append_c(text, *at);
        }
    }
    if (g_utf8_validate_len(text->str, text->len, NULL))
        return g_string_free(g_steal_pointer(&text), false);
    error_set(error, ERROR_NOT_FOUND, "a name or value is not UTF-8; write a percent sign as %%25");
    return NULL;
}

static bool require_time(const Parser *parser, GError **error)
{
    return parser->schema->time_name ||
           fail(error, ERROR_NOT_FOUND, "this dataset has no time column");
}

static bool is_time_column(const Schema *schema, const char *name)
{
    if (!schema->time_name)
        return false;
    return g_str_equal(name, schema->time_name) ||
           (names_match(name, schema->time_name) && schema_find(schema, name) < 0);
}

static bool parse_range(Parser *parser, const char *text, GError **error)
{
    Interval times;
    if (!require_time(parser, error) || !interval_parse(text, &parser->schema->time, &times, error))
        return false;
    Selection *selection = &parser->computed->selection;
    selection->times = interval_intersect(selection->times, times);
    return true;
}

static bool parse_columns(Parser *parser, const char *text, GError **error)
{
    GPtrArray *columns = g_ptr_array_new_with_free_func(g_free);
    parser->computed->selection.columns = columns;

    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    for (char **item = items; *item; item++) {
        g_autofree char *name = unescape(*item, error);
        if (!name)
            return false;
        if (is_time_column(parser->schema, name))
            continue;
        int column = schema_require(parser->schema, name, error);
        if (column < 0)
            return false;
        g_ptr_array_add(columns, g_strdup(parser->schema->columns[column].name));
    }
    return true;
}

static bool add_condition(Parser *parser, const Column *column, const char *value, GError **error)
{
    if (column->type == TYPE_NUMBER && !number_is_valid(cell_parse(value, strlen(value)))) {
        g_autofree char *shown = text_excerpt(value, strlen(value));
        return fail(error, ERROR_NOT_FOUND, "\"%s\" is not a number, and \"%s\" is a number column",
                    shown, column->name);
    }
    Condition condition = {g_strdup(column->name), g_strdup(value)};
    g_array_append_val(parser->computed->selection.conditions, condition);
    return true;
}

/* Reads the value too, if the path goes on. */
static bool parse_where(Parser *parser, const char *text, GError **error)
{
    g_autofree char *name = unescape(text, error);
    if (!name)
        return false;
    bool on_time = is_time_column(parser->schema, name);
    int column = on_time ? 0 : schema_require(parser->schema, name, error);
    if (column < 0)
        return false;
    if (!*parser->names)
        return true;

    g_autofree char *value = unescape(*parser->names++, error);
    if (!value)
        return false;
    return on_time ? parse_range(parser, value, error)
                   : add_condition(parser, &parser->schema->columns[column], value, error);
}

static bool parse_every(Parser *parser, const char *text, GError **error)
{
    return require_time(parser, error) &&
           period_parse(text, &parser->computed->selection.period, error);
}

static bool parse_agg(Parser *parser, const char *text, GError **error)
{
    int aggregate = index_of(AGGREGATE_NAMES, text);
    if (aggregate < 0) {
        g_autofree char *shown = text_excerpt(text, strlen(text));
        g_autofree char *choices = list_of(AGGREGATE_NAMES);
        return fail(error, ERROR_NOT_FOUND, "\"%s\" is not one of %s", shown, choices);
    }
    parser->computed->selection.aggregate = (Aggregate)aggregate;
    return true;
}

static bool parse_since(Parser *parser, const char *text, GError **error)
{
    if (g_str_equal(text, "0"))
        return true;
    parser->since =
        version_resolve(parser->computed->store, parser->computed->dataset, text, error);
    return parser->since != 0;
}

static bool parse_selector(Parser *parser, Selector selector, GError **error)
{
    static bool (*const PARSERS[SELECTORS])(Parser *, const char *, GError **) = {
        parse_range, parse_columns, parse_where, parse_every, parse_agg, parse_since,
    };
    const char *name = SELECTOR_NAMES[selector];
    if (parser->seen[selector] && selector != SELECTOR_RANGE && selector != SELECTOR_WHERE)
        return fail(error, ERROR_NOT_FOUND, "%s/ may be given only once", name);
    parser->seen[selector] = true;

    if (!*parser->names || PARSERS[selector](parser, *parser->names++, error))
        return true;
    g_prefix_error(error, "%s/: ", name);
    return false;
}

static bool parse_file(Parser *parser, const char *name, GError **error)
{
    int file = index_of(FILE_NAMES, name);
    if (file < 0) {
        g_autofree char *shown = text_excerpt(name, strlen(name));
        g_autofree char *selectors = list_of(SELECTOR_NAMES);
        g_autofree char *files = list_of(FILE_NAMES);
        return fail(error, ERROR_NOT_FOUND, "\"%s\" is neither a selector (%s) nor a file (%s)",
                    shown, selectors, files);
    }
    if (*parser->names)
        return fail(error, ERROR_NOT_FOUND, "%s is a file: selectors go before it", name);
    if (parser->seen[SELECTOR_AGG] && !parser->seen[SELECTOR_EVERY])
        return fail(error, ERROR_NOT_FOUND, "agg/ needs a period, such as every/1d/");

    ComputedKind kind = (ComputedKind)(file + 1);
    if (parser->seen[SELECTOR_SINCE] && kind != COMPUTED_CHANGES && kind != COMPUTED_HISTORY)
        return fail(error, ERROR_NOT_FOUND, "since/ is for changes.csv and history.csv");
    parser->computed->kind = kind;
    return true;
}

static bool list_changed_versions(Parser *parser, GError **error)
{
    Computed *computed = parser->computed;
    int64_t pair[] = {parser->since, computed->number};
    if (!parser->seen[SELECTOR_SINCE] &&
        !version_before(computed->store, computed->dataset, computed->number, &pair[0], error))
        return false;
    g_array_append_vals(computed->versions, pair, G_N_ELEMENTS(pair));
    return true;
}

static bool list_history_versions(Parser *parser, GError **error)
{
    Computed *computed = parser->computed;
    if (parser->since > computed->number)
        return fail(error, ERROR_NOT_FOUND, "since/: history.csv needs an earlier version");
    g_autoptr(GArray) all = version_list(computed->store, computed->dataset, error);
    if (!all)
        return false;

    g_array_append_val(computed->versions, parser->since);
    for (size_t i = 0; i < all->len; i++) {
        int64_t number = g_array_index(all, int64_t, i);
        if (number > parser->since && number < computed->number)
            g_array_append_val(computed->versions, number);
    }
    g_array_append_val(computed->versions, computed->number);
    return true;
}

static bool parse_path(Parser *parser, GError **error)
{
    while (*parser->names) {
        const char *name = *parser->names++;
        int selector = index_of(SELECTOR_NAMES, name);
        if (!(selector < 0 ? parse_file(parser, name, error)
                           : parse_selector(parser, (Selector)selector, error)))
            return false;
    }
    if (parser->computed->kind == COMPUTED_CHANGES)
        return list_changed_versions(parser, error);
    return parser->computed->kind != COMPUTED_HISTORY || list_history_versions(parser, error);
}

/* Versions below this one can only go, so the first and the count tell which there are. */
static char *identify(const Computed *computed, const char *const *names)
{
    g_autofree char *path = g_strjoinv("/", (char **)names);
    const GArray *versions = computed->versions;
    return g_strdup_printf(
        "%" PRId64 "/%" PRId64 "/%" PRId64 "+%u/%s", computed->dataset, computed->number,
        versions->len ? g_array_index(versions, int64_t, 0) : 0, versions->len, path);
}

Computed *computed_find(Store *store, const Version *version, const char *const *names,
                        GError **error)
{
    g_autoptr(Computed) computed = g_new(Computed, 1);
    *computed = (Computed){
        .store = store,
        .dataset = version->dataset,
        .number = version->number,
        .selection = selection_all(),
        .versions = g_array_new(false, false, sizeof(int64_t)),
    };
    Parser parser = {.computed = computed, .schema = version->schema, .names = names};
    if (!parse_path(&parser, error)) {
        refusal_to_not_found(error);
        return NULL;
    }
    computed->identity = identify(computed, names);
    return g_steal_pointer(&computed);
}

void refusal_to_not_found(GError **error)
{
    if (error && error_is(*error, ERROR_REFUSED))
        (*error)->code = ERROR_NOT_FOUND;
}

void computed_free(Computed *computed)
{
    selection_clear(&computed->selection);
    g_array_unref(computed->versions);
    g_free(computed->identity);
    g_free(computed);
}

bool computed_is_folder(const Computed *computed)
{
    return computed->kind == COMPUTED_FOLDER;
}

const char *computed_identity(const Computed *computed)
{
    return computed->identity;
}
