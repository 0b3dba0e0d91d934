#include "fs/tree/status.h"

#include <inttypes.h>

#include "store/change/intake/mode.h"
#include "store/db/log.h"
#include "store/db/query.h"
#include "store/db/version.h"
#include "store/output/spreadsheet.h"

static const char HEADER[] =
    "dataset,version,rows,newest_time,last_delivery,waiting,expect,due,late,damage\n";

static void status_free(void *data)
{
    Status *status = data;
    g_free(status->name);
    g_free(status->newest_time);
    g_free(status->last_delivery);
    g_free(status->expect);
    g_free(status->due);
    g_free(status->damage);
    g_free(status);
}

/* NULL beyond the years that can be printed. */
static char *moment_dup(int64_t moment)
{
    static const TimeFormat SECONDS = {.precision = PRECISION_SECONDS, .zoned = true};
    int64_t time;
    return time_from_seconds(&SECONDS, floor_divide(moment, G_USEC_PER_SEC), 0, &time)
               ? time_dup(&SECONDS, time)
               : NULL;
}

/* A refusal is a file with its reason, or either of them alone. */
static bool count_waiting(Store *store, int64_t dataset, int64_t *count, GError **error)
{
    g_autofree char *path = store_rejected_directory(store, dataset);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDir) directory = g_dir_open(path, 0, &cause);
    if (!directory)
        return g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_NOENT) ||
               error_pass(error, &cause);
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const char *name; (name = g_dir_read_name(directory));) {
        size_t suffix =
            g_str_has_suffix(name, STORE_REASON_SUFFIX) ? strlen(STORE_REASON_SUFFIX) : 0;
        g_hash_table_add(files, g_strndup(name, strlen(name) - suffix));
    }
    *count = g_hash_table_size(files);
    return true;
}

static bool is_delivery(const LogEntry *entry)
{
    Mode mode;
    return entry->result != RESULT_REJECTED && mode_parse(entry->action, &mode, NULL);
}

/* After the last day of a month, the next row is that of the last day of another. */
static int64_t next_row_time(Lag step, const TimeFormat *format, int64_t time)
{
    int64_t tomorrow = lag_add((Lag){.days = 1}, format, time), start, end;
    period_around((Period){.months = 1}, format, time, &start, &end);
    return step.months && tomorrow >= end
               ? lag_add((Lag){.days = -1}, format, lag_add(step, format, tomorrow))
               : lag_add(step, format, time);
}

static void judge(Status *status, const Settings *settings, const TimeFormat *format, int64_t last)
{
    Lag step;
    status->expect = g_strdup(settings_get(settings, "expect"));
    if (!status->expect || !lag_parse(status->expect, &step, NULL))
        return;
    int64_t due =
        time_to_moment(format, lag_add(settings->delay, format, next_row_time(step, format, last)));
    status->due = moment_dup(due);
    status->is_late = g_get_real_time() > due;
    status->changed_at = MAX(status->changed_at, status->is_late ? due : 0);
}

static bool status_load(Store *store, Status *status, GError **error)
{
    g_autoptr(Dataset) dataset = dataset_find(store, status->name, error);
    g_autoptr(LogEntry) delivery = NULL;
    if (!dataset || !count_waiting(store, dataset->id, &status->waiting, error) ||
        !log_find_last(store, dataset->id, is_delivery, &delivery, error))
        return false;
    status->version = dataset->head;
    status->last_delivery = delivery ? moment_dup(delivery->at) : NULL;
    status->changed_at = MAX(dataset->created_at, dataset->logged_at);

    g_autoptr(Version) version =
        dataset->head ? version_load(store, dataset->id, dataset->head, error) : NULL;
    if (dataset->head && !version)
        return false;
    status->rows = version ? version->rows : 0;
    if (version && version->rows && version->schema->time_name) {
        status->newest_time = time_dup(&version->schema->time, version->times.to - 1);
        judge(status, dataset->settings, &version->schema->time, version->times.to - 1);
    } else {
        judge(status, dataset->settings, &CLOCK_FORMAT,
              delivery ? delivery->at : dataset->created_at);
    }
    return true;
}

GPtrArray *status_list(Store *store, GError **error)
{
    g_autoptr(Txn) txn = txn_begin_read(store, error);
    g_auto(GStrv) names = txn ? dataset_list(store, error) : NULL;
    if (!names)
        return NULL;
    GPtrArray *statuses = g_ptr_array_new_with_free_func(status_free);
    for (char **name = names; *name; name++) {
        Status *status = g_new0(Status, 1);
        status->name = g_strdup(*name);
        g_autoptr(GError) cause = NULL;
        if (!status_load(store, status, &cause))
            status->damage = g_utf8_make_valid(cause->message, -1);
        g_ptr_array_add(statuses, status);
    }
    return statuses;
}

char *status_print_csv(const GPtrArray *statuses)
{
    GString *out = g_string_new(HEADER);
    for (size_t i = 0; i < statuses->len; i++) {
        const Status *status = statuses->pdata[i];
        spreadsheet_print(out, status->name, ',');
        if (status->damage) {
            g_string_append(out, ",,,,,,,,");
        } else {
            if (status->version)
                g_string_append_printf(out, "%" PRId64, status->version);
            const char *late = status->is_late ? "true" : "false";
            g_string_append_printf(out, ",%" PRId64 ",%s,%s,%" PRId64 ",%s,%s,%s,", status->rows,
                                   status->newest_time ?: "", status->last_delivery ?: "",
                                   status->waiting, status->expect ?: "", status->due ?: "", late);
        }
        spreadsheet_print(out, status->damage ?: "", '\n');
    }
    return g_string_free(out, false);
}
