#include "store/change/intake/repeats_advice.h"

#include "store/base/advice.h"
#include "store/change/intake/panel.h"
#include "store/input/syntax/words.h"

/* Rows also repeat where only a part of the time was taken for it. */
static void advise_time(GString *advice, const Schema *schema)
{
    const Column *column = NULL;
    for (size_t i = 0; schema->time_name && i < schema->count; i++) {
        if (name_is_calendar(schema->columns[i].name) &&
            !(column && name_is_component(column->name, COMPONENT_HOUR)))
            column = &schema->columns[i];
    }
    if (!column)
        return;
    g_string_append_printf(advice, "if \"%s\" holds the time or a part of it, ", column->name);
    g_autofree char *time = settings_join((const char *[]){schema->time_name, column->name, NULL});
    if (name_is_component(column->name, COMPONENT_HOUR) && type_is_numeric(column->type) &&
        schema->time.precision <= PRECISION_DATE)
        g_string_append_printf(advice, "set `time = %s`; ", time);
    else
        g_string_append(advice, "list the columns that do in `time`; ");
}

static void advise_keys(GString *advice, const Batch *batch, const Schema *schema)
{
    bool complete = true;
    g_auto(GStrv) choices =
        batch->schema->key_count ? NULL : panel_keys_suggest(batch, schema, &complete);
    g_string_append(advice, "if these are different series, ");
    if (!choices || !*choices)
        g_string_append(advice, "list the columns that tell them apart in `keys`");
    for (GStrv keys = choices; keys && *keys; keys++)
        g_string_append_printf(advice, "%s `keys = %s`%s", keys == choices ? "set" : " or", *keys,
                               complete ? "" : " and `duplicates = keep`");
    g_string_append(advice, "; ");
}

static char *advise(const Batch *batch, const Schema *schema)
{
    GString *advice = g_string_new(NULL);
    advise_time(advice, schema);
    advise_keys(advice, batch, schema);
    if (!schema->time.zoned && schema->time.precision > PRECISION_DATE)
        g_string_append(advice, "if the clocks were put back then, name the zone, as in "
                                "`timezone = Europe/Berlin`; ");
    g_string_append(advice, "otherwise set `duplicates = keep` or `duplicates = first` or "
                            "`duplicates = last`");
    advice->str[0] = g_ascii_toupper(advice->str[0]);
    return g_string_free(advice, false);
}

void repeats_refuse(const Batch *batch, const Schema *schema, const char *input_name,
                    GError **error)
{
    g_autoptr(GError) list = NULL;
    problems_check(&batch->repeats.refused, ERROR_REFUSED, input_name, &list);
    g_autofree char *advice = advise(batch, schema);
    advice_attach(json_array_get(error_problems(list), 0), advice);

    /* The advice ends the first line, which is the one that the log keeps. */
    g_auto(GStrv) lines = g_strsplit(list->message, "\n", 2);
    error_set(error, ERROR_REFUSED, "%s. %s%s%s", lines[0], advice, lines[1] ? "\n" : "",
              lines[1] ?: "");
    if (error)
        error_attach_problems(*error, error_problems(list));
}
