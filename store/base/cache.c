#include "store/base/cache.h"

#include "store/base/blocking.h"
#include "store/base/cancel.h"

struct CacheEntry {
    Cache *cache;
    char *key;
    GList link; /* in `recent`, once it is made */
    bool is_filled, is_abandoned;
    unsigned waiters;
    int64_t left_at; /* when a waiter last left */
    void *value;
    int64_t bytes;
    GError *error;
};

struct Cache {
    GDestroyNotify free_value;
    unsigned most_entries;
    pthread_mutex_t lock; /* guards the rest, and every entry until it is filled */
    pthread_cond_t filled;
    GHashTable *entries; /* by key, including those being made; holds a reference to each */
    GQueue recent;       /* the last used first */
    int64_t bytes, most_bytes;
};

static void entry_clear(void *data)
{
    CacheEntry *entry = data;
    if (entry->value)
        entry->cache->free_value(entry->value);
    g_clear_error(&entry->error);
    g_free(entry->key);
}

CacheEntry *cache_entry_ref(CacheEntry *entry)
{
    return g_atomic_rc_box_acquire(entry);
}

void cache_entry_unref(CacheEntry *entry)
{
    g_atomic_rc_box_release_full(entry, entry_clear);
}

Cache *cache_new(unsigned most_entries, int64_t most_bytes, GDestroyNotify free_value)
{
    Cache *cache = g_new(Cache, 1);
    *cache = (Cache){
        .free_value = free_value,
        .most_entries = most_entries,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .filled = PTHREAD_COND_INITIALIZER,
        .entries =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)cache_entry_unref),
        .most_bytes = most_bytes,
    };
    return cache;
}

void cache_free(Cache *cache)
{
    g_hash_table_unref(cache->entries);
    g_free(cache);
}

int64_t cache_bytes(Cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    int64_t bytes = cache->bytes;
    pthread_mutex_unlock(&cache->lock);
    return bytes;
}

void cache_set_most_bytes(Cache *cache, int64_t most_bytes)
{
    pthread_mutex_lock(&cache->lock);
    cache->most_bytes = most_bytes;
    pthread_mutex_unlock(&cache->lock);
}

CacheEntry *cache_claim(Cache *cache, const char *key, bool *is_new)
{
    pthread_mutex_lock(&cache->lock);
    CacheEntry *entry = g_hash_table_lookup(cache->entries, key);
    *is_new = !entry;
    if (!entry) {
        entry = g_atomic_rc_box_new(CacheEntry);
        *entry = (CacheEntry){.cache = cache, .key = g_strdup(key), .link.data = entry};
        g_hash_table_insert(cache->entries, entry->key, entry);
    } else if (entry->is_filled) {
        g_queue_unlink(&cache->recent, &entry->link);
        g_queue_push_head_link(&cache->recent, &entry->link);
    }
    entry->waiters++;
    cache_entry_ref(entry);
    pthread_mutex_unlock(&cache->lock);
    return entry;
}

/* Under the lock. Moves the table's reference to @evicted, which is freed after unlocking. */
static void evict(CacheEntry *entry, GPtrArray *evicted)
{
    Cache *cache = entry->cache;
    g_queue_unlink(&cache->recent, &entry->link);
    cache->bytes -= entry->bytes;
    g_hash_table_steal(cache->entries, entry->key);
    g_ptr_array_add(evicted, entry);
}

static GPtrArray *evicted_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)cache_entry_unref);
}

void cache_fill(CacheEntry *entry, void *value, int64_t bytes, GError *error)
{
    Cache *cache = entry->cache;
    g_autoptr(GPtrArray) evicted = evicted_new();
    pthread_mutex_lock(&cache->lock);
    entry->is_filled = true;
    entry->value = value;
    entry->bytes = bytes;
    entry->error = error;
    if (!entry->is_abandoned) {
        g_queue_push_head_link(&cache->recent, &entry->link);
        cache->bytes += bytes;
        if (!value)
            evict(entry, evicted);
    }
    while (cache->recent.length > (cache->bytes > cache->most_bytes ? 1 : cache->most_entries))
        evict(cache->recent.tail->data, evicted);
    pthread_cond_broadcast(&cache->filled);
    pthread_mutex_unlock(&cache->lock);
}

void *cache_await(CacheEntry *entry, GError **error)
{
    Cache *cache = entry->cache;
    bool is_wanted = true;
    pthread_mutex_lock(&cache->lock);
    while (is_wanted && !entry->is_filled) {
        about_to_block();
        is_wanted = cancel_wait(&cache->filled, &cache->lock, error);
    }
    entry->waiters--;
    entry->left_at = g_get_monotonic_time();
    pthread_mutex_unlock(&cache->lock);
    if (is_wanted && entry->error)
        g_propagate_error(error, g_error_copy(entry->error));
    return is_wanted ? entry->value : NULL;
}

bool cache_abandon(CacheEntry *entry, int64_t micros)
{
    Cache *cache = entry->cache;
    pthread_mutex_lock(&cache->lock);
    if (!entry->is_abandoned && !entry->waiters &&
        g_get_monotonic_time() - entry->left_at >= micros) {
        entry->is_abandoned = true;
        g_hash_table_remove(cache->entries, entry->key);
    }
    bool is_abandoned = entry->is_abandoned;
    pthread_mutex_unlock(&cache->lock);
    return is_abandoned;
}

void cache_forget(Cache *cache, const char *prefix)
{
    g_autoptr(GPtrArray) evicted = evicted_new();
    pthread_mutex_lock(&cache->lock);
    for (GList *link = cache->recent.head; link;) {
        CacheEntry *entry = link->data;
        link = link->next;
        if (g_str_has_prefix(entry->key, prefix))
            evict(entry, evicted);
    }
    pthread_mutex_unlock(&cache->lock);
}
