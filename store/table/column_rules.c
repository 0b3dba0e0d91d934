#include "store/table/column_rules.h"

#include <inttypes.h>

#include "store/base/problems.h"
#include "store/table/key.h"
#include "store/table/name_index.h"
#include "store/table/source.h"
#include "store/value/decimal128.h"
#include "store/value/number.h"

enum {
    THE_TIME = -1
};

typedef enum {
    BREACH_NONE,
    BREACH_EMPTY,
    BREACH_KIND, /* it cannot be compared with the bounds */
    BREACH_BELOW,
    BREACH_ABOVE,
    BREACH_UNLISTED,
} Breach;

typedef struct {
    const ColumnSettings *section;
    int column; /* or THE_TIME */
    ColumnType type;
    bool blanks;
    Cell least, most;  /* of numbers; empty if there is no such bound */
    bool bounds_times; /* by these two: */
    TimeFormat format;
    Interval times;
    GArray *texts, *numbers; /* the sorted cells of `enum`, or NULL */
    int64_t blanked, first_line;
} Rule;

struct ColumnRules {
    Schema *schema;
    GArray *rules;
    GStringChunk *strings;
    bool keeps_empty, in_doubt;
    Problems problems;
};

bool column_has_rules(const ColumnSettings *section)
{
    return section->required || section->allowed || section->raw[COLUMN_MINIMUM] ||
           section->raw[COLUMN_MAXIMUM];
}

static void rule_clear(void *data)
{
    Rule *rule = data;
    g_clear_pointer(&rule->texts, g_array_unref);
    g_clear_pointer(&rule->numbers, g_array_unref);
}

void column_rules_free(ColumnRules *rules)
{
    schema_unref(rules->schema);
    g_array_unref(rules->rules);
    g_string_chunk_free(rules->strings);
    problems_clear(&rules->problems);
    g_free(rules);
}

/* A period such as 2024 bounds by its start or its end, so it is allowed as a whole. */
static bool rule_read_bound(Rule *rule, ColumnKey key, GError **error)
{
    const char *text = rule->section->raw[key];
    if (!text)
        return true;
    Cell number = cell_parse(text, strlen(text));
    Interval period;
    if (type_is_numeric(rule->type) && number_is_valid(number)) {
        *(key == COLUMN_MINIMUM ? &rule->least : &rule->most) = number;
    } else if (rule->type == TYPE_TIMESTAMP && interval_parse(text, &rule->format, &period, NULL)) {
        rule->bounds_times = true;
        if (key == COLUMN_MINIMUM)
            rule->times.from = period.from;
        else
            rule->times.to = period.to;
    } else {
        return fail(error, ERROR_REFUSED,
                    "column \"%s\" is of the type %s, which `%s = %s` cannot bound: change one of "
                    "them in dataset.ini",
                    rule->section->name, rule->column == THE_TIME ? "time" : type_name(rule->type),
                    column_key_name(key), text);
    }
    return true;
}

static bool rule_read_bounds(Rule *rule, GError **error)
{
    if (!rule_read_bound(rule, COLUMN_MINIMUM, error) ||
        !rule_read_bound(rule, COLUMN_MAXIMUM, error))
        return false;
    if (interval_is_empty(rule->times) ||
        (rule->least.form && rule->most.form && cell_compare_number(rule->least, rule->most) > 0))
        return fail(error, ERROR_REFUSED, "the minimum of column \"%s\" is above its maximum",
                    rule->section->name);
    return true;
}

static int text_order(const void *a, const void *b)
{
    return cell_compare(*(const Cell *)a, *(const Cell *)b);
}

static int number_order(const void *a, const void *b)
{
    return cell_compare_number(*(const Cell *)a, *(const Cell *)b);
}

static bool rule_read_enum(Rule *rule, ColumnRules *rules, GError **error)
{
    if (!rule->section->allowed)
        return true;
    if (rule->column == THE_TIME)
        return fail(error, ERROR_REFUSED, "column \"%s\" is the time, which takes no `enum`",
                    rule->section->name);
    rule->texts = g_array_new(false, false, sizeof(Cell));
    rule->numbers = g_array_new(false, false, sizeof(Cell));
    for (GStrv value = rule->section->allowed; *value; value++) {
        char buffer[CELL_PRINT_MAX];
        Cell cell;
        schema_read_value(rules->schema, rule->column, *value, &cell, buffer);
        if (cell.form == FORM_TEXT)
            cell.text = g_string_chunk_insert_len(rules->strings, cell.text, cell.length);
        bool by_value = type_is_numeric(rule->type) && number_is_valid(cell);
        g_array_append_val(by_value ? rule->numbers : rule->texts, cell);
    }
    g_array_sort(rule->texts, text_order);
    g_array_sort(rule->numbers, number_order);
    return true;
}

