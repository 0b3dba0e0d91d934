/*
 * Keeps the values that were used last, up to a bound. Each is made once, however many threads ask
 * for it at the same time. The lock is never held while a value is made or freed.
 */
#pragma once

#include "store/base/error.h"

typedef struct Cache Cache;

/* Counted by reference. Its value stays for as long as it does, even if that is evicted. */
typedef struct CacheEntry CacheEntry;

/* The newest value stays whatever its size. */
Cache *cache_new(unsigned most_entries, int64_t most_bytes, GDestroyNotify free_value);
void cache_free(Cache *cache);

int64_t cache_bytes(Cache *cache);

/* Takes effect when the next value comes in. */
void cache_set_most_bytes(Cache *cache, int64_t most_bytes);

/*
 * The caller must go on to cache_await(). If @is_new is set, it must also see to it that some
 * thread calls cache_fill().
 */
CacheEntry *cache_claim(Cache *cache, const char *key, bool *is_new);
CacheEntry *cache_entry_ref(CacheEntry *entry);
void cache_entry_unref(CacheEntry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CacheEntry, cache_entry_unref)

/* Takes @value, or else @error, which reaches those who wait but is not remembered. */
void cache_fill(CacheEntry *entry, void *value, int64_t bytes, GError *error);

/* Lends the value once it is made. The wait can be cancelled. */
void *cache_await(CacheEntry *entry, GError **error);

/* For the maker: if nobody has waited for this long, forgets the entry and returns true. */
bool cache_abandon(CacheEntry *entry, int64_t micros);

/* Evicts the values whose keys start with @prefix. */
void cache_forget(Cache *cache, const char *prefix);
