/* How long a file stays in its folder once nobody uses it. */
#include "fs/drop/drop.h"

enum {
    LINGER_SECONDS = 600,
    LARGE_LINGER_SECONDS = 60,
    LARGE_BYTES = 64 << 20,
    SCRATCH_SECONDS = 3600,
    LINGERING_MAX = 10000,
};

/* Scratch may be somebody's only copy, so it is kept. A file with a log entry just goes. */
static void drop_retire(Drop *drop)
{
    if (drop->dirty && drop->size) {
        g_autoptr(GError) refusal = NULL;
        error_set(&refusal, ERROR_REFUSED,
                  "%s was never given a name that is read: one that ends like .csv, .xlsx or "
                  ".jsonl, and does not start with a dot",
                  drop->name);
        verdict_reject(drop, refusal);
    }
    drop_unlist(drop);
}

static bool drop_has_expired(Drop *drop, bool is_surplus)
{
    int64_t seconds = drop->dirty                ? SCRATCH_SECONDS
                      : is_surplus               ? 0
                      : drop->size > LARGE_BYTES ? LARGE_LINGER_SECONDS
                                                 : LINGER_SECONDS;
    pthread_mutex_lock(&drop->drops->lock);
    int64_t idle = g_get_monotonic_time() - drop->used_at;
    pthread_mutex_unlock(&drop->drops->lock);
    return !drop->handles && idle >= seconds * G_USEC_PER_SEC;
}

static int compare_use(const void *a, const void *b)
{
    int64_t first = (*(Drop *const *)a)->used_at, second = (*(Drop *const *)b)->used_at;
    return (first > second) - (first < second);
}

/* Every listed file, the longest unused first. */
static GPtrArray *drops_by_use(Drops *drops)
{
    GPtrArray *all = g_ptr_array_new_with_free_func((GDestroyNotify)drop_unref);
    pthread_mutex_lock(&drops->lock);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, drops->by_place);
    for (void *drop; g_hash_table_iter_next(&iterator, NULL, &drop);)
        g_ptr_array_add(all, drop_ref(drop));
    g_ptr_array_sort(all, compare_use);
    pthread_mutex_unlock(&drops->lock);
    return all;
}

void drops_expire(Drops *drops)
{
    g_autoptr(GPtrArray) all = drops_by_use(drops);
    for (guint i = 0; i < all->len; i++) {
        Drop *drop = all->pdata[i];
        if (pthread_mutex_trylock(&drop->lock) != 0)
            continue;
        if (drop->spool.path && drop_has_expired(drop, all->len - i > LINGERING_MAX))
            drop_retire(drop);
        drop_unlock(drop);
    }
}

void drops_retire_all(Drops *drops)
{
    g_autoptr(GPtrArray) all = drops_by_use(drops);
    for (guint i = 0; i < all->len; i++) {
        Drop *drop = all->pdata[i];
        pthread_mutex_lock(&drop->lock);
        drop_retire(drop);
        drop_unlock(drop);
    }
}
