#include "fs/job/change.h"

#include "store/base/suggest.h"
#include "store/change/arrival.h"
#include "store/change/draft/difference.h"
#include "store/edit/edit.h"
#include "store/select/history.h"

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

Outcome *job_dry_run(const Prepared *prepared, const char *name, const Origin *origin,
                     ChangesSink show_changes, GError **error)
{
    g_auto(DiffSides) sides = {0};
    if (show_changes && !draft_sides_open(prepared->draft, &sides, error))
        return NULL;
    g_autoptr(Source) changes = show_changes ? history_between(&sides) : NULL;
    if (changes && !show_changes(changes, error))
        return NULL;
    g_autoptr(LogEntry) preview = prepared_preview(prepared, origin);
    return outcome_of_entry(name, preview, true);
}

bool job_aim(Change *change, Store *store, const char *name, GError **error)
{
    if (!name_check(name, error))
        return false;
    g_autoptr(GError) cause = NULL;
    g_autoptr(Dataset) dataset = dataset_find(store, name, &cause);
    change->dataset = dataset ? dataset->id : 0;
    change->new_name = name;
    return error_is(cause, ERROR_NOT_FOUND) || error_pass(error, &cause);
}

/* A change's files, each held against the last one of its name. */
typedef struct {
    InputFile *files; /* those that are not mere repeats */
    Change *changes;  /* one for each of them, as if it came alone */
    size_t count;
    GPtrArray *arrivals;
    Arrival *repeated; /* the last that was left out */
    GPtrArray *memos;
} Arrivals;

static void arrivals_clear(Arrivals *arrivals)
{
    g_ptr_array_unref(arrivals->arrivals);
    g_ptr_array_unref(arrivals->memos);
    arrival_free(arrivals->repeated);
    g_free(arrivals->files);
    g_free(arrivals->changes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arrivals, arrivals_clear)

/* Narrows @change to what is new. */
static bool arrivals_open(Arrivals *arrivals, Store *store, Change *change,
                          const char *const *names, GError **error)
{
    for (size_t i = 0; i < change->file_count; i++) {
        InputFile *file = &arrivals->files[arrivals->count];
        Change *alone = &arrivals->changes[arrivals->count];
        *file = change->files[i];
        *alone = *change;
        alone->input_name = names[i];
        Arrival *arrival = names[i] ? arrival_open(store, alone, file, NULL, error) : NULL;
        if (names[i] && !arrival)
            return false;
        if (arrival && arrival_repeats(arrival, NULL) == REPEAT_YES) {
            arrival_free(arrivals->repeated);
            arrivals->repeated = arrival;
            continue;
        }
        if (arrival)
            g_ptr_array_add(arrivals->arrivals, arrival);
        arrivals->count++;
    }
    change->files = arrivals->files;
    change->file_count = arrivals->count;
    change->whole_data = arrivals->count == 1 ? arrivals->changes->whole_data : NULL;
    return true;
}

static const Arrival *arrivals_find_grown(const Arrivals *arrivals)
{
    for (size_t i = 0; i < arrivals->arrivals->len; i++)
        if (arrival_has_grown(arrivals->arrivals->pdata[i]))
            return arrivals->arrivals->pdata[i];
    return NULL;
}

/* Has the commit that @origin describes store all the receipts. */
static bool arrivals_sign(Arrivals *arrivals, Origin *origin, GError **error)
{
    for (size_t i = 0; i < arrivals->arrivals->len; i++) {
        Origin signed_alone = {0};
        if (!arrival_sign(arrivals->arrivals->pdata[i], NULL, &signed_alone, error))
            return false;
        if (!signed_alone.memo_name)
            continue;
        g_ptr_array_add(arrivals->memos, (char *)signed_alone.memo_name);
        g_ptr_array_add(arrivals->memos, (char *)signed_alone.memo_value);
    }
    origin->more_memos = (const char *const *)arrivals->memos->pdata;
    return true;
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

Outcome *job_change_by_files(Store *store, const char *name, Change change,
                             const char *const *names, Origin origin, bool dry_run,
                             ChangesSink show_changes, GError **error)
{
    g_auto(Arrivals) arrivals = {
        .files = g_new(InputFile, change.file_count + 1),
        .changes = g_new(Change, change.file_count + 1),
        .arrivals = g_ptr_array_new_with_free_func((GDestroyNotify)arrival_free),
        .memos = g_ptr_array_new_null_terminated(2, NULL, true),
    };
    if (!job_aim(&change, store, name, error) ||
        (names && !arrivals_open(&arrivals, store, &change, names, error)))
        return NULL;
    if (arrivals.repeated && !arrivals.count)
        return skip(arrivals.repeated, name, &origin, REPEAT_NOTE, dry_run, error);

    g_autoptr(GError) cause = NULL;
    g_autoptr(Prepared) prepared = edit_prepare(store, &change, origin.user, &cause);
    const Arrival *grown = error_is(cause, ERROR_NO_ROWS) ? arrivals_find_grown(&arrivals) : NULL;
    if (grown)
        return skip(grown, name, &origin, cause->message, dry_run, error);
    error_pass(error, &cause);
    if (dry_run)
        return prepared ? job_dry_run(prepared, name, &origin, show_changes, error) : NULL;
    LogEntry *entry = prepared && arrivals_sign(&arrivals, &origin, error)
                          ? prepared_publish(prepared, &origin, error)
                          : NULL;
    if (entry && arrivals.arrivals->len)
        arrival_committed(arrivals.arrivals->pdata[0], entry);
    return job_conclude(store, name, &origin, entry, error);
}

Outcome *job_change(Store *store, const char *name, Change change, const Origin *origin,
                    bool dry_run, GError **error)
{
    return job_change_by_files(store, name, change, NULL, *origin, dry_run, NULL, error);
}
