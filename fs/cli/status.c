/* seriesfs status: a line for each dataset, and an exit status for cron. */
#include "fs/tree/status.h"

#include <inttypes.h>

#include "fs/cli/command.h"
#include "store/base/text.h"

enum {
    FIELDS = 6,
    NAMES_LISTED = 10,
};

static bool needs_attention(const Status *status)
{
    return status->is_late || status->waiting || status->damage;
}

static char *describe(const Status *status)
{
    if (status->damage)
        return g_strconcat("damaged: ", status->damage, NULL);
    GString *text = g_string_new(NULL);
    if (status->is_late)
        g_string_append_printf(text, "late since %s", status->due ?: "long ago");
    if (status->waiting)
        g_string_append_printf(text, "%s%" PRId64 " in rejected/", text->len ? ", " : "",
                               status->waiting);
    return g_string_free(g_string_append(text, text->len ? "" : "ok"), false);
}

static void add_fields(GPtrArray *fields, const Status *status)
{
    g_ptr_array_add(fields, text_printable(status->name, -1, ""));
    g_ptr_array_add(fields,
                    status->version ? g_strdup_printf("%" PRId64, status->version) : g_strdup("-"));
    g_ptr_array_add(fields, g_strdup_printf("%" PRId64, status->rows));
    g_ptr_array_add(fields, g_strdup(status->newest_time ?: "-"));
    g_ptr_array_add(fields, g_strdup(status->last_delivery ?: "-"));
    g_ptr_array_add(fields, describe(status));
}

static void print_table(const GPtrArray *statuses)
{
    static const char *const TITLES[FIELDS] = {"DATASET",     "VERSION",       "ROWS",
                                               "NEWEST TIME", "LAST DELIVERY", "STATE"};
    g_autoptr(GPtrArray) fields = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < FIELDS; i++)
        g_ptr_array_add(fields, g_strdup(TITLES[i]));
    for (size_t i = 0; i < statuses->len; i++)
        add_fields(fields, statuses->pdata[i]);

    long widths[FIELDS] = {0};
    for (size_t i = 0; i < fields->len; i++)
        widths[i % FIELDS] = MAX(widths[i % FIELDS], g_utf8_strlen(fields->pdata[i], -1));
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < fields->len; i++) {
        const char *field = fields->pdata[i];
        if (i % FIELDS == FIELDS - 1)
            g_string_append_printf(text, "%s\n", field);
        else
            g_string_append_printf(text, "%s%*s", field,
                                   (int)(widths[i % FIELDS] - g_utf8_strlen(field, -1) + 2), "");
    }
    terminal_printf(stdout, "%s", text->str);
}

static void print_json(const Status *status)
{
    g_autoptr(json_t) json = json_pack(
        "{ss so sI ss? ss? sI ss? ss? sb ss?}", "dataset", status->name, "version",
        status->version ? json_integer(status->version) : json_null(), "rows",
        (json_int_t)status->rows, "newest_time", status->newest_time, "last_delivery",
        status->last_delivery, "waiting", (json_int_t)status->waiting, "expect", status->expect,
        "due", status->due, "late", status->is_late, "damage", status->damage);
    command_print(json, "");
}

static void raise_alarm(const GPtrArray *statuses)
{
    g_autoptr(GString) names = g_string_new(NULL);
    size_t count = 0;
    for (size_t i = 0; i < statuses->len; i++) {
        const Status *status = statuses->pdata[i];
        if (needs_attention(status) && count++ < NAMES_LISTED)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", status->name);
    }
    if (count > NAMES_LISTED)
        g_string_append_printf(names, " and %zu more", count - NAMES_LISTED);
    if (!count)
        return;
    terminal_printf(stderr, "seriesfs: %s need%s attention\n", names->str, count == 1 ? "s" : "");
    command_set_failed();
}

/* Leaves only the dataset that is named. */
static bool narrow(GPtrArray *statuses, Store *store, const char *name, GError **error)
{
    for (guint i = statuses->len; i--;)
        if (!g_str_equal(((const Status *)statuses->pdata[i])->name, name))
            g_ptr_array_remove_index(statuses, i);
    g_autoptr(Dataset) dataset = statuses->len ? NULL : target_find_dataset(store, name, error);
    return statuses->len || dataset;
}

static bool status_run(char **arguments, GError **error)
{
    g_autoptr(Store) store = target_inspect_store(arguments[0], error);
    g_autoptr(GPtrArray) statuses = store ? status_list(store, error) : NULL;
    if (!statuses || (arguments[1] && !narrow(statuses, store, arguments[1], error)))
        return false;
    if (!command_prints_json())
        print_table(statuses);
    for (size_t i = 0; command_prints_json() && i < statuses->len; i++)
        print_json(statuses->pdata[i]);
    raise_alarm(statuses);
    return true;
}

const Command STATUS_COMMAND = {
    .name = "status",
    .usage = "STORE [DATASET]",
    .summary = "Show how each dataset stands, and fail if one is late or has refused files.",
    .details = "A dataset is late once its next row is due, by `expect` and `delay` in its\n"
               "settings. With --json, each dataset is an object on a line of its own.",
    .example = "  seriesfs status ~/store\n"
               "  seriesfs status ~/store demand --json",
    .min_arguments = 1,
    .max_arguments = 2,
    .has_json = true,
    .run = status_run,
};
