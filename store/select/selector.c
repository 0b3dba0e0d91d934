#include "store/select/selector.h"

#include "store/base/problems.h"
#include "store/base/text.h"
#include "store/value/number.h"

const char *const SELECTOR_NAMES[] = {"range", "columns", "where", "every", "agg", "since", NULL};

/* In the order of Aggregate. */
static const char *const AGGREGATE_NAMES[] = {
    "mean", "min", "max", "sum", "count", "first", "last", NULL,
};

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

static void escape(GString *path, const char *text)
{
    g_autofree char *normal = g_utf8_normalize(text, -1, G_NORMALIZE_NFC);
    for (const char *at = normal; *at; at++) {
        if (strchr("%/,", *at) || g_ascii_iscntrl(*at))
            g_string_append_printf(path, "%%%02X", *at);
        else
            g_string_append_c(path, *at);
    }
}

static bool require_time(const Schema *schema, GError **error)
{
    return (schema && schema->time_name) ||
           fail(error, ERROR_NOT_FOUND, "this dataset has no time column");
}

static bool is_time_column(const Schema *schema, const char *name)
{
    if (!schema || !schema->time_name)
        return false;
    return g_str_equal(name, schema->time_name) ||
           (names_match(name, schema->time_name) && schema_find(schema, name) < 0);
}

/* The column that @name means, or NULL. With no schema it is @written, which lends the name. */
static const Column *column_named(const Schema *schema, const char *name, Column *written,
                                  GError **error)
{
    if (schema) {
        int column = schema_require(schema, name, error);
        return column < 0 ? NULL : &schema->columns[column];
    }
    *written = (Column){.name = (char *)name};
    if (*name && strlen(name) <= LIMIT_COLUMN_NAME_BYTES)
        return written;
    error_set(error, ERROR_NOT_FOUND, "a column's name has from 1 to %d bytes",
              LIMIT_COLUMN_NAME_BYTES);
    return NULL;
}

static bool add_range(Selection *selection, const Schema *schema, const char *text, GError **error)
{
    Interval times;
    if (!require_time(schema, error) || !interval_parse(text, &schema->time, &times, error))
        return false;
    selection->times = interval_intersect(selection->times, times);
    return true;
}

static bool add_columns(Selection *selection, const Schema *schema, const char *text,
                        GError **error)
{
    selection->columns = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    for (char **item = items; *item; item++) {
        g_autofree char *name = unescape(*item, error);
        if (!name)
            return false;
        if (is_time_column(schema, name))
            continue;
        Column written;
        const Column *column = column_named(schema, name, &written, error);
        if (!column)
            return false;
        g_ptr_array_add(selection->columns, g_strdup(column->name));
    }
    return true;
}

static bool add_every(Selection *selection, const Schema *schema, const char *text, GError **error)
{
    return require_time(schema, error) && period_parse(text, &selection->period, error) &&
           interval_check_period(selection->times, selection->period, &schema->time, error);
}

static bool add_agg(Selection *selection, G_GNUC_UNUSED const Schema *schema, const char *text,
                    GError **error)
{
    int aggregate = text_index(AGGREGATE_NAMES, text);
    if (aggregate < 0) {
        g_autofree char *shown = text_excerpt(text, strlen(text));
        g_autofree char *choices = g_strjoinv(", ", (char **)AGGREGATE_NAMES);
        return fail(error, ERROR_NOT_FOUND, "\"%s\" is not one of %s", shown, choices);
    }
    selection->aggregate = (Aggregate)aggregate;
    return true;
}

static bool add_since(Selection *selection, G_GNUC_UNUSED const Schema *schema, const char *text,
                      G_GNUC_UNUSED GError **error)
{
    selection->since = g_strdup(text);
    return true;
}

