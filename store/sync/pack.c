#include "store/sync/pack.h"

#include <stdatomic.h>

#include "store/base/progress.h"
#include "store/db/query.h"
#include "store/sync/parallel.h"

enum {
    PACK_BYTES_MIN = 1 << 20,
    PACK_BYTES_MAX = 8 << 20,
    GAP_BYTES_MAX = 4 << 10, /* between chunks that are fetched by one request */
    PACKS_PER_ROUND = PARALLEL_CALLS,
};

/* Transfers that share a request. */
typedef struct {
    Transfer *first, *end;
} Run;

typedef struct {
    Store *store;
    Remote *remote;
    int64_t remote_id;
    GArray *runs;
    int64_t total_bytes;
    atomic_int_least64_t done_bytes;
    CallFunc move; /* one run */
} Traffic;

static char *pack_key(Place place)
{
    GString *key = g_string_new("packs/");
    for (size_t i = 0; i < sizeof place.pack; i++)
        g_string_append_printf(key, "%02x", place.pack[i]);
    return g_string_free(key, false);
}

static int64_t chunk_end(const ListedChunk *chunk)
{
    return chunk->place.offset + chunk->size;
}

static int64_t transfers_bytes(const Transfer *first, const Transfer *end)
{
    int64_t bytes = 0;
    for (const Transfer *transfer = first; transfer < end; transfer++)
        bytes += transfer->listed->size;
    return bytes;
}

static void traffic_report(Traffic *traffic, const char *task, Run run)
{
    int64_t bytes = transfers_bytes(run.first, run.end);
    progress_report(task, atomic_fetch_add(&traffic->done_bytes, bytes) + bytes,
                    traffic->total_bytes);
}

/* With @bytes, the run's chunks are first stored from those. */
static bool run_store(const Traffic *traffic, Run run, GBytes *bytes, GError **error)
{
    g_autoptr(Txn) txn = txn_begin(traffic->store, error);
    for (Transfer *transfer = run.first; txn && transfer < run.end; transfer++) {
        const ListedChunk *listed = transfer->listed;
        int64_t offset = listed->place.offset - run.first->listed->place.offset;
        g_autoptr(GBytes) chunk =
            bytes ? g_bytes_new_from_bytes(bytes, offset, listed->size) : NULL;
        if ((chunk && !layer_adopt(traffic->store, &transfer->layer, transfer->is_base, chunk,
                                   listed->names, error)) ||
            !place_note(traffic->store, traffic->remote_id, transfer->layer.chunk,
                        listed->names.now, listed->place, error))
            return false;
    }
    return txn && txn_commit(txn, error);
}

/* Datasets travel side by side too, but no more packs are in memory than for one. */
static GMutex slots_lock;
static GCond slot_is_free;
static int slots_taken;

static bool run_in_slot(size_t index, void *data, GError **error)
{
    g_mutex_lock(&slots_lock);
    while (slots_taken == PARALLEL_CALLS)
        g_cond_wait(&slot_is_free, &slots_lock);
    slots_taken++;
    g_mutex_unlock(&slots_lock);
    bool is_moved = ((Traffic *)data)->move(index, data, error);
    g_mutex_lock(&slots_lock);
    slots_taken--;
    g_cond_signal(&slot_is_free);
    g_mutex_unlock(&slots_lock);
    return is_moved;
}

static bool run_send(size_t index, void *data, GError **error)
{
    Traffic *traffic = data;
    Run run = g_array_index(traffic->runs, Run, index);
    size_t size = chunk_end(run.end[-1].listed);
    uint8_t *bytes = g_malloc(size);
    g_autoptr(GBytes) pack = g_bytes_new_take(bytes, size);
    for (const Transfer *transfer = run.first; transfer < run.end; transfer++) {
        const ListedChunk *listed = transfer->listed;
        if (!chunk_copy_out(traffic->store, transfer->layer.chunk, listed->names.now,
                            bytes + listed->place.offset, listed->size, error))
            return false;
    }
    g_autofree char *key = pack_key(run.first->listed->place);
    if (!remote_put(traffic->remote, key, pack, error) || !run_store(traffic, run, NULL, error))
        return false;
    traffic_report(traffic, "Sending", run);
    return true;
}

