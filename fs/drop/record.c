#include "fs/drop/record.h"

#include <pwd.h>
#include <unistd.h>

#include "fs/drop/rejected.h"
#include "fs/tree/edit_folder.h"
#include "store/base/system_log.h"

char *user_name(uid_t user)
{
    if (user == getuid())
        return g_strdup(g_get_user_name());
    struct passwd entry, *found = NULL;
    char strings[4096];
    getpwuid_r(user, &entry, strings, sizeof strings, &found);
    return found ? g_strdup(found->pw_name) : g_strdup_printf("%u", user);
}

const char *action_name(const Node *folder)
{
    if (!folder)
        return "recover";
    if (node_is_for_editing(folder))
        return "edit";
    if (folder->kind == NODE_REPLACE)
        return mode_name(MODE_REPLACE);
    return folder->kind == NODE_DROP_FOLDER ? mode_name(folder->mode) : "settings";
}

static void report_unlogged(const Origin *origin, Result result, const GError *error)
{
    system_log(LOG_ERR, "cannot log that %s was %s: %s", origin->source, result_name(result),
               error->message);
}

/* The file is moved before the entry is made, since recovery deletes a spool that the log names. */
static void keep_and_log(Store *store, const Node *folder, const SpoolLabel *label, Spool *spool,
                         Result result, const char *reason)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Dataset) dataset = dataset_load(store, label->dataset, &error);
    if (error_is(error, ERROR_NOT_FOUND)) {
        system_log(LOG_WARNING, "%s is discarded, as its dataset has been removed", label->name);
        if (spool)
            spool_remove(spool);
        return;
    }
    g_clear_error(&error);
    rejected_keep(store, label, spool, reason);
    g_autofree char *user = user_name(label->user);
    Origin origin = {.user = user, .action = action_name(folder), .source = label->name};
    if (!log_record(store, label->dataset, &origin, result, reason, &error))
        report_unlogged(&origin, result, error);
}

void record_refusal(Store *store, const Node *folder, const SpoolLabel *label, Spool *spool,
                    const GError *refusal)
{
    keep_and_log(store, folder, label, spool, RESULT_REJECTED, refusal->message);
}

bool record_skip(Store *store, int64_t dataset, const Arrival *arrival, const Origin *origin,
                 const char *reason)
{
    g_autoptr(GError) error = NULL;
    bool is_logged = false;
    if (arrival)
        arrival_log_skip(arrival, origin, reason, &is_logged, &error);
    else
        is_logged = log_record(store, dataset, origin, RESULT_SKIPPED, reason, &error);
    if (error)
        report_unlogged(origin, RESULT_SKIPPED, error);
    return is_logged;
}

void record_notice(Store *store, const Node *folder, const SpoolLabel *label, const char *reason)
{
    keep_and_log(store, folder, label, NULL, RESULT_SKIPPED, reason);
}
