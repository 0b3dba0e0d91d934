/* The state of one dropped file: its status, what its name makes it, and its spool's token. */
#include "fs/drop/drop.h"

#include "store/base/blocking.h"

uint64_t drop_id(const Drop *drop)
{
    return drop->id;
}

int64_t drop_dataset(Drop *drop)
{
    pthread_mutex_lock(&drop->drops->lock);
    int64_t dataset = drop->folder->dataset;
    pthread_mutex_unlock(&drop->drops->lock);
    return dataset;
}

/* Whoever may read and change the dataset may overwrite a file, whatever mode it came with. */
bool drop_stat(Drop *drop, struct stat *status, GError **error)
{
    pthread_mutex_lock(&drop->drops->lock);
    g_autoptr(Node) folder = node_ref(drop->folder);
    uid_t user = drop->user;
    int64_t size = drop->size;
    struct timespec mtime = drop->mtime;
    pthread_mutex_unlock(&drop->drops->lock);

    if (!tree_stat(drop->drops->tree, folder, status, error))
        return false;
    status->st_mode = S_IFREG | 0600 | (mode_for_readers(status->st_mode) & 0066);
    status->st_uid = user;
    status_set_extent(status, size, mtime);
    return true;
}

/* Under the table's lock. */
static void touch(Drop *drop, const struct timespec *time)
{
    if (time)
        drop->mtime = *time;
    else
        clock_gettime(CLOCK_REALTIME, &drop->mtime);
    drop->stamped = time != NULL;
    drop->used_at = g_get_monotonic_time();
}

void drop_set_size(Drop *drop, int64_t size)
{
    pthread_mutex_lock(&drop->drops->lock);
    drop->size = size;
    touch(drop, NULL);
    pthread_mutex_unlock(&drop->drops->lock);
}

void drop_set_mtime(Drop *drop, const struct timespec *time)
{
    Drops *drops = drop->drops;
    barrier_wait_unless_ajar(&drops->barrier, drop_dataset(drop));

    pthread_mutex_lock(&drops->lock);
    touch(drop, time);
    pthread_cond_broadcast(&drops->stamped);
    pthread_mutex_unlock(&drops->lock);

    blocking_lock(&drop->lock);
    if (time && !drop->dirty && drop->accepted_size && !drop_is_scratch(drop))
        receipt_amend(drop);
    drop_unlock(drop);
}

SpoolLabel drop_label(const Drop *drop)
{
    SpoolLabel label = {.dataset = drop->folder->dataset, .user = drop->user, .name = drop->name};
    memcpy(label.token, drop->token, sizeof label.token);
    return label;
}

bool drop_is_settings(const Drop *drop)
{
    return drop->folder->kind != NODE_DROP_FOLDER && g_str_equal(drop->name, SETTINGS_NAME);
}

bool drop_is_scratch(const Drop *drop)
{
    return !drop_is_settings(drop) && input_kind(drop->name) == INPUT_SCRATCH;
}

/* Gives the spool file a new token, by @make. */
static bool renew(Drop *drop, bool (*make)(Spool *, Store *, const SpoolLabel *, GError **),
                  GError **error)
{
    SpoolLabel label = drop_label(drop);
    spool_label_renew(&label);
    if (!make(&drop->spool, drop->drops->store, &label, error))
        return false;
    memcpy(drop->token, label.token, sizeof drop->token);
    drop->dirty = true;
    return true;
}

bool drop_mark_dirty(Drop *drop, GError **error)
{
    trial_clear(&drop->trial);
    return drop->dirty || !drop->spool.path || renew(drop, spool_relabel, error);
}

bool drop_respool(Drop *drop, GError **error)
{
    trial_clear(&drop->trial);
    return renew(drop, spool_create, error);
}
