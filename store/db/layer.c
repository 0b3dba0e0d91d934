/*
 * A large chunk has a hash for each of its hash pages, and its checksum is the hash of those. So a
 * read of a few columns fetches and checks only the hash pages that hold them.
 */
#include "store/db/layer.h"

#include <inttypes.h>

#include "store/base/wide_xxhash.h"
#include "store/db/blob.h"
#include "store/db/query.h"
#include "store/db/series_digest.h"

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
    layer->name = sha256_of(g_bytes_get_data(chunk, NULL), g_bytes_get_size(chunk));
    layer->series = series_digest(schema, block);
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

bool chunk_store_name(Store *store, int64_t chunk, Sha256 name, GError **error)
{
    return query_write(store, "INSERT OR IGNORE INTO names (chunk, name) VALUES (?, ?)",
                       PARAMS(INT(chunk), HASH(name)), error);
}

bool layer_insert(Store *store, Layer *layer, bool is_base, GError **error)
{
    g_autoptr(GBytes) hashes = NULL;
    g_autoptr(GBytes) chunk = drafted_load(layer, &hashes, error);
    return chunk &&
           query_insert(store, "INSERT INTO chunks (hashes, bytes) VALUES (?, ?)",
                        PARAMS(BYTES(hashes), BYTES(chunk)), &layer->chunk, error) &&
           (!is_base || (chunk_store_name(store, layer->chunk, layer->name, error) &&
                         series_digest_store(store, layer->chunk, layer->series, error)));
}

