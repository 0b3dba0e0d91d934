#include "store/select/selector.h"

#include "store/base/problems.h"
#include "store/base/text.h"
#include "store/select/value_range.h"
#include "store/value/number.h"

const char *const SELECTOR_NAMES[] = {
    "range", "columns", "where", "every", "agg",     "since", "except",
    "head",  "tail",    "fill",  "wide",  "release", NULL,
};

/* In the order of Fill. */
static const char *const FILL_NAMES[] = {"empty", "previous", NULL};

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

/* Where @text is in @names. -1 with an error if it is not. */
static int choose(const char *const *names, const char *text, GError **error)
{
    int index = text_index(names, text);
    if (index < 0) {
        g_autofree char *shown = text_excerpt(text, strlen(text));
        g_autofree char *choices = g_strjoinv(", ", (char **)names);
        error_set(error, ERROR_NOT_FOUND, "\"%s\" is not one of %s", shown, choices);
    }
    return index;
}

/* What stands between the commas of @text, which is at least one item. */
static GStrv split_list(const char *text)
{
    return *text ? g_strsplit(text, ",", -1) : g_strdupv((char *[]){"", NULL});
}

static bool add_agg(Selection *selection, G_GNUC_UNUSED const Schema *schema, const char *text,
                    GError **error)
{
    Aggregates *aggregates = &selection->aggregates;
    aggregates->count = 0;
    g_auto(GStrv) items = split_list(text);
    for (char **item = items; *item; item++) {
        int aggregate = choose(AGGREGATE_NAMES, *item, error);
        if (aggregate < 0)
            return false;
        if (aggregates_have(aggregates, (Aggregate)aggregate))
            return fail(error, ERROR_NOT_FOUND, "%s is given twice", *item);
        aggregates->list[aggregates->count++] = (Aggregate)aggregate;
    }
    return true;
}

static bool add_kept(Selection *selection, G_GNUC_UNUSED const Schema *schema, const char *text,
                     GError **error)
{
    if (selection_has(selection, SELECTOR_HEAD) && selection_has(selection, SELECTOR_TAIL))
        return fail(error, ERROR_NOT_FOUND, "give head/ or tail/, but not both");
    guint64 kept;
    if (!g_ascii_string_to_unsigned(text, 10, 1, INT64_MAX, &kept, NULL)) {
        g_autofree char *shown = text_excerpt(text, strlen(text));
        return fail(error, ERROR_NOT_FOUND, "\"%s\" is not a number of rows, such as 1 or 10",
                    shown);
    }
    selection->kept = (int64_t)kept;
    return true;
}

static bool add_fill(Selection *selection, const Schema *schema, const char *text, GError **error)
{
    int fill = require_time(schema, error) ? choose(FILL_NAMES, text, error) : -1;
    selection->fill = fill == FILL_PREVIOUS ? FILL_PREVIOUS : FILL_EMPTY;
    return fill >= 0;
}

static bool add_since(Selection *selection, G_GNUC_UNUSED const Schema *schema, const char *text,
                      G_GNUC_UNUSED GError **error)
{
    selection->since = g_strdup(text);
    return true;
}

static bool add_release(Selection *selection, const Schema *schema, const char *text,
                        GError **error)
{
    selection->release.is_first = g_str_equal(text, "first");
    if (selection->release.is_first)
        return true;
    if (lag_parse(text, &selection->release.lag, NULL))
        return require_time(schema, error);
    g_autofree char *shown = text_excerpt(text, strlen(text));
    return fail(error, ERROR_NOT_FOUND,
                "\"%s\" is neither first nor a length of time, such as 2d or -6h", shown);
}

static bool is_condition(Selector selector)
{
    return selector == SELECTOR_WHERE || selector == SELECTOR_EXCEPT;
}

static bool selection_begin(Selection *selection, Selector selector, GError **error)
{
    if (selection_has(selection, selector) && selector != SELECTOR_RANGE && !is_condition(selector))
        return fail(error, ERROR_NOT_FOUND, "it may be given only once");
    selection->given |= 1U << selector;
    return true;
}

bool selection_add(Selection *selection, const Schema *schema, Selector selector, const char *text,
                   GError **error)
{
    static bool (*const ADDERS[])(Selection *, const Schema *, const char *, GError **) = {
        [SELECTOR_RANGE] = add_range,     [SELECTOR_COLUMNS] = add_columns,
        [SELECTOR_EVERY] = add_every,     [SELECTOR_AGG] = add_agg,
        [SELECTOR_SINCE] = add_since,     [SELECTOR_HEAD] = add_kept,
        [SELECTOR_TAIL] = add_kept,       [SELECTOR_FILL] = add_fill,
        [SELECTOR_RELEASE] = add_release,
    };
    return selection_begin(selection, selector, error) &&
           ADDERS[selector](selection, schema, text, error);
}

static bool value_check(const Schema *schema, const Column *column, const Condition *condition,
                        const char *value, GError **error)
{
    size_t index = column - schema->columns;
    if (condition_has_range(condition, value)) {
        TimeFormat format = timestamp_range_format(schema, index);
        return column->type == TYPE_TIMESTAMP
                   ? interval_parse(value, &format, &(Interval){0}, error)
                   : number_range_parse(value, &(NumberRange){0}, error);
    }
    char buffer[CELL_PRINT_MAX];
    Cell cell;
    const char *reason = schema_read_value(schema, index, value, &cell, buffer);
    /* Only a key's numbers are limited in length. */
    if (!reason || (column->type == TYPE_NUMBER && number_is_valid(cell)))
        return true;
    g_autofree char *shown = text_excerpt(value, strlen(value));
    return fail(error, ERROR_NOT_FOUND, "\"%s\" %s, and \"%s\" is %s %s column", shown, reason,
                column->name, column->type == TYPE_INTEGER ? "an" : "a", type_name(column->type));
}

