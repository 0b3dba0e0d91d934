/* The only file in which a dropped file's state changes. */
#include "fs/drop/state.h"

#include <errno.h>
#include <signal.h>

#include "fs/drop/record.h"
#include "fs/drop/rejected.h"
#include "fs/drop/validation.h"
#include "fs/tree/edit_folder.h"
#include "store/base/blocking.h"
#include "store/base/file.h"
#include "store/base/system_log.h"

enum {
    MTIME_WAIT_MICROS = 3 * G_USEC_PER_SEC,
    MTIME_POLL_MICROS = 2000,
};

typedef bool (*SpoolMaker)(Spool *spool, Store *store, const SpoolLabel *label, GError **error);

/* Enters SETTLED or PENDING, with a spool file whose name tells recovery so. */
static bool enter(Drop *drop, DropState state, SpoolMaker make, GError **error)
{
    SpoolLabel label = drop_label(drop);
    spool_label_renew(&label, state == DROP_SETTLED);
    if (!make(&drop->spool, drop->drops->store, &label, error))
        return false;
    memcpy(drop->token, label.token, sizeof drop->token);
    drop->state = state;
    return true;
}

static void forget_accepted(Drop *drop)
{
    drop->accepted_size = 0;
    drop->accepted = (Receipt){0};
}

static void withdraw_notice(Drop *drop)
{
    SpoolLabel label = drop_label(drop);
    if (drop->has_notice)
        rejected_withdraw_reason(drop->drops->store, &label);
    drop->has_notice = false;
}

bool drop_start_empty(Drop *drop, GError **error)
{
    return enter(drop, DROP_PENDING, spool_create, error);
}

bool drop_start_as_copy(Drop *drop, Content *content, GError **error)
{
    if (!enter(drop, DROP_SETTLED, spool_create, error) ||
        !content_write(content, drop->spool.fd, error))
        return false;
    drop_set_size(drop, content->size);
    return true;
}

bool drop_start_from_rejected(Drop *drop, const Node *file, GError **error)
{
    drop->spool.path = g_strdup(file->path);
    if (!enter(drop, DROP_PENDING, spool_relabel, error)) {
        g_clear_pointer(&drop->spool.path, g_free); /* or it would be deleted */
        return false;
    }
    drop_set_size(drop, file->size);
    drop->earlier_refusal = rejected_take_reason(file->path);
    return true;
}

void drop_unlock(Drop *drop)
{
    g_clear_pointer(&drop->earlier_refusal, g_free);
    if (!drop->handles) {
        validation_clear(drop);
        spool_close(&drop->spool);
        if (drops_forget(drop))
            spool_remove(&drop->spool);
    }
    pthread_mutex_unlock(&drop->lock);
}

void drop_unlink(Drop *drop)
{
    about_to_block();
    pthread_mutex_lock(&drop->lock);
    /* pyarrow removes a file whose last write failed while it is still open. The reason is kept. */
    const GError *refusal = drop->validation.refusal;
    if (refusal && !error_is(refusal, ERROR_NO_ROWS) && input_announces_end(drop->name)) {
        drop_clear_writer(drop);
        drop_finish(drop, NULL, NULL);
    }
    withdraw_notice(drop);
    drops_remove_name(drop);
    spool_remove(&drop->spool);
    if (drop->state != DROP_REJECTED)
        drop->state = DROP_UNLINKED;
    drop_unlock(drop);
}

void drop_list(Drop *drop)
{
    g_autoptr(Drop) replaced = drops_find(drop->drops, (DropPlace){drop->folder, drop->name});
    if (replaced)
        drop_unlink(replaced);
    drops_add_name(drop);
}

static void set_writer(Drop *drop, DropHandle *writer, uid_t user)
{
    pthread_mutex_lock(&drop->drops->lock);
    drop->writer = writer;
    drop->user = user;
    pthread_mutex_unlock(&drop->drops->lock);
}

uint64_t drop_take_over(Drop *drop, DropHandle *writer, uid_t user)
{
    set_writer(drop, writer, user);
    return ++drop->generation;
}

void drop_clear_writer(Drop *drop)
{
    set_writer(drop, NULL, drop->user);
}