static bool rules_add(ColumnRules *rules, const NameIndex *names, const ColumnSettings *section,
                      GError **error)
{
    const Schema *schema = rules->schema;
    const Column *column = name_index_find(names, section->name);
    Rule rule = {section, THE_TIME, TYPE_TIMESTAMP, .format = schema->time, .times = INTERVAL_ALL};
    if (column) {
        rule.column = (int)(column - schema->columns);
        rule.type = column->type;
        rule.format = timestamp_time_format(&column->time);
        rule.format.nanos = false;
        rule.format.zone = rule.format.zone ?: rule.format.zoned ? schema->time.zone : NULL;
        rule.blanks = section->blanks && !section->required && !schema_is_key(schema, rule.column);
    } else if (!name_index_spell(names, section->name)) {
        rules->in_doubt |= section->required;
        return true;
    }
    g_array_append_val(rules->rules, rule);
    Rule *added = &g_array_index(rules->rules, Rule, rules->rules->len - 1);
    return rule_read_bounds(added, error) && rule_read_enum(added, rules, error);
}

ColumnRules *column_rules_new(const Settings *settings, const Schema *schema, bool keeps_empty,
                              GError **error)
{
    g_autoptr(ColumnRules) rules = g_new(ColumnRules, 1);
    *rules = (ColumnRules){schema_ref(schema), g_array_new(false, false, sizeof(Rule)),
                           g_string_chunk_new(CELL_PRINT_MAX), .keeps_empty = keeps_empty};
    g_array_set_clear_func(rules->rules, rule_clear);
    g_autoptr(NameIndex) names = NULL;
    EACH_COLUMN_SETTINGS(section, settings) {
        if (!column_has_rules(section))
            continue;
        names = names ?: name_index_of_schema(schema);
        if (!rules_add(rules, names, section, error))
            return NULL;
    }
    return g_steal_pointer(&rules);
}

static bool is_number(Cell cell)
{
    return form_is_decimal(cell.form) || number_is_valid(cell);
}

static bool rule_lists(const Rule *rule, Cell cell)
{
    char buffer[CELL_PRINT_MAX];
    if (rule->type == TYPE_BOOLEAN)
        type_canonical(TYPE_BOOLEAN, &(TimestampFormat){0}, &cell, buffer);
    bool by_value = rule->numbers->len && is_number(cell);
    const GArray *listed = by_value ? rule->numbers : rule->texts;
    return listed->len && bsearch(&cell, listed->data, listed->len, sizeof cell,
                                  by_value ? number_order : text_order);
}

static Breach time_breach(const Rule *rule, int64_t time)
{
    return time < rule->times.from  ? BREACH_BELOW
           : time >= rule->times.to ? BREACH_ABOVE
                                    : BREACH_NONE;
}

/* In microseconds, which count every year, however fine the column turns out to be. */
static Breach timestamp_breach(const Rule *rule, Cell cell)
{
    Stamp stamp;
    return timestamp_parse(cell, &stamp)
               ? time_breach(rule, stamp.wall_seconds * G_USEC_PER_SEC + stamp.nanos / 1000)
               : BREACH_KIND;
}

static inline Breach cell_breach(const Rule *rule, Cell cell)
{
    if (cell.form == FORM_EMPTY)
        return rule->section->required ? BREACH_EMPTY : BREACH_NONE;
    if ((rule->least.form || rule->most.form) && !is_number(cell))
        return BREACH_KIND;
    if (rule->least.form && cell_compare_number(cell, rule->least) < 0)
        return BREACH_BELOW;
    if (rule->most.form && cell_compare_number(cell, rule->most) > 0)
        return BREACH_ABOVE;
    if (rule->texts && !rule_lists(rule, cell))
        return BREACH_UNLISTED;
    return rule->bounds_times ? timestamp_breach(rule, cell) : BREACH_NONE;
}