static bool add_times(Selection *selection, const Schema *schema, Condition condition,
                      GError **error)
{
    Interval all = INTERVAL_NONE, times;
    for (char **value = condition.values; *value; value++) {
        if (!interval_parse(*value, &schema->time, &times, error))
            return false;
        all = interval_join(all, times);
    }
    if (!condition.is_negated)
        selection->times = interval_intersect(selection->times, all);
    condition.range_type = TYPE_TIMESTAMP;
    if (condition.is_negated || condition.values[1])
        conditions_add_like(selection->conditions, &condition);
    return true;
}

/* @condition has its values, if the path goes on so far. Without them, this only checks @name. */
static bool add_condition(Selection *selection, const Schema *schema, const char *name,
                          Condition condition, GError **error)
{
    if (is_time_column(schema, name))
        return !condition.values || add_times(selection, schema, condition, error);
    Column written;
    const Column *column = column_named(schema, name, &written, error);
    if (!column || !condition.values)
        return column;
    if (!schema && condition.values[1])
        return fail(error, ERROR_NOT_FOUND,
                    "a delivery takes one value of each key; write a comma in it as %%2C");

    bool is_ordered = type_is_numeric(column->type) || column->type == TYPE_TIMESTAMP;
    condition.column = column->name;
    condition.range_type = schema && is_ordered ? column->type : TYPE_TEXT;
    /* A column with no value yet may turn out to be of any type. */
    for (char **value = condition.values; column->type != TYPE_UNDECIDED && *value; value++)
        if (!value_check(schema, column, &condition, *value, error))
            return false;
    conditions_add_like(selection->conditions, &condition);
    return true;
}

bool selection_add_where(Selection *selection, const Schema *schema, const char *name,
                         const char *value, GError **error)
{
    selection->given |= 1U << SELECTOR_WHERE;
    return add_condition(selection, schema, name,
                         (Condition){.values = (char *[]){(char *)value, NULL}}, error);
}

/* The type of column in which @text would be a range with an end, or NULL. */
static const char *range_type_name(const char *text)
{
    if (!strstr(text, "..") || g_str_equal(text, ".."))
        return NULL;
    if (number_range_parse(text, &(NumberRange){0}, NULL))
        return type_name(TYPE_NUMBER);
    return interval_parse(text, &CLOCK_FORMAT, &(Interval){0}, NULL) ? type_name(TYPE_TIMESTAMP)
                                                                     : NULL;
}

/*
 * Keys such as 1, 2, 10 and dates beside the time are text unless they are listed, so a range of
 * them would quietly match nothing. @values are as they were typed.
 */
static bool refuse_text_ranges(const Schema *schema, const char *name, char **values,
                               GError **error)
{
    int index = schema && !is_time_column(schema, name) ? schema_require(schema, name, NULL) : -1;
    if (index < 0 || schema->columns[index].type != TYPE_TEXT)
        return true;
    for (const char *type; *values; values++) {
        if (!(type = range_type_name(*values)))
            continue;
        g_autofree char *shown = text_excerpt(*values, strlen(*values));
        return fail(error, ERROR_NOT_FOUND,
                    "\"%s\" is a range, but \"%s\" is a text column: list it under `%s` in the "
                    "dataset's settings, or write the dots as %%2E%%2E if you mean that text",
                    shown, schema->columns[index].name, type);
    }
    return true;
}

/* @words are the column, and the values if the path goes on. */
static bool read_condition(Selection *selection, const Schema *schema, bool is_negated,
                           const char *const *words, GError **error)
{
    g_autofree char *name = unescape(words[0], error);
    g_auto(GStrv) values = name && words[1] ? split_list(words[1]) : NULL;
    if (values && !refuse_text_ranges(schema, name, values, error))
        return false;
    for (char **value = values; value && *value; value++) {
        char *plain = unescape(*value, error);
        if (!plain)
            return false;
        g_free(*value);
        *value = plain;
    }
    return name && add_condition(selection, schema, name,
                                 (Condition){.values = values, .is_negated = is_negated}, error);
}

/* How many names follow the selector's own. */
static int word_count(Selector selector)
{
    return is_condition(selector) ? 2 : selector != SELECTOR_WIDE;
}

static bool read_selector(Selection *selection, const Schema *schema, Selector selector,
                          const char *const *words, GError **error)
{
    if (word_count(selector) == 1 && words[0])
        return selection_add(selection, schema, selector, words[0], error);
    if (!selection_begin(selection, selector, error))
        return false;
    if (selector == SELECTOR_WIDE)
        return require_time(schema, error);
    return !words[0] ||
           read_condition(selection, schema, selector == SELECTOR_EXCEPT, words, error);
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
        int words = word_count((Selector)selector);
        for (; words && **names; words--)
            ++*names;
        *finished = !words;
    }
    return true;
}

bool selection_check(const Selection *selection, GError **error)
{
    const Selector of_periods[] = {SELECTOR_AGG, SELECTOR_FILL};
    for (size_t i = 0; i < G_N_ELEMENTS(of_periods); i++)
        if (selection_has(selection, of_periods[i]) && !selection_aggregates(selection))
            return fail(error, ERROR_NOT_FOUND, "%s/ needs a period, such as every/1d/",
                        SELECTOR_NAMES[of_periods[i]]);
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