bool state_check_stored(Store *store, StateKey state, GError **error)
{
    int64_t is_stored;
    return query_value(store, "SELECT 1 FROM states WHERE dataset = ? AND start = ? AND age = ?",
                       PARAMS(INT(state.dataset), BYTES(state.start), INT(-state.version)),
                       &is_stored, error) &&
           (is_stored || fail(error, ERROR_DAMAGED, "the version was pruned just now"));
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

/* Sets @checksum to that of the chunk as it is. A lone hash page is fetched for that. */
static bool stored_read_hashes(Stored *stored, Store *store, uint64_t *checksum, GError **error)
{
    size_t size = hashes_size(stored->blob.size);
    if (!size) {
        if (!blob_read(&stored->blob, stored->bytes, stored->blob.size, 0, error))
            return false;
        *checksum = GUINT64_FROM_LE(hash_page_hash(stored->bytes, stored->blob.size, 0));
        stored->fetched[0] = true;
        return true;
    }
    g_auto(Blob) blob = {0};
    if (!blob_open(&blob, store, "chunks", "hashes", stored->layer->chunk, error))
        return false;
    if (blob.size != size)
        return layer_fail(stored->layer, "damaged", error);
    if (!blob_read(&blob, stored->hashes, size, 0, error))
        return false;
    *checksum = XXH3_64bits(stored->hashes, size);
    return true;
}

/* Whether a chunk that has another @checksum than @layer says was rewritten from that. */
static bool stand_in_check(Store *store, const Layer *layer, uint64_t checksum, StateKey state,
                           GError **error)
{
    int64_t is_bound;
    return query_value(store, "SELECT bond = checksum(?2, ?3) FROM names WHERE chunk = ?1",
                       PARAMS(INT(layer->chunk), INT(layer->checksum), INT(checksum)), &is_bound,
                       error) &&
           (is_bound || layer_fail(layer, "damaged", error)) &&
           (!state.dataset || state_check_stored(store, state, error));
}

static bool stored_open(Stored *stored, Store *store, StateKey state, GError **error)
{
    const Layer *layer = stored->layer;
    if (!blob_open(&stored->blob, store, "chunks", "bytes", layer->chunk, error))
        return false;
    size_t size = stored->blob.size, hash_pages = hash_pages_count(size);
    if (!size)
        return layer_fail(layer, "missing, or was pruned just now", error);
    stored->hashes = g_malloc0(hash_pages * (sizeof(uint64_t) + sizeof(bool)));
    stored->fetched = (bool *)(stored->hashes + hash_pages);
    stored->bytes = g_malloc(size);
    stored->chunk = (ChunkBytes){stored->bytes, size, stored_fetch};
    uint64_t checksum = 0;
    return stored_read_hashes(stored, store, &checksum, error) &&
           (checksum == layer->checksum || stand_in_check(store, layer, checksum, state, error));
}

static bool filter_may_find(const RowFilter *filter, Interval times)
{
    return filter->count &&
           interval_overlaps(
               interval_join(filter->intervals[0], filter->intervals[filter->count - 1]), times);
}

Block *layer_read(Store *store, const Layer *layer, StateKey state, const Schema *view,
                  const RowFilter *filter, GError **error)
{
    if (filter && !filter->checks_all && !filter_may_find(filter, layer->times))
        return block_new(view->count, 0);
    if (!layer->chunk && layer->spill) {
        g_autoptr(GBytes) hashes = NULL;
        g_autoptr(GBytes) chunk = drafted_load(layer, &hashes, error);
        return chunk ? chunk_decode(chunk, view, filter, error) : NULL;
    }
    g_auto(Stored) stored = {.layer = layer};
    if (!stored_open(&stored, store, state, error))
        return NULL;
    return chunk_fetch_and_decode(&stored.chunk, view, filter, error);
}

bool layer_read_statistics(Store *store, const Layer *layer, StateKey state, const Schema *view,
                           Statistics **columns, GError **error)
{
    g_auto(Stored) stored = {.layer = layer};
    *columns = NULL;
    if (!layer->chunk && layer->spill)
        return true;
    return stored_open(&stored, store, state, error) &&
           chunk_fetch_statistics(&stored.chunk, view, layer->times, columns, error);
}

bool layer_check_chunk(Store *store, const Layer *layer, GError **error)
{
    g_auto(Stored) stored = {.layer = layer};
    return stored_open(&stored, store, (StateKey){0}, error);
}

/* Each is zeros if it is not stored. */
typedef struct {
    Sha256 first, rewritten;
} Names;

static bool names_load(Store *store, int64_t chunk, Names *names, GError **error)
{
    g_auto(Query) query =
        query_start(store, "SELECT name, new_name FROM names WHERE chunk = ?", PARAMS(INT(chunk)));
    *names =
        query_step(&query) ? (Names){query_hash(&query, 0), query_hash(&query, 1)} : (Names){0};
    return query_check(&query, error);
}

bool layer_verify_name(Store *store, const Layer *layer, Sha256 *name, GError **error)
{
    g_auto(Stored) stored = {.layer = layer};
    Names names;
    if (!stored_open(&stored, store, (StateKey){0}, error) ||
        !stored_fetch(&stored.chunk, 0, stored.chunk.size, error) ||
        !names_load(store, layer->chunk, &names, error))
        return false;
    Sha256 found = sha256_of(stored.bytes, stored.chunk.size);
    *name = sha256_is_set(names.first) ? names.first : found;
    return sha256_equal(found, sha256_is_set(names.rewritten) ? names.rewritten : *name) ||
           layer_fail(layer, "not the one that its name stands for", error);
}

bool layer_name(Store *store, const Layer *layer, Sha256 *name, GError **error)
{
    Names names = {.first = layer->name};
    if (!sha256_is_set(names.first) && !names_load(store, layer->chunk, &names, error))
        return false;
    *name = names.first;
    return sha256_is_set(*name) || layer_verify_name(store, layer, name, error);
}

bool chunk_stored_names(Store *store, int64_t chunk, ChunkNames *names, GError **error)
{
    Names stored;
    bool loaded = names_load(store, chunk, &stored, error);
    *names = (ChunkNames){stored.first,
                          sha256_is_set(stored.rewritten) ? stored.rewritten : stored.first};
    return loaded;
}

static bool chunk_find_size(Store *store, int64_t chunk, int64_t *size, GError **error)
{
    return query_value(store, "SELECT length(bytes) FROM chunks WHERE id = ?", PARAMS(INT(chunk)),
                       size, error);
}

static bool layer_require_size(Store *store, const Layer *layer, int64_t *size, GError **error)
{
    return chunk_find_size(store, layer->chunk, size, error) &&
           (*size || layer_fail(layer, "missing, or was pruned just now", error));
}

bool layer_describe(Store *store, const Layer *layer, ChunkNames *names, int64_t *size,
                    GError **error)
{
    if (!chunk_stored_names(store, layer->chunk, names, error))
        return false;
    if (!sha256_is_set(names->first)) {
        if (!layer_verify_name(store, layer, &names->first, error))
            return false;
        names->now = names->first;
    }
    return layer_require_size(store, layer, size, error);
}

bool chunk_copy_out(Store *store, int64_t chunk, Sha256 name, void *bytes, size_t size,
                    GError **error)
{
    g_auto(Blob) blob = {0};
    if (!blob_open(&blob, store, "chunks", "bytes", chunk, error) ||
        (blob.size == size && !blob_read(&blob, bytes, size, 0, error)))
        return false;
    return (blob.size == size && sha256_equal(sha256_of(bytes, size), name)) ||
           layer_fail(&(Layer){.chunk = chunk}, "damaged", error);
}

static bool names_store_rewritten(Store *store, int64_t chunk, ChunkNames names,
                                  uint64_t first_checksum, uint64_t checksum, GError **error)
{
    return query_write(
        store,
        "REPLACE INTO names (chunk, name, new_name, bond)"
        " VALUES (?, ?, ?, checksum(?, ?))",
        PARAMS(INT(chunk), HASH(names.first), HASH(names.now), INT(first_checksum), INT(checksum)),
        error);
}

bool layer_adopt(Store *store, Layer *layer, bool is_base, GBytes *bytes, ChunkNames names,
                 GError **error)
{
    uint64_t checksum;
    g_autoptr(GBytes) hashes = chunk_hashes(bytes, &checksum);
    bool is_original = sha256_equal(names.first, names.now);
    if (is_original && checksum != layer->checksum)
        return fail(error, ERROR_DAMAGED, "a chunk does not match its checksum");
    if ((layer->chunk && !query_write(store, "DELETE FROM names WHERE chunk = ?",
                                      PARAMS(INT(layer->chunk)), error)) ||
        !query_insert(store, "REPLACE INTO chunks (id, hashes, bytes) VALUES (nullif(?, 0), ?, ?)",
                      PARAMS(INT(layer->chunk), BYTES(hashes), BYTES(bytes)), &layer->chunk, error))
        return false;
    if (!is_original)
        return names_store_rewritten(store, layer->chunk, names, layer->checksum, checksum, error);
    return !is_base || chunk_store_name(store, layer->chunk, names.first, error);
}

struct Rewrite {
    int64_t chunk;
    uint64_t first_checksum, checksum;
    Names names; /* as they were found, with the first one always set */
    Sha256 name;
    GBytes *hashes, *bytes;
};

Rewrite *rewrite_new(Store *store, const Layer *layer, const Schema *schema, const Block *block,
                     GError **error)
{
    Rewrite rewrite = {.chunk = layer->chunk, .first_checksum = layer->checksum};
    /* Damage may let a chunk be read but not found by its id. Its rewrite would always be late. */
    int64_t size;
    if (!layer_require_size(store, layer, &size, error) ||
        !names_load(store, layer->chunk, &rewrite.names, error) ||
        !layer_verify_name(store, layer, &rewrite.names.first, error))
        return NULL;
    rewrite.bytes = chunk_encode(schema, block);
    rewrite.hashes = chunk_hashes(rewrite.bytes, &rewrite.checksum);
    rewrite.name = sha256_of(g_bytes_get_data(rewrite.bytes, NULL), rewrite_size(&rewrite));
    return g_memdup2(&rewrite, sizeof rewrite);
}

void rewrite_free(Rewrite *rewrite)
{
    if (!rewrite)
        return;
    g_bytes_unref(rewrite->hashes);
    g_bytes_unref(rewrite->bytes);
    g_free(rewrite);
}

size_t rewrite_size(const Rewrite *rewrite)
{
    return g_bytes_get_size(rewrite->bytes);
}

bool rewrite_store(Store *store, const Rewrite *rewrite, bool *is_late, GError **error)
{
    Names now;
    int64_t size;
    if (!names_load(store, rewrite->chunk, &now, error) ||
        !chunk_find_size(store, rewrite->chunk, &size, error))
        return false;
    if (!size || !sha256_equal(now.rewritten, rewrite->names.rewritten)) {
        *is_late = true;
        return true;
    }
    return query_write(store, "UPDATE chunks SET hashes = ?, bytes = ? WHERE id = ?",
                       PARAMS(BYTES(rewrite->hashes), BYTES(rewrite->bytes), INT(rewrite->chunk)),
                       error) &&
           names_store_rewritten(store, rewrite->chunk,
                                 (ChunkNames){rewrite->names.first, rewrite->name},
                                 rewrite->first_checksum, rewrite->checksum, error);
}