bool drop_begin_change(Drop *drop, int64_t offset, GError **error)
{
    validation_clear(drop);
    if (offset < drop->accepted_size)
        forget_accepted(drop);
    drop->flushed_size = MIN(drop->flushed_size, offset);
    return drop->state != DROP_SETTLED || !drop->spool.path ||
           enter(drop, DROP_PENDING, spool_relabel, error);
}

void drop_emptied(Drop *drop)
{
    g_clear_error(&drop->failure);
    if (drop->state == DROP_FAILED)
        drop->state = DROP_PENDING;
    drop->cost = (ValidationCost){0};
}

void drop_flushed(Drop *drop)
{
    drop->flushed_size = drop->size;
}

void drop_fail(Drop *drop, GError *failure)
{
    if (!failure || drop->failure) {
        g_clear_error(&failure);
        return;
    }
    drop->failure = failure;
    if (drop->state == DROP_SETTLED || drop->state == DROP_PENDING)
        drop->state = DROP_FAILED;
}

bool drop_move(Drop *drop, DropPlace to, uid_t user, GError **error)
{
    if (!drop->spool.path)
        return fail(error, ERROR_NOT_FOUND, "%s has gone", drop->name);
    /* Within its folder, a file that has been applied is not applied again. */
    bool means_more =
        place_kind(to) == DROP_SETTINGS || !g_str_equal(drop->folder->key, to.folder->key);
    SpoolLabel label = drop_label(drop);
    label.dataset = to.folder->dataset;
    label.user = user;
    label.name = to.name;
    if (means_more)
        spool_label_renew(&label, false);
    if (!spool_relabel(&drop->spool, drop->drops->store, &label, error))
        return false;

    validation_clear(drop);
    withdraw_notice(drop);
    drops_remove_name(drop);
    memcpy(drop->token, label.token, sizeof drop->token);
    if (means_more) {
        drop->state = drop->failure ? DROP_FAILED : DROP_PENDING;
        forget_accepted(drop);
    }
    pthread_mutex_lock(&drop->drops->lock);
    node_unref(drop->folder);
    drop->folder = node_ref(to.folder);
    g_free(drop->name);
    drop->name = g_strdup(to.name);
    drop->user = user;
    pthread_mutex_unlock(&drop->drops->lock);
    return true;
}

/*
 * The bytes of a file that filled the disk would keep it full. Its writer has been told, so only
 * what an earlier close or fsync had taken is kept.
 */
static void trim_if_disk_full(Drop *drop)
{
    if (error_is(drop->failure, ERROR_FULL) && spool_resize(&drop->spool, drop->flushed_size, NULL))
        drop_set_size(drop, drop->flushed_size);
}

/* After a bad append the committed start stays in the folder, so that the next one has a header. */
static bool restore_accepted(Drop *drop)
{
    Spool refused = drop->spool;
    if (!enter(drop, DROP_SETTLED, spool_create, NULL))
        return false;
    bool is_copied = file_copy(refused.fd, drop->accepted_size, drop->spool.fd, NULL);
    spool_close(&refused);
    if (!is_copied)
        return false;
    drop_set_size(drop, drop->accepted_size);
    drop->flushed_size = drop->size;
    drop->generation++;
    g_clear_error(&drop->failure);
    return true;
}

static void reject(Drop *drop, const GError *refusal)
{
    if (error_code(refusal) >= ERROR_DAMAGED)
        system_log(LOG_ERR, "%s", refusal->message);
    if (spool_open(&drop->spool, NULL))
        trim_if_disk_full(drop);
    SpoolLabel label = drop_label(drop);
    record_refusal(drop->drops->store, drop->folder, &label, drop->size ? &drop->spool : NULL,
                   refusal);
    spool_remove(&drop->spool);
    validation_clear(drop);
    drop->has_notice = false;
    if (drop->accepted_size && restore_accepted(drop))
        return;
    drop->state = DROP_REJECTED;
    forget_accepted(drop);
    drops_remove_name(drop);
}

static bool thread_has_exited(pid_t thread)
{
    return thread && kill(thread, 0) != 0 && errno == ESRCH;
}

/*
 * `rsync --inplace` and `install -p` set the mtime just after they close the file. A writer that
 * has exited, or that waits for this very file, is not going to.
 */
