/* How long a file stays in its folder once nobody uses it. */
#include "fs/drop/state.h"

enum {
    NOTICE_SECONDS = 2,
    LINGER_SECONDS = 600,
    LARGE_LINGER_SECONDS = 60,
    LARGE_BYTES = 64 << 20,
    SCRATCH_SECONDS = 3600,
    LINGERING_MAX = 10000,
};

/* The endings with which programs save a file before they rename it. */
static bool name_is_temporary(const char *name)
{
    return name[0] == '.' || name_is_litter(name) ||
           g_regex_match_simple("(~|\\.(part|partial|filepart|crdownload|tmp|temp|bak))$", name,
                                G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static void drop_age(Drop *drop, int64_t now, bool is_surplus)
{
    pthread_mutex_lock(&drop->drops->lock);
    int64_t idle_seconds = (now - drop->used_at) / G_USEC_PER_SEC;
    pthread_mutex_unlock(&drop->drops->lock);
    bool is_waiting = drop_is_unfinished(drop);
    int64_t seconds = is_waiting                 ? SCRATCH_SECONDS
                      : is_surplus               ? 0
                      : drop->size > LARGE_BYTES ? LARGE_LINGER_SECONDS
                                                 : LINGER_SECONDS;
    if (idle_seconds >= seconds)
        drop_retire(drop);
    else if (is_waiting && idle_seconds >= NOTICE_SECONDS && drop->size && !drop->has_notice &&
             !name_is_temporary(drop->name) && !folder_is_holding(drop->folder))
        drop_give_notice(drop);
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

void drops_expire(Drops *drops, int64_t now)
{
    g_autoptr(GPtrArray) all = drops_by_use(drops);
    for (guint i = 0; i < all->len; i++) {
        Drop *drop = all->pdata[i];
        if (pthread_mutex_trylock(&drop->lock) != 0)
            continue;
        if (drop->spool.path && !drop->handles)
            drop_age(drop, now, all->len - i > LINGERING_MAX);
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
