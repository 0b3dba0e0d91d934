/* The table of dropped files: finding them, and their status. */
#include "fs/drop/drop.h"

#include "fs/tree/stall.h"

enum {
    SMALL_TRIALS_MAX = 6,
    LARGE_TRIALS_MAX = 3,
};

Drops *drops_new(Tree *tree)
{
    Drops *drops = g_new(Drops, 1);
    *drops = (Drops){
        .tree = tree,
        .store = tree->store,
        .barrier = BARRIER_INIT,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .stamped = PTHREAD_COND_INITIALIZER,
        .by_id =
            g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)drop_unref),
        .by_place = g_hash_table_new(g_str_hash, g_str_equal),
    };
    sem_init(&drops->small_turns, 0, SMALL_TRIALS_MAX);
    sem_init(&drops->large_turns, 0, LARGE_TRIALS_MAX);
    return drops;
}

void drops_free(Drops *drops)
{
    drops_retire_all(drops);
    g_hash_table_destroy(drops->by_place);
    g_hash_table_destroy(drops->by_id);
    g_free(drops);
}

Barrier *drops_barrier(Drops *drops)
{
    return &drops->barrier;
}

Drop *drop_new(Drops *drops, Place place, uid_t user)
{
    Drop *drop = g_atomic_rc_box_new(Drop);
    *drop = (Drop){
        .drops = drops,
        .folder = node_ref(place.folder),
        .name = g_strdup(place.name),
        .user = user,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .spool.fd = -1,
        .start_checks_left = START_CHECKS,
    };
    pthread_mutex_lock(&drop->lock);
    drop_set_size(drop, 0);
    pthread_mutex_lock(&drops->lock);
    drop->id = ++drops->last_id;
    g_hash_table_insert(drops->by_id, &drop->id, drop_ref(drop));
    pthread_mutex_unlock(&drops->lock);
    return drop;
}

Drop *drop_ref(Drop *drop)
{
    return drop ? g_atomic_rc_box_acquire(drop) : NULL;
}

static void drop_clear(void *data)
{
    Drop *drop = data;
    g_clear_error(&drop->doom);
    node_unref(drop->folder);
    g_free(drop->name);
}

void drop_unref(Drop *drop)
{
    if (drop)
        g_atomic_rc_box_release_full(drop, drop_clear);
}

void drop_unlock(Drop *drop)
{
    Drops *drops = drop->drops;
    if (!drop->handles) {
        trial_clear(&drop->trial);
        spool_close(&drop->spool);
        pthread_mutex_lock(&drops->lock);
        bool is_gone = !drop->listed_as;
        if (is_gone)
            g_hash_table_remove(drops->by_id, &drop->id);
        pthread_mutex_unlock(&drops->lock);
        if (is_gone)
            spool_remove(&drop->spool);
    }
    pthread_mutex_unlock(&drop->lock);
}

static char *place_key(Place place)
{
    return g_strconcat(place.folder->key, place.name, NULL);
}

static Drop *table_find(Drops *drops, GHashTable *table, const void *key)
{
    pthread_mutex_lock(&drops->lock);
    Drop *drop = drop_ref(g_hash_table_lookup(table, key));
    pthread_mutex_unlock(&drops->lock);
    return drop;
}

Drop *drops_find(Drops *drops, Place place)
{
    g_autofree char *key = place_key(place);
    return table_find(drops, drops->by_place, key);
}

Drop *drops_find_id(Drops *drops, uint64_t id)
{
    return table_find(drops, drops->by_id, &id);
}

void drop_list(Drop *drop)
{
    Drops *drops = drop->drops;
    Place place = {drop->folder, drop->name};
    g_autoptr(Drop) replaced = drops_find(drops, place);
    if (replaced)
        drop_unlink(replaced);
    pthread_mutex_lock(&drops->lock);
    drop->listed_as = place_key(place);
    drop->used_at = g_get_monotonic_time();
    g_hash_table_insert(drops->by_place, drop->listed_as, drop);
    pthread_mutex_unlock(&drops->lock);
}

void drop_unlist(Drop *drop)
{
    pthread_mutex_lock(&drop->drops->lock);
    if (drop->listed_as)
        g_hash_table_remove(drop->drops->by_place, drop->listed_as);
    g_clear_pointer(&drop->listed_as, g_free);
    pthread_mutex_unlock(&drop->drops->lock);
}

void drops_list(Drops *drops, const Node *folder, GArray *entries)
{
    pthread_mutex_lock(&drops->lock);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, drops->by_place);
    for (Drop *drop; g_hash_table_iter_next(&iterator, NULL, (void **)&drop);)
        if (g_str_equal(drop->folder->key, folder->key))
            entries_add(entries, drop->name, S_IFREG);
    pthread_mutex_unlock(&drops->lock);
}

static gboolean holds_bytes(G_GNUC_UNUSED void *key, void *value, void *dataset)
{
    const Drop *drop = value;
    return drop->size && drop->folder->dataset == *(const int64_t *)dataset;
}

bool drops_hold_bytes(Drops *drops, int64_t dataset)
{
    pthread_mutex_lock(&drops->lock);
    bool found = g_hash_table_find(drops->by_place, holds_bytes, &dataset) != NULL;
    pthread_mutex_unlock(&drops->lock);
    return found;
}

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

/*
 * Whoever may read and change the dataset may overwrite a file, whatever mode it was copied with.
 */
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

    stall_lock(&drop->lock);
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

bool drop_soil(Drop *drop, GError **error)
{
    trial_clear(&drop->trial);
    return drop->dirty || !drop->spool.path || renew(drop, spool_relabel, error);
}

bool drop_respool(Drop *drop, GError **error)
{
    trial_clear(&drop->trial);
    return renew(drop, spool_create, error);
}
