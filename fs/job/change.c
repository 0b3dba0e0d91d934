#include "fs/job/change.h"

#include "store/base/suggest.h"
#include "store/change/arrival.h"

bool job_parse_mode(const char *name, Mode *mode, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (mode_parse(name, mode, &cause))
        return true;

    const char *names[MODE_DELETE + 2] = {NULL};
    for (Mode each = MODE_UPDATE; each <= MODE_DELETE; each++)
        names[each] = mode_name(each);
    g_autofree char *ending = suggest_ending(name, names, "");
    return fail(error, ERROR_USAGE, "%s%s", cause->message, ending);
}

bool job_check_change(Mode mode, const char *interval, char *const *overrides, GError **error)
{
    if (interval && mode != MODE_REPLACE && mode != MODE_DELETE)
        return fail(error, ERROR_USAGE, "--interval needs --mode replace or --mode delete");
    for (; overrides && *overrides; overrides++)
        if (!strchr(*overrides, '='))
            return fail(error, ERROR_USAGE, "--set takes KEY=VALUE, not \"%s\"", *overrides);
    return true;
}

Origin job_origin(const char *action, const char *source, const char *message)
{
    return (Origin){
        .user = g_get_user_name(), .action = action, .source = source, .message = message};
}

void job_log(Store *store, const char *name, const Origin *origin, Result result, const char *notes)
{
    g_autoptr(Dataset) dataset = dataset_find(store, name, NULL);
    if (dataset)
        log_record(store, dataset->id, origin, result, notes, NULL);
}

Outcome *job_conclude(Store *store, const char *name, const Origin *origin, LogEntry *entry,
                      GError **error)
{
    if (!entry) {
        job_log(store, name, origin, RESULT_REJECTED, (*error)->message);
        return NULL;
    }
    Outcome *outcome = outcome_of_entry(name, entry, false);
    log_entry_free(entry);
    store_checkpoint(store);
    return outcome;
}

static bool change_aim(Change *change, Store *store, const char *name, GError **error)
{
    if (!name_check(name, error))
        return false;
    g_autoptr(GError) cause = NULL;
    g_autoptr(Dataset) dataset = dataset_find(store, name, &cause);
    change->dataset = dataset ? dataset->id : 0;
    change->new_name = name;
    return error_is(cause, ERROR_NOT_FOUND) || error_pass(error, &cause);
}

static Outcome *skip(const Arrival *arrival, const char *name, const Origin *origin,
                     const char *reason, bool dry_run, GError **error)
{
    bool is_logged;
    if (!dry_run && !arrival_log_skip(arrival, origin, reason, &is_logged, error))
        return NULL;
    g_autoptr(LogEntry) entry = log_entry_new(origin, RESULT_SKIPPED, reason);
    return outcome_of_entry(name, entry, dry_run);
}

Outcome *job_change_by_file(Store *store, const char *name, Change change, InputFile *file,
                            Origin origin, bool dry_run, GError **error)
{
    g_autoptr(Arrival) arrival = NULL;
    if (!change_aim(&change, store, name, error) ||
        (file && !(arrival = arrival_open(store, &change, file, NULL, error))))
        return NULL;
    if (arrival && arrival_repeats(arrival, NULL) == REPEAT_YES)
        return skip(arrival, name, &origin, REPEAT_NOTE, dry_run, error);

    g_autoptr(GError) cause = NULL;
    g_autoptr(Prepared) prepared = change_prepare(store, &change, &cause);
    if (arrival && arrival_has_grown(arrival) && error_is(cause, ERROR_NO_ROWS))
        return skip(arrival, name, &origin, cause->message, dry_run, error);
    error_pass(error, &cause);
    if (dry_run) {
        g_autoptr(LogEntry) preview = prepared ? prepared_preview(prepared, &origin) : NULL;
        return preview ? outcome_of_entry(name, preview, true) : NULL;
    }
    LogEntry *entry = prepared && (!arrival || arrival_sign(arrival, NULL, &origin, error))
                          ? prepared_publish(prepared, &origin, error)
                          : NULL;
    if (entry && arrival)
        arrival_committed(arrival, entry);
    return job_conclude(store, name, &origin, entry, error);
}

Outcome *job_change(Store *store, const char *name, Change change, const Origin *origin,
                    bool dry_run, GError **error)
{
    return job_change_by_file(store, name, change, NULL, *origin, dry_run, error);
}
