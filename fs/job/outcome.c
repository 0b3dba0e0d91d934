#include "fs/job/outcome.h"

#include <inttypes.h>

Outcome *outcome_new(json_t *json, char *text)
{
    Outcome *outcome = g_new(Outcome, 1);
    *outcome = (Outcome){json, text};
    return outcome;
}

void outcome_free(Outcome *outcome)
{
    json_decref(outcome->json);
    g_free(outcome->text);
    g_free(outcome);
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

Outcome *outcome_of_entry(const char *name, const LogEntry *entry, bool dry_run)
{
    GString *text = g_string_new(name);
    if (entry->result == RESULT_COMMITTED)
        g_string_append_printf(text, ": %s version %" PRId64, dry_run ? "would be" : "committed",
                               entry->version);
    else
        g_string_append(text, ": no change");
    append_counts(text, &entry->counts);
    if (*entry->notes)
        g_string_append_printf(text, " (%s)", entry->notes);
    return outcome_new(entry_to_json(name, entry, dry_run), g_string_free(text, false));
}

/* The kinds of failure that programs can tell apart. */
static const char *failure_name(ErrorCode code)
{
    static const char *const NAMES[] = {
        [ERROR_REFUSED] = "refused",     [ERROR_CLASH] = "clash",
        [ERROR_NO_ROWS] = "no_rows",     [ERROR_USAGE] = "usage",
        [ERROR_NOT_FOUND] = "not_found", [ERROR_EXISTS] = "exists",
        [ERROR_NOT_EMPTY] = "not_empty", [ERROR_DENIED] = "denied",
        [ERROR_BUSY] = "busy",           [ERROR_DAMAGED] = "damaged",
        [ERROR_FULL] = "full",           [ERROR_ACCIDENT] = "accident",
        [ERROR_CANCELLED] = "cancelled", [ERROR_STALE] = "version_conflict",
        [ERROR_CONFLICT] = "conflict",
    };
    return code < G_N_ELEMENTS(NAMES) && NAMES[code] ? NAMES[code] : "system";
}

json_t *failure_to_json(const GError *error)
{
    g_autofree char *message = g_utf8_make_valid(error->message, -1);
    json_t *problems = error_problems(error);
    return json_pack("{ss ss ss so}", "result", "rejected", "error",
                     failure_name(error_code(error)), "message", message, "problems",
                     problems ? json_incref(problems) : json_array());
}
