#include "store/db/garbage.h"

#include "store/base/progress.h"
#include "store/db/query.h"
#include "store/db/state.h"

enum {
    CHUNKS_PER_TRANSACTION = 512
};

struct Unreached {
    int64_t dataset;
    GArray *keys;
    GHashTable *chunks; /* by id, how many of the states name it */
    int64_t bytes;      /* of the states themselves */
};

static void key_clear(void *key)
{
    g_bytes_unref(((StateKey *)key)->start);
}

void unreached_free(Unreached *unreached)
{
    if (!unreached)
        return;
    g_array_unref(unreached->keys);
    g_hash_table_unref(unreached->chunks);
    g_free(unreached);
}

static size_t chunk_uses(GHashTable *uses, int64_t chunk)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(uses, GSIZE_TO_POINTER(chunk)));
}

bool unreached_names(const Unreached *unreached, int64_t chunk)
{
    return chunk_uses(unreached->chunks, chunk);
}

static void chunks_count(GHashTable *uses, const Segment *state)
{
    for (size_t i = 0; i < state->layer_count; i++) {
        int64_t chunk = state->layers[i].chunk;
        g_hash_table_insert(uses, GSIZE_TO_POINTER(chunk),
                            GSIZE_TO_POINTER(chunk_uses(uses, chunk) + 1));
    }
}

/* Goes through each segment's states, newest first. */
typedef struct {
    Unreached *unreached;
    const GArray *kept;
    GBytes *start;
    int64_t newer;      /* the version of the state before, or INT64_MAX */
    int64_t retirement; /* the version of a reached one that hides nothing so far, or 0 */
} Search;

static bool kept_within(const GArray *kept, int64_t from, int64_t to)
{
    size_t low = 0, high = kept->len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (g_array_index(kept, int64_t, middle) < from)
            low = middle + 1;
        else
            high = middle;
    }
    return low < kept->len && g_array_index(kept, int64_t, low) < to;
}

static void search_add(Search *search, int64_t version)
{
    StateKey key = {search->unreached->dataset, g_bytes_ref(search->start), version};
    g_array_append_val(search->unreached->keys, key);
}

/* A retirement is needed only while a state with rows lies directly under it. */
static void search_drop_retirement(Search *search)
{
    if (search->retirement)
        search_add(search, search->retirement);
    search->retirement = 0;
}

static bool search_visit(const StoredState *state, void *data, GError **error)
{
    Search *search = data;
    const Segment *segment = state->segment;
    if (!state->is_sound && search->kept)
        return fail(error, ERROR_DAMAGED, "the record of a segment is damaged");
    if (!search->start || !g_bytes_equal(search->start, segment->start)) {
        search_drop_retirement(search);
        g_bytes_unref(search->start);
        search->start = g_bytes_ref(segment->start);
        search->newer = INT64_MAX;
    }
    /* A state serves from its own version until the next state's. */
    if (!search->kept || !kept_within(search->kept, state->version, search->newer)) {
        search_add(search, state->version);
        search->unreached->bytes += (int64_t)state->size_bytes;
        if (state->is_sound)
            chunks_count(search->unreached->chunks, segment);
    } else if (segment->rows) {
        search->retirement = 0;
    } else {
        search_drop_retirement(search);
        search->retirement = state->version;
    }
    search->newer = state->version;
    return true;
}

Unreached *unreached_find(Store *store, int64_t dataset, const GArray *kept, GError **error)
{
    g_autoptr(Unreached) unreached = g_new(Unreached, 1);
    *unreached = (Unreached){dataset, g_array_new(false, false, sizeof(StateKey)),
                             g_hash_table_new(NULL, NULL), 0};
    g_array_set_clear_func(unreached->keys, key_clear);
    Search search = {.unreached = unreached, .kept = kept};
    bool found = states_each(store, dataset, search_visit, &search, error);
    search_drop_retirement(&search);
    g_bytes_unref(search.start);
    return found ? g_steal_pointer(&unreached) : NULL;
}

bool unreached_delete(Store *store, const Unreached *unreached, GError **error)
{
    for (size_t i = 0; i < unreached->keys->len; i++) {
        const StateKey *key = &g_array_index(unreached->keys, StateKey, i);
        if (!query_write(store, "DELETE FROM states WHERE dataset = ? AND start = ? AND age = ?",
                         PARAMS(INT(key->dataset), BYTES(key->start), INT(-key->version)), error))
            return false;
    }
    return true;
}

