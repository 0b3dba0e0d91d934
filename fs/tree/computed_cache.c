/*
 * Each computed file is in memory or in a file with no name, so a crash leaves nothing behind.
 * Unless it is quick, it is made on a thread of its own, so that any of its readers can leave.
 */
#include "fs/tree/computed_cache.h"

#include <sys/statvfs.h>

#include "fs/tree/computed_path.h"
#include "store/base/cache.h"

enum {
    CACHE_FILES = 128,
    CACHE_BYTES = 1 << 30,
    CACHE_DISK_ONE_IN = 4, /* of the bytes that are free, at most */
    /* How many files are made at once, which bounds memory; see may_start(). */
    ANY_MAKERS = 2,
    DATASET_MAKERS = 6,
    MAKERS_MAX = 10,
    SMALL_CELLS = 1 << 20,
    QUICK_CELLS = 1 << 17,
    /*
     * The kernel holds back a second reader of one name until the first is answered. So when the
     * last known reader has left, the work goes on for this long in case another comes.
     */
    UNWANTED_MICROS = 200000,
};

struct ComputedCache {
    Store *store;
    Cache *files;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    GQueue working;  /* the Makers that have their turn */
    unsigned makers; /* also those that wait for it */
};

typedef struct {
    GList link;
    ComputedCache *cache;
    Node *file;
    CacheEntry *entry;
} Maker;

/* What a reader gets. */
typedef struct {
    Content content;
    Content *made; /* belongs to the entry */
    CacheEntry *entry;
} SharedContent;

static GBytes *shared_read(Content *content, int64_t offset, size_t size, GError **error)
{
    Content *made = ((SharedContent *)content)->made;
    return made->read_some(made, offset, size, error);
}

static void shared_free(Content *content)
{
    cache_entry_unref(((SharedContent *)content)->entry);
    g_free(content);
}

ComputedCache *computed_cache_new(Store *store)
{
    ComputedCache *cache = g_new(ComputedCache, 1);
    *cache = (ComputedCache){
        .store = store,
        .files = cache_new(CACHE_FILES, CACHE_BYTES, (GDestroyNotify)content_free),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    return cache;
}

void computed_cache_free(ComputedCache *cache)
{
    pthread_mutex_lock(&cache->lock);
    while (cache->makers)
        pthread_cond_wait(&cache->changed, &cache->lock);
    pthread_mutex_unlock(&cache->lock);
    cache_free(cache->files);
    g_free(cache);
}

static void keep(ComputedCache *cache, CacheEntry *entry, Content *made, GError *error)
{
    struct statvfs disk;
    int64_t room = cache_bytes(cache->files);
    if (statvfs(store_scratch_directory(cache->store), &disk) == 0)
        room += (int64_t)(disk.f_bavail * disk.f_frsize);
    cache_set_most_bytes(cache->files, MIN(CACHE_BYTES, room / CACHE_DISK_ONE_IN));
    cache_fill(entry, made, made ? made->size : 0, error);
}

/* Under the lock. No dataset waits for another's files, and no small file for large ones. */
static bool may_start(const Maker *maker, bool is_small)
{
    const GQueue *working = &maker->cache->working;
    unsigned of_dataset = 0;
    for (const GList *link = working->head; link; link = link->next)
        of_dataset += ((const Maker *)link->data)->file->dataset == maker->file->dataset;
    return working->length < ANY_MAKERS ||
           (working->length < MAKERS_MAX && of_dataset < (is_small ? DATASET_MAKERS : 1));
}

static bool await_turn(Maker *maker, GError **error)
{
    ComputedCache *cache = maker->cache;
    bool is_small = false, is_wanted = true;
    pthread_mutex_lock(&cache->lock);
    if (!may_start(maker, false)) {
        pthread_mutex_unlock(&cache->lock);
        is_small = computed_cells(maker->file->computed) <= SMALL_CELLS;
        pthread_mutex_lock(&cache->lock);
    }
    while (is_wanted && !may_start(maker, is_small))
        is_wanted = cancel_wait(&cache->changed, &cache->lock, error);
    if (is_wanted)
        g_queue_push_tail_link(&cache->working, &maker->link);
    pthread_mutex_unlock(&cache->lock);
    return is_wanted;
}

static bool is_unwanted(void *entry)
{
    return cache_abandon(entry, UNWANTED_MICROS);
}

static void *maker_run(void *data)
{
    Maker *maker = data;
    ComputedCache *cache = maker->cache;
    pthread_setname_np(pthread_self(), "compute");
    g_autoptr(Cancel) token = cancel_new();
    cancel_adopt(token);
    cancel_poll_with(is_unwanted, maker->entry);

    GError *error = NULL;
    bool has_turn = await_turn(maker, &error);
    Content *made = has_turn ? computed_make(maker->file->computed, &error) : NULL;
    keep(cache, maker->entry, made, error);
    cache_entry_unref(maker->entry);

    pthread_mutex_lock(&cache->lock);
    if (has_turn)
        g_queue_unlink(&cache->working, &maker->link);
    node_unref(maker->file);
    g_free(maker);
    cache->makers--;
    pthread_cond_broadcast(&cache->changed);
    pthread_mutex_unlock(&cache->lock);
    return NULL;
}

static void maker_start(ComputedCache *cache, const Node *file, CacheEntry *entry)
{
    Maker *maker = g_new(Maker, 1);
    *maker = (Maker){{.data = maker}, cache, node_ref(file), cache_entry_ref(entry)};
    pthread_t thread;
    pthread_mutex_lock(&cache->lock);
    int failure = pthread_create(&thread, NULL, maker_run, maker);
    cache->makers += !failure;
    pthread_mutex_unlock(&cache->lock);
    if (!failure) {
        pthread_detach(thread);
        return;
    }
    GError *error = NULL;
    error_set(&error, ERROR_SYSTEM, "cannot start a thread: %s", g_strerror(failure));
    cache_fill(entry, NULL, 0, error);
    cache_entry_unref(entry);
    node_unref(maker->file);
    g_free(maker);
}

/* A few rows as CSV, for which starting a thread would double the time. */
static bool is_quick(const Computed *computed)
{
    return computed->kind == COMPUTED_ROWS && g_str_equal(computed->format->extension, "csv") &&
           computed_cells(computed) <= QUICK_CELLS;
}

/* It cannot be cancelled, as others may come to wait for it. */
static void make_here(ComputedCache *cache, const Computed *computed, CacheEntry *entry)
{
    Cancel *token = cancel_adopt(NULL);
    GError *error = NULL;
    Content *made = computed_make(computed, &error);
    cancel_adopt(token);
    keep(cache, entry, made, error);
}

Content *computed_open(ComputedCache *cache, const Node *file, GError **error)
{
    bool is_new;
    g_autoptr(CacheEntry) entry =
        cache_claim(cache->files, computed_identity(file->computed), &is_new);
    if (is_new && is_quick(file->computed))
        make_here(cache, file->computed, entry);
    else if (is_new)
        maker_start(cache, file, entry);
    Content *made = cache_await(entry, error);
    if (!made)
        return NULL;
    SharedContent *shared = g_new(SharedContent, 1);
    *shared =
        (SharedContent){{made->size, shared_read, shared_free}, made, g_steal_pointer(&entry)};
    return &shared->content;
}