static bool selection_begin(Selection *selection, Selector selector, GError **error)
{
    if (selection_has(selection, selector) && selector != SELECTOR_RANGE &&
        selector != SELECTOR_WHERE)
        return fail(error, ERROR_NOT_FOUND, "it may be given only once");
    selection->given |= 1U << selector;
    return true;
}

bool selection_add(Selection *selection, const Schema *schema, Selector selector, const char *text,
                   GError **error)
{
    static bool (*const ADDERS[])(Selection *, const Schema *, const char *, GError **) = {
        [SELECTOR_RANGE] = add_range, [SELECTOR_COLUMNS] = add_columns,
        [SELECTOR_EVERY] = add_every, [SELECTOR_AGG] = add_agg,
        [SELECTOR_SINCE] = add_since,
    };
    return selection_begin(selection, selector, error) &&
           ADDERS[selector](selection, schema, text, error);
}

bool selection_add_where(Selection *selection, const Schema *schema, const char *name,
                         const char *value, GError **error)
{
    selection->given |= 1U << SELECTOR_WHERE;
    if (is_time_column(schema, name))
        return !value || add_range(selection, schema, value, error);
    Column written;
    const Column *column = column_named(schema, name, &written, error);
    if (!column || !value)
        return column;
    char buffer[CELL_PRINT_MAX];
    Cell cell;
    const char *reason =
        !schema || column->type == TYPE_UNDECIDED
            ? NULL
            : schema_read_value(schema, column - schema->columns, value, &cell, buffer);
    /* Only a key's numbers are limited in length. */
    if (reason && !(column->type == TYPE_NUMBER && number_is_valid(cell))) {
        g_autofree char *shown = text_excerpt(value, strlen(value));
        return fail(error, ERROR_NOT_FOUND, "\"%s\" %s, and \"%s\" is %s %s column", shown, reason,
                    column->name, column->type == TYPE_INTEGER ? "an" : "a",
                    type_name(column->type));
    }
    conditions_add(selection->conditions, column->name, value);
    return true;
}

/* @words are the column, and the value if the path goes on. */
static bool read_where(Selection *selection, const Schema *schema, const char *const *words,
                       GError **error)
{
    g_autofree char *name = unescape(words[0], error);
    g_autofree char *value = name && words[1] ? unescape(words[1], error) : NULL;
    return name && (value || !words[1]) &&
           selection_add_where(selection, schema, name, value, error);
}

static bool read_selector(Selection *selection, const Schema *schema, Selector selector,
                          const char *const *words, GError **error)
{
    if (!words[0])
        return selection_begin(selection, selector, error);
    return selector == SELECTOR_WHERE ? read_where(selection, schema, words, error)
                                      : selection_add(selection, schema, selector, words[0], error);
}

bool selection_read_path(Selection *selection, const Schema *schema, const char *const **names,
                         bool *finished, GError **error)
{
    *finished = true;
    for (int selector; **names && (selector = text_index(SELECTOR_NAMES, **names)) >= 0;) {
        if (!read_selector(selection, schema, (Selector)selector, ++*names, error)) {
            g_prefix_error(error, "%s/: ", SELECTOR_NAMES[selector]);
            return false;
        }
        int words = selector == SELECTOR_WHERE ? 2 : 1;
        for (; words && **names; words--)
            ++*names;
        *finished = !words;
    }
    return true;
}

char *selection_print_scope(const Selection *selection)
{
    GString *path = g_string_new(NULL);
    for (size_t i = 0; i < selection->conditions->len; i++) {
        const Condition *condition = &g_array_index(selection->conditions, Condition, i);
        g_string_append(path, path->len ? "/where/" : "where/");
        escape(path, condition->column);
        g_string_append_c(path, '/');
        escape(path, condition->value);
    }
    for (size_t i = 0; selection->columns && i < selection->columns->len; i++) {
        g_string_append(path, i ? "," : path->len ? "/columns/" : "columns/");
        escape(path, selection->columns->pdata[i]);
    }
    return g_string_free(path, false);
}