typedef struct {
    GHashTable *uses;
    bool damaged;
} ChunkUsage;

/* A damaged state keeps the chunks that it seems to name. */
static bool usage_visit(const StoredState *state, void *data, G_GNUC_UNUSED GError **error)
{
    ChunkUsage *usage = data;
    usage->damaged |= !state->is_sound;
    chunks_count(usage->uses, state->segment);
    return true;
}

bool unreached_measure(Store *store, const Unreached *unreached, int64_t *bytes, GError **error)
{
    g_autoptr(GHashTable) uses = g_hash_table_new(NULL, NULL);
    *bytes = unreached->bytes;
    if (!states_each(store, 0, usage_visit, &(ChunkUsage){.uses = uses}, error))
        return false;
    GHashTableIter chunks;
    g_hash_table_iter_init(&chunks, unreached->chunks);
    for (void *chunk, *count; g_hash_table_iter_next(&chunks, &chunk, &count);) {
        int64_t size = 0;
        if (g_hash_table_lookup(uses, chunk) == count &&
            !query_value(store, "SELECT length(hashes) + length(bytes) FROM chunks WHERE id = ?",
                         PARAMS(INT(GPOINTER_TO_SIZE(chunk))), &size, error))
            return false;
        *bytes += size;
    }
    return true;
}

/* Their ids, as int64_t, rising. */
static GArray *chunks_find_unused(Store *store, const Unreached *deleted, GError **error)
{
    g_autoptr(Txn) txn = txn_begin_read(store, error);
    g_autoptr(GHashTable) uses = g_hash_table_new(NULL, NULL);
    ChunkUsage usage = {.uses = uses};
    if (!txn || !states_each(store, 0, usage_visit, &usage, error))
        return NULL;
    g_autoptr(GArray) unused = g_array_new(false, false, sizeof(int64_t));
    g_auto(Query) query = query_start(store, "SELECT id FROM chunks ORDER BY id", NULL);
    while (query_step(&query)) {
        int64_t id = query_int(&query, 0);
        if (!chunk_uses(uses, id) &&
            (!usage.damaged || (deleted && chunk_uses(deleted->chunks, id))))
            g_array_append_val(unused, id);
    }
    return query_check(&query, error) ? g_steal_pointer(&unused) : NULL;
}

static bool chunks_run(Store *store, const char *sql, const GArray *ids, GError **error)
{
    for (size_t done = 0; done < ids->len; store_checkpoint(store)) {
        g_autoptr(Txn) txn = txn_begin(store, error);
        size_t end = MIN(done + CHUNKS_PER_TRANSACTION, ids->len);
        for (; txn && done < end; done++)
            if (!query_write(store, sql, PARAMS(INT(g_array_index(ids, int64_t, done))), error))
                return false;
        if (!txn || !txn_commit(txn, error))
            return false;
        g_clear_pointer(&txn, txn_end);
        progress_report("Deleting", (int64_t)done, ids->len);
    }
    return true;
}

/*
 * All are emptied first, since deleting a row moves its neighbours and can leave copies of them.
 * The last row stays, or SQLite would give its id out again.
 */
static bool chunks_delete(Store *store, const GArray *ids, GError **error)
{
    return chunks_run(store, "DELETE FROM places WHERE chunk = ?", ids, error) &&
           chunks_run(store, "DELETE FROM names WHERE chunk = ?", ids, error) &&
           chunks_run(store, "UPDATE chunks SET hashes = x'', bytes = x'' WHERE id = ?", ids,
                      error) &&
           chunks_run(store,
                      "DELETE FROM chunks WHERE id = ? AND id < (SELECT max(id) FROM chunks)", ids,
                      error);
}

#define UNUSED_SCHEMAS "FROM schemas WHERE id NOT IN (SELECT schema FROM versions)"

/* A commit may use a schema again, so those are looked for once more under the lock. */
static bool schemas_collect(Store *store, GError **error)
{
    int64_t unused;
    return query_value(store, "SELECT count(*) " UNUSED_SCHEMAS, NULL, &unused, error) &&
           (!unused || query_write(store, "DELETE " UNUSED_SCHEMAS, NULL, error));
}

bool garbage_collect(Store *store, const Unreached *deleted, GError **error)
{
    g_autoptr(GArray) unused = chunks_find_unused(store, deleted, error);
    return unused && chunks_delete(store, unused, error) && schemas_collect(store, error);
}
