/* Carries a change through for a command, and reports or logs how it ended. */
#include "fs/cli/command.h"

#include <inttypes.h>

Origin command_origin(const char *action, const char *source, const char *message)
{
    return (Origin){
        .user = g_get_user_name(), .action = action, .source = source, .message = message};
}

static json_t *entry_to_json(const char *name, const LogEntry *entry, bool dry_run)
{
    const Counts *counts = &entry->counts;
    return json_pack("{ss ss ss so sI sI sI sI sI ss ss sb}", "dataset", name, "action",
                     entry->action, "result", result_name(entry->result), "version",
                     entry->version ? json_integer(entry->version) : json_null(), "added",
                     (json_int_t)counts->added, "changed", (json_int_t)counts->changed, "removed",
                     (json_int_t)counts->removed, "unchanged", (json_int_t)counts->unchanged,
                     "discarded", (json_int_t)counts->discarded, "message", entry->message, "notes",
                     entry->notes, "dry_run", dry_run);
}

static void append_counts(GString *text, const Counts *counts)
{
    const struct {
        int64_t rows;
        const char *fate;
    } parts[] = {
        {counts->added, "added"},         {counts->changed, "changed"},
        {counts->removed, "removed"},     {counts->unchanged, "unchanged"},
        {counts->discarded, "discarded"},
    };
    bool first = true;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (!parts[i].rows)
            continue;
        const char *unit = parts[i].rows == 1 ? " row" : " rows";
        g_string_append_printf(text, ", %" PRId64 "%s %s", parts[i].rows, first ? unit : "",
                               parts[i].fate);
        first = false;
    }
}

static void entry_print(const char *name, const LogEntry *entry, bool dry_run)
{
    g_autoptr(GString) text = g_string_new(name);
    if (entry->result == RESULT_COMMITTED)
        g_string_append_printf(text, ": %s version %" PRId64, dry_run ? "would be" : "committed",
                               entry->version);
    else
        g_string_append(text, ": no change");
    append_counts(text, &entry->counts);
    if (*entry->notes)
        g_string_append_printf(text, " (%s)", entry->notes);

    g_autoptr(json_t) json = entry_to_json(name, entry, dry_run);
    command_print(json, text->str);
}

void command_log(Store *store, const char *name, const Origin *origin, Result result,
                 const char *notes)
{
    g_autoptr(Dataset) dataset = dataset_find(store, name, NULL);
    if (dataset)
        log_record(store, dataset->id, origin, result, notes, NULL);
}

bool command_conclude(Store *store, const char *name, const Origin *origin, LogEntry *entry,
                      GError **error)
{
    if (!entry) {
        command_log(store, name, origin, RESULT_REJECTED, (*error)->message);
        return false;
    }
    entry_print(name, entry, false);
    log_entry_free(entry);
    store_checkpoint(store);
    return true;
}

bool command_change(Store *store, const char *name, Change change, const Origin *origin,
                    bool dry_run, GError **error)
{
    if (!name_check(name, error))
        return false;
    g_autoptr(GError) cause = NULL;
    g_autoptr(Dataset) dataset = dataset_find(store, name, &cause);
    if (!dataset && !error_is(cause, ERROR_NOT_FOUND))
        return error_pass(error, &cause);
    change.dataset = dataset ? dataset->id : 0;
    change.new_name = name;

    g_autoptr(Prepared) prepared = change_prepare(store, &change, error);
    if (!dry_run) {
        LogEntry *entry = prepared ? prepared_publish(prepared, origin, error) : NULL;
        return command_conclude(store, name, origin, entry, error);
    }
    if (!prepared)
        return false;
    g_autoptr(LogEntry) preview = prepared_preview(prepared, origin);
    entry_print(name, preview, true);
    return true;
}