static char *breach_describe(const Rule *rule, Breach breach, const char *value)
{
    if (breach == BREACH_EMPTY)
        return g_strdup("is empty, but a value is required");
    char *const *raw = rule->section->raw;
    g_autofree char *shown = text_excerpt(value, strlen(value));
    if (breach == BREACH_KIND)
        return g_strdup_printf("\"%s\" cannot be compared with the minimum or maximum", shown);
    if (breach == BREACH_UNLISTED) {
        g_autofree char *listed = text_excerpt(raw[COLUMN_ENUM], strlen(raw[COLUMN_ENUM]));
        return g_strdup_printf("\"%s\" is not one of %s", shown, listed);
    }
    return breach == BREACH_BELOW
               ? g_strdup_printf("\"%s\" is below the minimum of %s", shown, raw[COLUMN_MINIMUM])
               : g_strdup_printf("\"%s\" is above the maximum of %s", shown, raw[COLUMN_MAXIMUM]);
}

static void breach_report(ColumnRules *rules, const Rule *rule, Breach breach, const Block *block,
                          size_t row)
{
    if (rules->problems.count >= PROBLEMS_LISTED) {
        rules->problems.count++;
        return;
    }
    g_autofree char *value = rule->column == THE_TIME
                                 ? time_dup(&rule->format, block->times[row])
                                 : cell_dup(vector_get(&block->columns[rule->column], row));
    g_autofree char *what = breach_describe(rule, breach, value);
    int64_t line = block->lines ? block->lines[row] : 0;
    g_autofree char *key = line ? NULL : key_describe(rules->schema, block, row);
    problems_add(&rules->problems, line, rule->section->name, "%s%s%s", what,
                 key ? ", in the row " : "", key ?: "");
}

/* The first row from @row on that breaks @rule, or the count of rows. */
static size_t rule_scan(const Rule *rule, const Block *block, size_t row, Breach *breach)
{
    for (; row < block->rows; row++) {
        Breach found = rule->column == THE_TIME
                           ? time_breach(rule, block->times[row])
                           : cell_breach(rule, vector_get(&block->columns[rule->column], row));
        if (found) {
            *breach = found;
            break;
        }
    }
    return row;
}

Block *column_rules_apply(ColumnRules *rules, const Block *block, bool *blanked)
{
    Block *copy = NULL;
    for (size_t i = 0; i < rules->rules->len; i++) {
        Rule *rule = &g_array_index(rules->rules, Rule, i);
        Breach breach = BREACH_NONE;
        for (size_t row = 0; (row = rule_scan(rule, block, row, &breach)) < block->rows; row++) {
            if (breach == BREACH_EMPTY && rules->keeps_empty &&
                !schema_is_key(rules->schema, rule->column)) {
                rules->in_doubt = true;
            } else if (!rule->blanks) {
                breach_report(rules, rule, breach, block, row);
            } else {
                if (!copy)
                    block_append(copy = block_new(block->count, block->rows), block, 0,
                                 block->rows);
                vector_set(&copy->columns[rule->column], row, (Cell){.form = FORM_EMPTY});
                if (!rule->blanked++ && block->lines)
                    rule->first_line = block->lines[row];
                if (blanked)
                    blanked[row] = true;
            }
        }
    }
    return copy ?: block_ref(block);
}

bool column_rules_conclude(const ColumnRules *rules, const char *name, GString *notes,
                           GError **error)
{
    if (!problems_check(&rules->problems, ERROR_REFUSED, name, error))
        return false;
    for (size_t i = 0; i < rules->rules->len; i++) {
        const Rule *rule = &g_array_index(rules->rules, Rule, i);
        if (rule->blanked)
            notes_add(notes, "column \"%s\": blanked %" PRId64 " invalid cell%s",
                      rule->section->name, rule->blanked, rule->blanked == 1 ? "" : "s");
        if (rule->first_line)
            g_string_append_printf(notes, "%s on line %" PRId64,
                                   rule->blanked == 1 ? "" : ", the first", rule->first_line);
    }
    return true;
}

bool column_rules_leave_doubt(const ColumnRules *rules)
{
    return rules->in_doubt;
}
