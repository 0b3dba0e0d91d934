/* Ends a drop: it is committed, skipped or rejected, and the log says which. */
#include <pwd.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

#include "fs/drop/drop.h"
#include "fs/drop/rejected.h"
#include "store/base/file.h"

enum {
    STAMP_WAIT_SECONDS = 3
};

static char *user_name(uid_t user)
{
    if (user == getuid())
        return g_strdup(g_get_user_name());
    struct passwd entry, *found = NULL;
    char strings[4096];
    getpwuid_r(user, &entry, strings, sizeof strings, &found);
    return found ? g_strdup(found->pw_name) : g_strdup_printf("%u", user);
}

static const char *action_name(const Node *folder)
{
    if (!folder)
        return "recover";
    if (folder->kind == NODE_REPLACE)
        return mode_name(MODE_REPLACE);
    return folder->kind == NODE_DROP_FOLDER ? mode_name(folder->mode) : "settings";
}

static void record(Store *store, int64_t dataset, const Origin *origin, Result result,
                   const char *notes)
{
    g_autoptr(GError) error = NULL;
    if (!log_record(store, dataset, origin, result, notes, &error))
        syslog(LOG_ERR, "cannot log that %s was %s: %s", origin->source, result_name(result),
               error->message);
}

/* The file is moved before the entry is made, since recovery deletes a spool that the log names. */
void verdict_record_refusal(Store *store, const Node *folder, const SpoolLabel *label, Spool *spool,
                            const char *reason)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Dataset) dataset = dataset_load(store, label->dataset, &error);
    if (error_is(error, ERROR_NOT_FOUND)) {
        syslog(LOG_WARNING, "%s is discarded, as its dataset has been removed", label->name);
        if (spool)
            spool_remove(spool);
        return;
    }
    rejected_keep(store, label, spool, reason);
    g_autofree char *user = user_name(label->user);
    Origin origin = {.user = user, .action = action_name(folder), .source = label->name};
    record(store, label->dataset, &origin, RESULT_REJECTED, reason);
}

/*
 * The bytes of a file that filled the disk would keep it full. Its writer has been told, so only
 * what an earlier close or fsync had taken is kept.
 */
static void trim_if_disk_full(Drop *drop)
{
    if (error_is(drop->doom, ERROR_FULL) && spool_resize(&drop->spool, drop->flushed_size, NULL))
        drop_set_size(drop, drop->flushed_size);
}

/* After a bad append the committed start stays in the folder, so that the next one has a header. */
static bool restore_accepted(Drop *drop)
{
    Spool refused = drop->spool;
    if (!drop_respool(drop, NULL))
        return false;
    bool is_copied = file_copy(refused.fd, drop->accepted_size, drop->spool.fd, NULL);
    spool_close(&refused);
    if (!is_copied)
        return false;
    drop_set_size(drop, drop->accepted_size);
    drop->flushed_size = drop->size;
    drop->dirty = false;
    drop->generation++;
    g_clear_error(&drop->doom);
    return true;
}

void verdict_reject(Drop *drop, const GError *refusal)
{
    if (error_code(refusal) >= ERROR_DAMAGED)
        syslog(LOG_ERR, "%s", refusal->message);
    if (spool_open(&drop->spool, NULL))
        trim_if_disk_full(drop);
    SpoolLabel label = drop_label(drop);
    verdict_record_refusal(drop->drops->store, drop->folder, &label,
                           drop->size ? &drop->spool : NULL, refusal->message);
    spool_remove(&drop->spool);
    if (drop->accepted_size && restore_accepted(drop))
        return;
    drop->rejected = true;
    drop->dirty = false;
    drop->accepted_size = 0;
    drop_unlist(drop);
}

/* `rsync --inplace` and `install -p` set the mtime just after they close the file. */
static void await_stamp(Drop *drop, Ticket *ticket)
{
    Drops *drops = drop->drops;
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += STAMP_WAIT_SECONDS;

    barrier_set_ajar(&drops->barrier, ticket, true);
    pthread_mutex_lock(&drops->lock);
    for (int status = 0; !drop->stamped && status == 0;)
        status = pthread_cond_clockwait(&drops->stamped, &drops->lock, CLOCK_MONOTONIC, &deadline);
    pthread_mutex_unlock(&drops->lock);
    barrier_set_ajar(&drops->barrier, ticket, false);
}

static bool is_replay(Drop *drop, Ticket *ticket)
{
    if (drop->trial.refusal)
        return false; /* the writer has been told so */
    Replay replay = receipt_compare(drop);
    if (replay == REPLAY_IF_STAMPED && ticket) {
        await_stamp(drop, ticket);
        replay = receipt_compare(drop);
    }
    return replay == REPLAY_YES;
}

static bool accept(Drop *drop, Ticket *ticket, Origin origin, GError **error)
{
    if (is_replay(drop, ticket)) {
        record(drop->drops->store, drop->folder->dataset, &origin, RESULT_SKIPPED,
               "the same file, with the same mtime, was accepted here before");
        return true;
    }
    if (!trial_run(drop, error))
        return false;
    g_autofree char *memo_name = NULL;
    g_autofree char *memo_value = NULL;
    receipt_write(drop, &memo_name, &memo_value);
    origin.memo_name = memo_value ? memo_name : NULL;
    origin.memo_value = memo_value;
    g_autoptr(LogEntry) entry = trial_publish(drop, &origin, error);
    return entry != NULL;
}

bool verdict_reach(Drop *drop, Ticket *ticket, GError **error)
{
    if (!drop->dirty || !drop->spool.path || drop_is_scratch(drop))
        return true;
    g_autofree char *user = user_name(drop->user);
    Origin origin = {.user = user,
                     .action = action_name(drop->folder),
                     .source = drop->name,
                     .spool = drop->token};

    g_autoptr(GError) refusal = NULL;
    if (refusal_repeat(drop->doom, &refusal) && spool_open(&drop->spool, &refusal) &&
        accept(drop, ticket, origin, &refusal))
        drop->accepted_size = drop->size;
    drop->effort = (Effort){0};
    if (refusal && !error_is(refusal, ERROR_NO_ROWS)) {
        verdict_reject(drop, refusal);
        return error_pass(error, &refusal);
    }
    if (refusal)
        record(drop->drops->store, drop->folder->dataset, &origin, RESULT_SKIPPED,
               refusal->message);
    drop->dirty = false;
    return true;
}
