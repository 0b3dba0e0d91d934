/* The table of dropped files: making, finding, listing and freeing them. */
#include "fs/drop/drop.h"

enum {
    SMALL_VALIDATIONS_MAX = 6,
    LARGE_VALIDATIONS_MAX = 3,
};

Drops *drops_new(Tree *tree)
{
    Drops *drops = g_new(Drops, 1);
    *drops = (Drops){
        .tree = tree,
        .store = tree->store,
        .barrier = BARRIER_INIT,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .by_id =
            g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)drop_unref),
        .by_place = g_hash_table_new(g_str_hash, g_str_equal),
    };
    sem_init(&drops->small_turns, 0, SMALL_VALIDATIONS_MAX);
    sem_init(&drops->large_turns, 0, LARGE_VALIDATIONS_MAX);
    return drops;
}

void drops_free(Drops *drops)
{
    g_hash_table_destroy(drops->by_place);
    g_hash_table_destroy(drops->by_id);
    g_free(drops);
}

Barrier *drops_barrier(Drops *drops)
{
    return &drops->barrier;
}

Drop *drop_new(Drops *drops, DropPlace place, uid_t user)
{
    Drop *drop = g_atomic_rc_box_new(Drop);
    *drop = (Drop){
        .drops = drops,
        .folder = node_ref(place.folder),
        .name = g_strdup(place.name),
        .user = user,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .spool.fd = -1,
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
    g_clear_error(&drop->failure);
    node_unref(drop->folder);
    g_free(drop->name);
}

void drop_unref(Drop *drop)
{
    if (drop)
        g_atomic_rc_box_release_full(drop, drop_clear);
}

bool drops_forget(Drop *drop)
{
    Drops *drops = drop->drops;
    pthread_mutex_lock(&drops->lock);
    bool is_gone = !drop->listed_as;
    if (is_gone)
        g_hash_table_remove(drops->by_id, &drop->id);
    pthread_mutex_unlock(&drops->lock);
    return is_gone;
}

static char *place_key(DropPlace place)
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

Drop *drops_find(Drops *drops, DropPlace place)
{
    g_autofree char *key = place_key(place);
    return table_find(drops, drops->by_place, key);
}

Drop *drops_find_id(Drops *drops, uint64_t id)
{
    return table_find(drops, drops->by_id, &id);
}

void drops_add_name(Drop *drop)
{
    Drops *drops = drop->drops;
    DropPlace place = {drop->folder, drop->name};
    pthread_mutex_lock(&drops->lock);
    drop->listed_as = place_key(place);
    drop->used_at = g_get_monotonic_time();
    g_hash_table_insert(drops->by_place, drop->listed_as, drop);
    pthread_mutex_unlock(&drops->lock);
}

void drops_remove_name(Drop *drop)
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
    return drop->size && !name_is_litter(drop->name) &&
           drop->folder->dataset == *(const int64_t *)dataset;
}

bool drops_hold_bytes(Drops *drops, int64_t dataset)
{
    pthread_mutex_lock(&drops->lock);
    bool found = g_hash_table_find(drops->by_place, holds_bytes, &dataset) != NULL;
    pthread_mutex_unlock(&drops->lock);
    return found;
}
