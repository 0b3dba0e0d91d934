/*
 * The cache of computed files. Each is in memory or in a file with no name, so a crash leaves
 * nothing behind, and whoever has one open keeps it after it is evicted. The lock is never held
 * while a file is made or its space is freed.
 */
#include <pthread.h>
#include <semaphore.h>
#include <sys/statvfs.h>

#include "fs/tree/computed_path.h"

enum {
    CACHE_FILES = 128,
    CACHE_BYTES = 1 << 30,
    CACHE_DISK_PARTS = 4, /* it takes at most one in this many of the bytes that are free */
    /* How many are made at once, which bounds memory. Small ones never wait for large ones. */
    ANY_MAKERS = 2,
    SMALL_MAKERS = 4,
    SMALL_CELLS = 1 << 20,
};

/* Counted by reference: the table has one, and so has whoever waits for it or reads it. */
typedef struct {
    Content shared; /* what readers get: it reads `made`, and freeing it drops a reference */
    char *identity;
    GList link; /* in `recent`, once it is made */
    bool settled;
    Content *made;
    GError *error;
} CacheEntry;

struct ComputedCache {
    Store *store;
    sem_t any_turns, small_turns;
    pthread_mutex_t lock; /* guards the rest, and every CacheEntry until it is settled */
    pthread_cond_t settled;
    GHashTable *entries; /* by identity, including those being made */
    GQueue recent;       /* the last used first */
    int64_t bytes;
};

static void entry_clear(void *data)
{
    CacheEntry *entry = data;
    content_free(entry->made);
    g_clear_error(&entry->error);
    g_free(entry->identity);
}

static void entry_unref(void *entry)
{
    g_atomic_rc_box_release_full(entry, entry_clear);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CacheEntry, entry_unref)

static GBytes *shared_read(Content *shared, int64_t offset, size_t size, GError **error)
{
    Content *made = ((CacheEntry *)shared)->made;
    return made->read_some(made, offset, size, error);
}

static void shared_free(Content *shared)
{
    entry_unref(shared);
}

ComputedCache *computed_cache_new(Store *store)
{
    ComputedCache *cache = g_new0(ComputedCache, 1);
    cache->store = store;
    sem_init(&cache->any_turns, 0, ANY_MAKERS);
    sem_init(&cache->small_turns, 0, SMALL_MAKERS);
    pthread_mutex_init(&cache->lock, NULL);
    pthread_cond_init(&cache->settled, NULL);
    cache->entries = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, entry_unref);
    return cache;
}

void computed_cache_free(ComputedCache *cache)
{
    g_hash_table_unref(cache->entries);
    pthread_cond_destroy(&cache->settled);
    pthread_mutex_destroy(&cache->lock);
    sem_destroy(&cache->small_turns);
    sem_destroy(&cache->any_turns);
    g_free(cache);
}

/* Returns a reference to a settled entry, or with @is_new to one that the caller must settle. */
static CacheEntry *claim_entry(ComputedCache *cache, const char *identity, bool *is_new)
{
    pthread_mutex_lock(&cache->lock);
    CacheEntry *entry = g_hash_table_lookup(cache->entries, identity);
    *is_new = !entry;
    if (!entry) {
        entry = g_atomic_rc_box_new(CacheEntry);
        *entry = (CacheEntry){.identity = g_strdup(identity), .link.data = entry};
        g_hash_table_insert(cache->entries, entry->identity, entry);
    } else if (entry->settled) {
        g_queue_unlink(&cache->recent, &entry->link);
        g_queue_push_head_link(&cache->recent, &entry->link);
    }
    g_atomic_rc_box_acquire(entry);
    while (!*is_new && !entry->settled)
        pthread_cond_wait(&cache->settled, &cache->lock);
    pthread_mutex_unlock(&cache->lock);
    return entry;
}

static int64_t free_disk_bytes(const ComputedCache *cache)
{
    struct statvfs disk;
    if (statvfs(store_scratch_directory(cache->store), &disk) != 0)
        return 0;
    return (int64_t)(disk.f_bavail * disk.f_frsize);
}

/* The newest stays whatever its size, as a look-up is about to be followed by an open. */
static void evict(ComputedCache *cache, int64_t free_bytes, GPtrArray *evicted)
{
    int64_t limit = MIN(CACHE_BYTES, (free_bytes + cache->bytes) / CACHE_DISK_PARTS);
    while (cache->recent.length > (cache->bytes > limit ? 1 : CACHE_FILES)) {
        CacheEntry *entry = g_queue_pop_tail_link(&cache->recent)->data;
        cache->bytes -= entry->shared.size;
        g_hash_table_steal(cache->entries, entry->identity);
        g_ptr_array_add(evicted, entry);
    }
}

/* A failure reaches those who waited, but is not remembered. */
static void settle_entry(ComputedCache *cache, CacheEntry *entry)
{
    g_autoptr(GPtrArray) evicted = g_ptr_array_new_with_free_func(entry_unref);
    int64_t free_bytes = free_disk_bytes(cache);

    pthread_mutex_lock(&cache->lock);
    entry->settled = true;
    if (entry->error) {
        g_hash_table_remove(cache->entries, entry->identity);
    } else {
        g_queue_push_head_link(&cache->recent, &entry->link);
        cache->bytes += entry->shared.size;
    }
    evict(cache, free_bytes, evicted);
    pthread_cond_broadcast(&cache->settled);
    pthread_mutex_unlock(&cache->lock);
}

/* Returns what to post when the file is made. */
static sem_t *await_turn(ComputedCache *cache, const Computed *computed)
{
    if (sem_trywait(&cache->any_turns) == 0)
        return &cache->any_turns;
    sem_t *turns =
        computed_cells(computed) <= SMALL_CELLS ? &cache->small_turns : &cache->any_turns;
    TEMP_FAILURE_RETRY(sem_wait(turns));
    return turns;
}

Content *computed_open(ComputedCache *cache, const Computed *computed, GError **error)
{
    bool is_new;
    g_autoptr(CacheEntry) entry = claim_entry(cache, computed->identity, &is_new);
    if (is_new) {
        sem_t *turns = await_turn(cache, computed);
        entry->made = computed_make(computed, &entry->error);
        sem_post(turns);
        entry->shared = (Content){entry->made ? entry->made->size : 0, shared_read, shared_free};
        settle_entry(cache, entry);
    }
    if (entry->made)
        return &g_steal_pointer(&entry)->shared;
    g_propagate_error(error, g_error_copy(entry->error));
    return NULL;
}