static void await_mtime(Drop *drop, Ticket *ticket)
{
    Drops *drops = drop->drops;
    int64_t deadline = g_get_monotonic_time() + MTIME_WAIT_MICROS;
    barrier_admit_setattr(&drops->barrier, ticket, true);
    struct timespec mtime;
    while (!drop_given_mtime(drop, &mtime) && g_get_monotonic_time() < deadline &&
           !ticket->closer_waits && !thread_has_exited(ticket->closer))
        g_usleep(MTIME_POLL_MICROS);
    barrier_admit_setattr(&drops->barrier, ticket, false);
}

/* Only a log entry marks a pending spool file as dealt with, and a repeated skip makes none. */
static void skip(Drop *drop, const Origin *origin, const char *reason)
{
    if (!record_skip(drop->drops->store, drop->folder->dataset, drop->validation.arrival, origin,
                     reason))
        enter(drop, DROP_SETTLED, spool_relabel, NULL);
}

static bool accept(Drop *drop, Ticket *ticket, const Origin *origin, GError **error)
{
    validation_refresh(drop);
    if (!validation_run(drop, error))
        return false;
    if (ticket && validation_repeats(drop) == REPEAT_IF_MTIME)
        await_mtime(drop, ticket);
    if (validation_repeats(drop) == REPEAT_YES)
        skip(drop, origin, REPEAT_NOTE);
    else if (!validation_publish(drop, *origin, error))
        return false;
    drop->accepted_size = drop->size;
    if (drop->validation.arrival)
        drop->accepted = *arrival_receipt(drop->validation.arrival);
    return true;
}

bool drop_finish(Drop *drop, Ticket *ticket, GError **error)
{
    if (!drop_is_unfinished(drop) || drop_kind(drop) == DROP_SCRATCH)
        return true;
    g_autofree char *user = user_name(drop->user);
    Origin origin = {.user = user,
                     .action = action_name(drop->folder),
                     .source = drop->name,
                     .spool = drop->token};

    g_autoptr(GError) refusal = NULL;
    if (refusal_repeat(drop->failure, &refusal) && spool_open(&drop->spool, &refusal))
        accept(drop, ticket, &origin, &refusal);
    drop->cost = (ValidationCost){0};
    if (refusal && !error_is(refusal, ERROR_NO_ROWS)) {
        reject(drop, refusal);
        return error_pass(error, &refusal);
    }
    if (refusal)
        skip(drop, &origin, refusal->message);
    validation_clear(drop);
    drop->state = DROP_SETTLED;
    return true;
}

void drop_set_mtime(Drop *drop, const struct timespec *time)
{
    barrier_wait_to_setattr(&drop->drops->barrier, drop_dataset(drop));
    drop_touch(drop, time);

    blocking_lock(&drop->lock);
    if (time && drop->state == DROP_SETTLED && drop->size && drop->accepted_size == drop->size &&
        drop_kind(drop) == DROP_ROWS) {
        about_to_block();
        validation_amend_receipt(drop, time);
    }
    drop_unlock(drop);
}

static const char *names_read(const Drop *drop)
{
    if (folder_is_holding(drop->folder))
        return "rsync left it in .~tmp~/, so it may be incomplete";
    return node_is_for_editing(drop->folder) ? "only " WORKBOOK_NAME " is read in edit/"
                                             : "a name that is read ends like .csv, .xlsx or "
                                               ".jsonl, and does not start with a dot";
}

void drop_give_notice(Drop *drop)
{
    if (drop->has_notice)
        return;
    drop->has_notice = true;
    g_autofree char *reason =
        g_strdup_printf("%s is not read until it is renamed: %s", drop->name, names_read(drop));
    SpoolLabel label = drop_label(drop);
    record_notice(drop->drops->store, drop->folder, &label, reason);
}

void drop_retire(Drop *drop)
{
    if (drop_is_unfinished(drop) && drop->size && !name_is_litter(drop->name)) {
        g_autoptr(GError) refusal = NULL;
        error_set(&refusal, ERROR_REFUSED, "%s was never renamed: %s", drop->name,
                  names_read(drop));
        reject(drop, refusal);
    }
    drops_remove_name(drop);
}
