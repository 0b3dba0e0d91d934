/*
 * A large chunk has a hash for each of its hash pages, and its checksum is the hash of those. So a
 * read of a few columns fetches and checks only the hash pages that hold them.
 */
#include "store/db/layer.h"

#include <inttypes.h>
#include <xxhash.h>
#if __has_include(<xxh_x86dispatch.h>) && defined(__x86_64__)
#include <xxh_x86dispatch.h> /* the same hashes, by the widest vectors that the processor has */
#endif

#include "store/db/blob.h"
#include "store/db/query.h"

enum {
    HASH_PAGE_BYTES = 8192
};

static size_t hash_pages_count(size_t size)
{
    return (size + HASH_PAGE_BYTES - 1) / HASH_PAGE_BYTES;
}

static size_t hash_page_size(size_t size, size_t hash_page)
{
    return MIN(HASH_PAGE_BYTES, size - hash_page * HASH_PAGE_BYTES);
}

static uint64_t hash_page_hash(const uint8_t *bytes, size_t size, size_t hash_page)
{
    return GUINT64_TO_LE(
        XXH3_64bits(bytes + hash_page * HASH_PAGE_BYTES, hash_page_size(size, hash_page)));
}

/* A lone hash page needs no list, as its hash is the checksum. */
static size_t hashes_size(size_t size)
{
    return size > HASH_PAGE_BYTES ? hash_pages_count(size) * sizeof(uint64_t) : 0;
}

static GBytes *chunk_hashes(GBytes *chunk, uint64_t *checksum)
{
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(chunk, &size);
    uint64_t *hashes = g_new0(uint64_t, hash_pages_count(size) + 1);
    for (size_t hash_page = 0; hash_page < hash_pages_count(size); hash_page++)
        hashes[hash_page] = hash_page_hash(bytes, size, hash_page);
    *checksum =
        hashes_size(size) ? XXH3_64bits(hashes, hashes_size(size)) : GUINT64_FROM_LE(hashes[0]);
    return g_bytes_new_take(hashes, hashes_size(size));
}

static bool layer_fail(const Layer *layer, const char *state, GError **error)
{
    return fail(error, ERROR_DAMAGED, "chunk %" PRId64 " is %s", layer->chunk, state);
}

bool layer_draft(Layer *layer, const Schema *schema, const Block *block, Spill *spill,
                 GError **error)
{
    g_autoptr(GBytes) chunk = chunk_encode(schema, block);
    *layer = (Layer){.rows = (uint32_t)block->rows, .times = block_times(block), .spill = spill};
    g_bytes_unref(chunk_hashes(chunk, &layer->checksum));
    return spill_put(spill, chunk, &layer->drafted, error);
}

static GBytes *drafted_load(const Layer *layer, GBytes **hashes, GError **error)
{
    g_autoptr(GBytes) chunk = spill_get(layer->spill, &layer->drafted, error);
    if (!chunk)
        return NULL;
    uint64_t checksum;
    *hashes = chunk_hashes(chunk, &checksum);
    return checksum == layer->checksum || layer_fail(layer, "damaged", error)
               ? g_steal_pointer(&chunk)
               : NULL;
}

bool layer_insert(Store *store, Layer *layer, GError **error)
{
    g_autoptr(GBytes) hashes = NULL;
    g_autoptr(GBytes) chunk = drafted_load(layer, &hashes, error);
    return chunk && query_insert(store, "INSERT INTO chunks (hashes, bytes) VALUES (?, ?)",
                                 PARAMS(BYTES(hashes), BYTES(chunk)), &layer->chunk, error);
}

/* A stored chunk, while its hash pages are fetched. */
typedef struct {
    ChunkBytes chunk;
    const Layer *layer;
    Blob blob;
    uint8_t *bytes;
    uint64_t *hashes;
    bool *fetched;
} Stored;

static void stored_clear(Stored *stored)
{
    blob_close(&stored->blob);
    g_free(stored->bytes);
    g_free(stored->hashes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stored, stored_clear)

static bool stored_fetch(ChunkBytes *chunk, size_t first, size_t size, GError **error)
{
    Stored *stored = (Stored *)chunk;
    for (size_t hash_page = first / HASH_PAGE_BYTES; hash_page < hash_pages_count(first + size);
         hash_page++) {
        if (stored->fetched[hash_page])
            continue;
        if (!blob_read(&stored->blob, stored->bytes + hash_page * HASH_PAGE_BYTES,
                       hash_page_size(chunk->size, hash_page), hash_page * HASH_PAGE_BYTES, error))
            return false;
        if (hash_page_hash(stored->bytes, chunk->size, hash_page) != stored->hashes[hash_page])
            return layer_fail(stored->layer, "damaged", error);
        stored->fetched[hash_page] = true;
    }
    return true;
}

static bool stored_read_hashes(Stored *stored, Store *store, GError **error)
{
    const Layer *layer = stored->layer;
    size_t size = hashes_size(stored->blob.size);
    if (!size) {
        stored->hashes[0] = GUINT64_TO_LE(layer->checksum);
        return true;
    }
    g_auto(Blob) blob = {0};
    if (!blob_open(&blob, store, "chunks", "hashes", layer->chunk, error) ||
        (blob.size == size && !blob_read(&blob, stored->hashes, size, 0, error)))
        return false;
    return (blob.size == size && XXH3_64bits(stored->hashes, size) == layer->checksum) ||
           layer_fail(layer, "damaged", error);
}

static bool stored_open(Stored *stored, Store *store, GError **error)
{
    if (!blob_open(&stored->blob, store, "chunks", "bytes", stored->layer->chunk, error))
        return false;
    size_t size = stored->blob.size, hash_pages = hash_pages_count(size);
    if (!size)
        return layer_fail(stored->layer, "missing, or was pruned just now", error);
    stored->hashes = g_malloc0(hash_pages * (sizeof(uint64_t) + sizeof(bool)));
    stored->fetched = (bool *)(stored->hashes + hash_pages);
    if (!stored_read_hashes(stored, store, error))
        return false;
    stored->bytes = g_malloc(size);
    stored->chunk = (ChunkBytes){stored->bytes, size, stored_fetch};
    return true;
}

static bool filter_may_find(const RowFilter *filter, Interval times)
{
    return filter->count &&
           interval_overlaps(
               interval_join(filter->intervals[0], filter->intervals[filter->count - 1]), times);
}

Block *layer_read(Store *store, const Layer *layer, const Schema *view, const RowFilter *filter,
                  GError **error)
{
    if (filter && !filter->checks_all && !filter_may_find(filter, layer->times))
        return block_new(view->count, 0);
    if (!layer->chunk && layer->spill) {
        g_autoptr(GBytes) hashes = NULL;
        g_autoptr(GBytes) chunk = drafted_load(layer, &hashes, error);
        return chunk ? chunk_decode(chunk, view, filter, error) : NULL;
    }
    g_auto(Stored) stored = {.layer = layer};
    if (!stored_open(&stored, store, error))
        return NULL;
    return chunk_fetch_and_decode(&stored.chunk, view, filter, error);
}

bool layer_read_statistics(Store *store, const Layer *layer, const Schema *view,
                           Statistics **columns, GError **error)
{
    g_auto(Stored) stored = {.layer = layer};
    *columns = NULL;
    return stored_open(&stored, store, error) &&
           chunk_fetch_statistics(&stored.chunk, view, layer->times, columns, error);
}