bool packs_send(Store *store, Remote *remote, int64_t remote_id, GArray *transfers, GError **error)
{
    if (!transfers->len)
        return true;
    Transfer *first = (Transfer *)transfers->data, *end = first + transfers->len;
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(Run));
    Traffic traffic = {store, remote, remote_id, runs, transfers_bytes(first, end), 0, run_send};
    int64_t pack_bytes =
        CLAMP(traffic.total_bytes / PACKS_PER_ROUND, PACK_BYTES_MIN, PACK_BYTES_MAX);
    for (Run run = {first, first}; run.first < end; run.first = run.end) {
        Place place = {0};
        arc4random_buf(place.pack, sizeof place.pack);
        for (; run.end < end && place.offset < pack_bytes; run.end++) {
            run.end->listed->place = place;
            place.offset += run.end->listed->size;
        }
        g_array_append_val(runs, run);
    }
    return parallel_each(runs->len, run_in_slot, &traffic, error);
}

/* The bytes from the run's first chunk to its last. */
static GBytes *run_get(Remote *remote, Run run, GError **error)
{
    Place place = run.first->listed->place;
    g_autofree char *key = pack_key(place);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) bytes = remote_get_range(
        remote, key, place.offset, chunk_end(run.end[-1].listed) - place.offset, &cause);
    if (error_is(cause, ERROR_NOT_FOUND))
        error_set(error, ERROR_DAMAGED, "%s/%s is missing", remote_location(remote), key);
    else
        error_pass(error, &cause);
    for (const Transfer *transfer = run.first; bytes && transfer < run.end; transfer++) {
        const ListedChunk *listed = transfer->listed;
        const uint8_t *all = g_bytes_get_data(bytes, NULL);
        if (!sha256_equal(sha256_of(all + (listed->place.offset - place.offset), listed->size),
                          listed->names.now)) {
            error_set(error, ERROR_DAMAGED, "%s/%s is damaged", remote_location(remote), key);
            return NULL;
        }
    }
    return g_steal_pointer(&bytes);
}

GBytes *pack_get_chunk(Remote *remote, const ListedChunk *chunk, GError **error)
{
    ListedChunk listed = *chunk;
    Transfer transfer = {.listed = &listed};
    return run_get(remote, (Run){&transfer, &transfer + 1}, error);
}

static bool run_fetch(size_t index, void *data, GError **error)
{
    Traffic *traffic = data;
    Run run = g_array_index(traffic->runs, Run, index);
    g_autoptr(GBytes) bytes = run_get(traffic->remote, run, error);
    if (!bytes || !run_store(traffic, run, bytes, error))
        return false;
    store_checkpoint(traffic->store);
    traffic_report(traffic, "Fetching", run);
    return true;
}

static int transfer_compare(const void *a, const void *b)
{
    const Place *one = &((const Transfer *)a)->listed->place;
    const Place *other = &((const Transfer *)b)->listed->place;
    return memcmp(one->pack, other->pack, sizeof one->pack)
               ?: (one->offset > other->offset) - (one->offset < other->offset);
}

static bool run_may_take(Run run, const ListedChunk *next)
{
    Place start = run.first->listed->place;
    int64_t gap = next->place.offset - chunk_end(run.end[-1].listed);
    return memcmp(start.pack, next->place.pack, sizeof start.pack) == 0 && gap >= 0 &&
           gap <= GAP_BYTES_MAX && next->place.offset - start.offset < PACK_BYTES_MAX &&
           next->size <= PACK_BYTES_MAX;
}

bool packs_fetch(Store *store, Remote *remote, int64_t remote_id, GArray *transfers, GError **error)
{
    if (!transfers->len)
        return true;
    g_array_sort(transfers, transfer_compare);
    Transfer *first = (Transfer *)transfers->data, *end = first + transfers->len;
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(Run));
    for (Run run = {first, first}; run.first < end; run.first = run.end) {
        for (run.end++; run.end < end && run_may_take(run, run.end->listed);)
            run.end++;
        g_array_append_val(runs, run);
    }
    Traffic traffic = {store, remote, remote_id, runs, transfers_bytes(first, end), 0, run_fetch};
    return parallel_each(runs->len, run_in_slot, &traffic, error);
}
