#include "fs/job/sync.h"

#include <inttypes.h>

#include "fs/job/change.h"
#include "fs/job/mount_lock.h"
#include "fs/job/sources.h"
#include "fs/job/target.h"

static void moved_print(GPtrArray *parts, Moved moved, const char *verb)
{
    if (moved.first < moved.last)
        g_ptr_array_add(parts, g_strdup_printf("%s versions %" PRId64 "-%" PRId64, verb,
                                               moved.first, moved.last));
    else if (moved.last)
        g_ptr_array_add(parts, g_strdup_printf("%s version %" PRId64, verb, moved.last));
    else if (moved.has_records)
        g_ptr_array_add(parts, g_strdup_printf("%s its log, tags and settings", verb));
}

/* Empty if nothing happened. */
static char *result_print(const SyncResult *result, bool dry_run)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new_null_terminated(0, g_free, true);
    for (size_t i = 0; i < result->notes->len; i++)
        g_ptr_array_add(parts, g_strdup(result->notes->pdata[i]));
    moved_print(parts, result->fetched, dry_run ? "would fetch" : "fetched");
    if (result->merged)
        g_ptr_array_add(parts, dry_run
                                   ? g_strdup("would merge its branch")
                                   : g_strdup_printf("merged as version %" PRId64, result->merged));
    moved_print(parts, result->sent, dry_run ? "would send" : "sent");
    return parts->len ? g_strjoinv("; ", (char **)parts->pdata) : g_strdup("");
}

static json_t *moved_to_json(Moved moved)
{
    return moved.has_records
               ? json_pack("{sI so so}", "versions",
                           (json_int_t)(moved.last ? moved.last - moved.first + 1 : 0), "first",
                           moved.last ? json_integer(moved.first) : json_null(), "last",
                           moved.last ? json_integer(moved.last) : json_null())
               : json_null();
}

static json_t *result_to_json(const SyncResult *result)
{
    json_t *notes = json_array();
    for (size_t i = 0; i < result->notes->len; i++)
        json_array_append_new(notes, json_string(result->notes->pdata[i]));
    return json_pack("{ss so so ss? so so}", "dataset", result->name, "fetched",
                     moved_to_json(result->fetched), "sent", moved_to_json(result->sent), "branch",
                     result->branch, "merged",
                     result->merged ? json_integer(result->merged) : json_null(), "notes", notes);
}

/* Two unrelated datasets with one name are one problem. Those not tried must not hide the cause. */
static void problems_fail(const GPtrArray *results, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(json_t) problems = json_array();
    const SyncResult *first = NULL, *last = NULL;
    int untried = 0;
    for (size_t i = 0; i < results->len; i++) {
        const SyncResult *result = results->pdata[i];
        if (!result->problem ||
            (last && !last->is_untried && g_str_equal(last->name, result->name)))
            continue;
        untried += result->is_untried;
        if (!result->is_untried) {
            g_string_append_printf(text, "%s%s: %s", first ? "\n" : "", result->name,
                                   result->problem->message);
            first = first ?: result;
        }
        json_t *problem = result_to_json(result);
        json_object_update_new(problem, failure_to_json(result->problem));
        json_array_append_new(problems, problem);
        last = result;
    }
    if (!first)
        return;
    if (untried)
        g_string_append_printf(text, "\n%d more dataset%s not tried", untried,
                               untried == 1 ? " was" : "s were");
    error_set(error, error_code(first->problem), "%s", text->str);
    error_attach_problems(*error, problems);
}

static Outcome *outcome_of_results(const GPtrArray *results, const Remote *remote, bool dry_run)
{
    GString *text = g_string_new(NULL);
    json_t *datasets = json_array();
    int unchanged = 0;
    for (size_t i = 0; i < results->len; i++) {
        const SyncResult *result = results->pdata[i];
        g_autofree char *line = result_print(result, dry_run);
        if (*line)
            g_string_append_printf(text, "%s%s: %s", text->len ? "\n" : "", result->name, line);
        unchanged += !*line && !result->problem;
        json_array_append_new(datasets, result_to_json(result));
    }
    if (unchanged || !results->len)
        g_string_append_printf(text, "%s%d dataset%s unchanged", text->len ? "\n" : "", unchanged,
                               unchanged == 1 ? "" : "s");
    RemoteTraffic traffic = remote_traffic(remote);
    g_autofree char *location = g_utf8_make_valid(remote_location(remote), -1);
    return outcome_new(json_pack("{ss ss so sI sI sI sb}", "result", "synced", "remote", location,
                                 "datasets", datasets, "requests", (json_int_t)traffic.requests,
                                 "bytes_fetched", (json_int_t)traffic.bytes_fetched, "bytes_sent",
                                 (json_int_t)traffic.bytes_sent, "dry_run", dry_run),
                       g_string_free(text, false));
}

Outcome *job_sync(const char *path, const char *location, SyncRequest request, GError **error)
{
    request.user = job_origin(NULL, NULL, NULL).user;
    g_autoptr(Remote) remote = remote_find(location, error);
    if (!remote)
        return NULL;
    g_autoptr(GError) cause = NULL;
    g_autoptr(Store) store = request.dry_run ? target_inspect_store(path, &cause)
                                             : target_open_store(path, false, &cause);
    g_autoptr(StandIn) stand_in = NULL;
    if (!stand_in_if_missing(request.fetches, &cause, &stand_in, error))
        return NULL;
    /* With the arguments swapped, a new store would spoil the folder that was meant as a remote. */
    if (stand_in && !request.dry_run &&
        !(sync_check_remote(stand_in, remote, &request, error) &&
          (store = target_open_store(path, true, error))))
        return NULL;
    g_autoptr(GPtrArray) results = store_sync(store ?: stand_in, remote, &request, error);
    if (!results)
        return NULL;
    if (request.fetches && !request.dry_run)
        mount_outlast_names(store_directory(store));
    problems_fail(results, error);
    return outcome_of_results(results, remote, request.dry_run);
}
