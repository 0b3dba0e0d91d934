/* Reads the selectors and the file name of a path below a version. */
#include "fs/tree/computed_path.h"

#include <inttypes.h>

#include "store/base/problems.h"
#include "store/db/dataset.h"
#include "store/select/selector.h"

typedef struct {
    Computed *computed;
    const char *const *names; /* those still to be read */
    int64_t since;
} Parser;

static bool parser_has(const Parser *parser, Selector selector)
{
    return selection_has(&parser->computed->selection, selector);
}

static bool resolve_since(Parser *parser, GError **error)
{
    const Computed *computed = parser->computed;
    const char *text = computed->selection.since;
    if (!text || version_resolve_or_date(computed->store, computed->dataset, text, true,
                                         &parser->since, error))
        return true;
    g_prefix_error(error, "since/: ");
    return false;
}

static bool parse_file(Parser *parser, const char *name, GError **error)
{
    if (!computed_take_name(parser->computed, name)) {
        g_autofree char *shown = text_excerpt(name, strlen(name));
        g_autofree char *selectors = g_strjoinv(", ", (char **)SELECTOR_NAMES);
        g_auto(GStrv) names = computed_file_names();
        g_autofree char *files = g_strjoinv(", ", names);
        return fail(error, ERROR_NOT_FOUND, "\"%s\" is neither a selector (%s) nor a file (%s)",
                    shown, selectors, files);
    }
    if (*parser->names)
        return fail(error, ERROR_NOT_FOUND, "%s is a file: selectors go before it", name);
    if (!selection_check(&parser->computed->selection, error))
        return false;

    ComputedKind kind = parser->computed->kind;
    if (parser_has(parser, SELECTOR_SINCE) && kind != COMPUTED_CHANGES && kind != COMPUTED_HISTORY)
        return fail(error, ERROR_NOT_FOUND, "since/ is for changes.csv and history.csv");
    bool compares = kind == COMPUTED_CHANGES || kind == COMPUTED_HISTORY;
    if (parser_has(parser, SELECTOR_WIDE) && (compares || kind == COMPUTED_GAPS))
        return fail(error, ERROR_NOT_FOUND, "wide/ is not for %s", name);
    if (parser_has(parser, SELECTOR_RELEASE) && compares)
        return fail(error, ERROR_NOT_FOUND, "release/ is not for %s", name);
    return true;
}

static bool prepare_gaps(Computed *computed, const Schema *schema, GError **error)
{
    if (!schema->time_name)
        return fail(error, ERROR_NOT_FOUND, "this dataset has no time column, and so no gaps");
    g_autoptr(Dataset) dataset = dataset_load(computed->store, computed->dataset, error);
    if (!dataset)
        return false;
    computed->expect = dataset->settings->expect;
    computed->selection.columns = computed->selection.columns ?: g_ptr_array_new();
    return true;
}

static bool list_changed_versions(Parser *parser, GError **error)
{
    Computed *computed = parser->computed;
    int64_t pair[] = {parser->since, computed->number};
    if (!parser_has(parser, SELECTOR_SINCE) &&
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

static bool parse_path(Parser *parser, const Schema *schema, GError **error)
{
    bool finished;
    if (!selection_read_path(&parser->computed->selection, schema, &parser->names, &finished,
                             error) ||
        !resolve_since(parser, error) ||
        (*parser->names && !parse_file(parser, *parser->names++, error)))
        return false;
    if (parser->computed->kind == COMPUTED_GAPS)
        return prepare_gaps(parser->computed, schema, error);
    if (parser->computed->kind == COMPUTED_CHANGES)
        return list_changed_versions(parser, error);
    return parser->computed->kind != COMPUTED_HISTORY || list_history_versions(parser, error);
}

static bool find_title(Computed *computed, GError **error)
{
    if (!computed->format || computed->format->holds_tables)
        return true;
    g_autoptr(Dataset) dataset = dataset_load(computed->store, computed->dataset, error);
    if (dataset)
        computed->title =
            g_strdup_printf("%s, version %" PRId64 "%s%s", dataset->name, computed->number,
                            *computed->selectors ? ": " : "", computed->selectors);
    return dataset;
}

/* Versions below this one can only go, so the first and the count tell which there are. */
static char *identify(const Computed *computed, const char *const *names)
{
    g_autofree char *path = g_strjoinv("/", (char **)names);
    const GArray *versions = computed->versions;
    int64_t pruned = selection_has(&computed->selection, SELECTOR_RELEASE)
                         ? versions_count_pruned(computed->store, computed->dataset)
                         : 0;
    return g_strdup_printf(
        "%" PRId64 "/%" PRId64 "/%" PRId64 "+%u-%" PRId64 "/%" PRId64 "s%dmo/%s/%s",
        computed->dataset, computed->number,
        versions->len ? g_array_index(versions, int64_t, 0) : 0, versions->len, pruned,
        computed->expect.seconds, computed->expect.months, path, computed->title ?: "");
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
    Parser parser = {.computed = computed, .names = names};
    if (!parse_path(&parser, version->schema, error)) {
        refusal_to_not_found(error);
        return NULL;
    }
    g_autofree char *path = g_strjoinv("/", (char **)names);
    computed->selectors = g_strndup(path, strrchr(path, '/') ? strrchr(path, '/') - path : 0);
    if (!find_title(computed, error))
        return NULL;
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
    g_free(computed->selectors);
    g_free(computed->title);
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
