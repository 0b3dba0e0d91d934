#include "store/sync/incoming.h"

#include <inttypes.h>

#include "store/base/progress.h"
#include "store/base/wire.h"
#include "store/base/workers.h"
#include "store/db/chain.h"
#include "store/db/garbage.h"
#include "store/db/schemas.h"
#include "store/db/upkeep.h"
#include "store/select/snapshot.h"
#include "store/sync/pack.h"
#include "store/table/pairs.h"
#include "store/upkeep/replay.h"

enum {
    CHANGED_STARTS_MAX = 16,
    COLUMN_IDS_MAX = 1 << 24,
    FETCHES_MAX = 8, /* a prune may delete chunks before their version is stored */
};

/* A version that is to be stored. */
typedef struct {
    Version version; /* owns only its schema and changed starts */
    const char *schema;
    GPtrArray *states;
} Addition;

struct Incoming {
    const Link *link;
    StoreLock *lock;
    Snapshot *parent; /* the store's newest version, or NULL */
    char *parent_schema;
    GPtrArray *additions;
    GHashTable *by_item;

    /* While the records are gone through. */
    GTree *segments;    /* by start, as the last addition leaves them */
    GArray *transfers;  /* the chunks that the store lacks */
    GHashTable *wanted; /* their places */
};

static void addition_free(void *data)
{
    Addition *addition = data;
    schema_unref(addition->version.schema);
    g_bytes_unref(addition->version.changed_starts);
    g_ptr_array_unref(addition->states);
    g_free(addition);
}

void incoming_free(Incoming *incoming)
{
    g_clear_pointer(&incoming->lock, store_lock_release);
    g_clear_pointer(&incoming->parent, snapshot_unref);
    g_free(incoming->parent_schema);
    g_ptr_array_unref(incoming->additions);
    g_hash_table_unref(incoming->by_item);
    g_tree_unref(incoming->segments);
    g_array_unref(incoming->transfers);
    g_hash_table_unref(incoming->wanted);
    g_free(incoming);
}

static bool malformed(GError **error, const char *fault)
{
    return fail(error, ERROR_DAMAGED, "%s", fault);
}

/* What every reader takes for granted of a stored schema. */
static bool schema_is_well_formed(const Schema *schema)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    bool fits = schema->count <= LIMIT_COLUMNS && schema->last_id <= COLUMN_IDS_MAX;
    for (size_t i = 0; fits && i < schema->count; i++) {
        uint32_t id = schema->columns[i].id;
        fits = id && id <= schema->last_id && g_hash_table_add(seen, GUINT_TO_POINTER(id));
    }
    g_hash_table_remove_all(seen);
    for (size_t i = 0; fits && i < schema->key_count; i++)
        fits = g_hash_table_add(seen, GSIZE_TO_POINTER(schema->keys[i] + 1));
    return fits;
}

/* Gives @layer the store's chunk that has the very bytes of @listed, or else asks for those. */
static bool layer_find(Incoming *incoming, Layer *layer, const ListedChunk *listed, bool is_base,
                       GError **error)
{
    Store *store = incoming->link->store;
    ChunkNames names;
    int64_t size;
    if (!place_find_chunk(store, listed->place, listed->names.now, &layer->chunk, error))
        return false;
    if (layer->chunk && !(layer_describe(store, layer, &names, &size, NULL) &&
                          sha256_equal(names.first, listed->names.first) &&
                          sha256_equal(names.now, listed->names.now)))
        layer->chunk = 0;
    layer->name = listed->names.first;
    if (!layer->chunk &&
        g_hash_table_add(incoming->wanted, g_bytes_new(&listed->place, sizeof listed->place)))
        g_array_append_vals(incoming->transfers,
                            &(Transfer){(ListedChunk *)listed, *layer, is_base}, 1);
    return true;
}

/*
 * How many of the first layers of @sent the state @before has too, if a prune here has rewritten
 * any of those. Otherwise 0.
 */
static size_t layers_rewritten_here(Store *store, const Record *record, const Segment *sent,
                                    const Segment *before)
{
    size_t count = 0;
    bool is_rewritten = false;
    for (; count < MIN(sent->layer_count, before->layer_count); count++) {
        const Layer *layer = &sent->layers[count], *own = &before->layers[count];
        const ListedChunk *listed =
            layer->chunk >= CHUNK_LISTED ? record_chunk(record, layer) : NULL;
        ChunkNames names;
        int64_t chunk;
        if (!listed || layer->checksum != own->checksum ||
            !place_find_chunk(store, listed->place, listed->names.now, &chunk, NULL) || !chunk ||
            chunk != own->chunk || !chunk_stored_names(store, chunk, &names, NULL) ||
            (sha256_is_set(names.first) && !sha256_equal(names.first, listed->names.first)))
            break;
        is_rewritten |= sha256_is_set(names.now) && !sha256_equal(names.now, listed->names.now);
    }
    return is_rewritten ? count : 0;
}

static Block *patch_keys(Store *store, const Segment *state, size_t first, const Schema *view)
{
    return first < state->layer_count ? segment_read_patches(store, state, first, view, NULL, NULL)
                                      : block_new(view->count, 0);
}

/*
 * Whether @state shows nothing that was erased from the @shared layers that it has from @before. A
 * row with other cells lies under a patch of @before, and one that is gone fails the probe.
 */
static bool state_hides_erased(Store *store, Schema *schema, Segment *state, const Segment *before,
                               size_t shared)
{
    g_autoptr(Schema) view = schema_of_keys(schema);
    g_autoptr(Block) old = patch_keys(store, before, shared, view);
    g_autoptr(Block) new = patch_keys(store, state, shared, view);
    g_autoptr(Block) both = old && new ? block_overlay(view, old, new, true) : NULL;
    if (!both || both->rows != new->rows)
        return false;
    Probe probe = {store, schema, .state = state};
    probe_run(&probe);
    g_autoptr(GError) fault = probe.error;
    return !fault;
}

static bool state_lacks_chunks(const Segment *state)
{
    for (size_t i = 0; i < state->layer_count; i++)
        if (!state->layers[i].chunk)
            return true;
    return false;
}

/* @sent with this store's chunks. It has the first @shared from @before, which may be NULL. */
static Segment *state_localize(Incoming *incoming, const Record *record, const Segment *sent,
                               const Segment *before, size_t shared, GError **error)
{
    if (!sent->rows)
        return segment_retirement(sent);
    g_autoptr(Segment) state = segment_copy(sent, sent->window, sent->series);
    state->checksum = sent->checksum;
    for (size_t i = 0; i < state->layer_count; i++) {
        Layer *layer = &state->layers[i];
        if (layer->chunk != CHUNK_INHERITED && i >= shared) {
            if (!layer_find(incoming, layer, record_chunk(record, layer), i == 0, error))
                return NULL;
        } else if (before && i < before->layer_count &&
                   before->layers[i].checksum == layer->checksum) {
            layer->chunk = before->layers[i].chunk;
            layer->name = before->layers[i].name;
        } else {
            malformed(error, "a segment does not follow from the one before");
            return NULL;
        }
    }
    return g_steal_pointer(&state);
}

/* Brings back what a prune here has erased only if the state shows it, as after a revert. */
static Segment *state_localize_erased(Incoming *incoming, const Record *record, const Segment *sent,
                                      const Segment *before, Schema *schema, GError **error)
{
    Store *store = incoming->link->store;
    size_t shared = before ? layers_rewritten_here(store, record, sent, before) : 0;
    g_autoptr(Segment) state = state_localize(incoming, record, sent, before, shared, error);
    if (!state || !shared || state_lacks_chunks(state) || state_lacks_chunks(before) ||
        state_hides_erased(store, schema, state, before, shared))
        return g_steal_pointer(&state);
    return state_localize(incoming, record, sent, before, 0, error);
}

static bool chunks_equal(const Segment *a, const Segment *b)
{
    bool equal = a->layer_count == b->layer_count;
    for (size_t i = 0; equal && i < a->layer_count; i++)
        equal = a->layers[i].chunk == b->layers[i].chunk;
    return equal;
}

/* A whole version keeps the states that the store has, unless it shows more of their chunks. */
static bool addition_add_states(Incoming *incoming, Addition *addition, const Record *record,
                                const Item *item, bool shows_more, GError **error)
{
    for (size_t i = 0; i < item->states->len; i++) {
        const Segment *sent = item->states->pdata[i];
        const Segment *before = g_tree_lookup(incoming->segments, sent->start);
        bool is_same = item->kind == ITEM_WHOLE && before && before->checksum == sent->checksum;
        if (is_same && !shows_more)
            continue;
        g_autoptr(Segment) state = shows_more
                                       ? state_localize(incoming, record, sent, before, 0, error)
                                       : state_localize_erased(incoming, record, sent, before,
                                                               addition->version.schema, error);
        if (!state)
            return false;
        if (!is_same || !chunks_equal(state, before))
            g_ptr_array_add(addition->states, g_steal_pointer(&state));
    }
    for (GTreeNode *node = g_tree_node_first(incoming->segments); node && item->kind == ITEM_WHOLE;
         node = g_tree_node_next(node)) {
        GBytes *start = g_tree_node_key(node);
        size_t at = segments_find_start(item->states, 0, start);
        if (at == item->states->len ||
            !g_bytes_equal(((Segment *)item->states->pdata[at])->start, start))
            g_ptr_array_add(addition->states, segment_retirement(g_tree_node_value(node)));
    }
    return true;
}

static void segments_put(GTree *segments, const Segment *state)
{
    if (state->rows)
        g_tree_replace(segments, state->start, segment_ref(state));
    else
        g_tree_remove(segments, state->start);
}

/* Moves the segments on to @addition, and returns those that it replaces. */
static GPtrArray *incoming_advance(Incoming *incoming, const Addition *addition)
{
    GPtrArray *replaced = segments_new();
    for (size_t i = 0; i < addition->states->len; i++) {
        const Segment *state = addition->states->pdata[i];
        const Segment *before = g_tree_lookup(incoming->segments, state->start);
        if (before)
            g_ptr_array_add(replaced, segment_ref(before));
        segments_put(incoming->segments, state);
    }
    return replaced;
}

static GBytes *starts_encode(const GPtrArray *states)
{
    GByteArray *starts = g_byte_array_new();
    for (size_t i = 0; i < states->len; i++)
        wire_put_bytes(starts, ((Segment *)states->pdata[i])->start);
    return g_byte_array_free_to_bytes(starts);
}

/*
 * A version that cannot be linked to the one before gets an anchor. That is also so where two
 * copies of a store of format 1 were pruned differently, and gave one version different hashes.
 */
static bool addition_chain(Incoming *incoming, Addition *addition, const Item *item, Sha256 onto,
                           GError **error)
{
    Store *store = incoming->link->store;
    Version *version = &addition->version;
    g_autoptr(GPtrArray) replaced = incoming_advance(incoming, addition);
    if (!sha256_is_set(version->hash))
        return true;
    if (item->kind == ITEM_CHANGES && sha256_equal(item->onto, onto)) {
        Sha256 hash;
        return chain_hash(store, version, addition->schema, addition->states, replaced, onto, &hash,
                          error) &&
               (sha256_equal(hash, version->hash) ||
                malformed(error, "it does not match its hash"));
    }
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (GTreeNode *at = g_tree_node_first(incoming->segments); at; at = g_tree_node_next(at))
        g_ptr_array_add(all, g_tree_node_value(at));
    return chain_hash(store, version, addition->schema, all, NULL, version->hash, &version->anchor,
                      error);
}

static bool incoming_add(Incoming *incoming, const Record *record, const Item *item, GError **error)
{
    GPtrArray *additions = incoming->additions;
    const Addition *last = additions->len ? additions->pdata[additions->len - 1] : NULL;
    const Version *before = last               ? &last->version
                            : incoming->parent ? incoming->parent->version
                                               : NULL;
    Addition *addition = g_new(Addition, 1);
    *addition =
        (Addition){*item->version, item->schema ?: (last ? last->schema : incoming->parent_schema),
                   segments_new()};
    g_ptr_array_add(additions, addition);
    g_hash_table_insert(incoming->by_item, (Item *)item, addition);

    Version *version = &addition->version;
    version->schema = item->schema || !before ? schema_from_json(item->schema ?: "", error)
                                              : schema_ref(before->schema);
    if (!version->schema)
        return false;
    if (item->schema && !schema_is_well_formed(version->schema))
        return malformed(error, "its columns are malformed");
    if (before && version->committed_at < before->committed_at)
        return malformed(error, "it is older than the version before");
    bool shows_more = before && columns_return(before->schema, version->schema);
    if (!addition_add_states(incoming, addition, record, item, shows_more, error))
        return false;
    size_t few = MAX(g_tree_nnodes(incoming->segments) / 4, CHANGED_STARTS_MAX);
    if (item->kind == ITEM_CHANGES && before && addition->states->len <= few)
        version->changed_starts = starts_encode(addition->states);
    return addition_chain(incoming, addition, item, before ? before->hash : (Sha256){0}, error);
}

static bool version_refuse(int64_t number, GError **error)
{
    g_prefix_error(error, "the remote's version %" PRId64 " is refused: ", number);
    return false;
}

static bool incoming_walk(Incoming *incoming, const GPtrArray *records, int64_t head,
                          GError **error)
{
    const Link *link = incoming->link;
    if (head && !((incoming->parent = snapshot_open(link->store, link->dataset, head, error)) &&
                  (incoming->parent_schema =
                       schema_load_json(link->store, incoming->parent->version->schema_id, error))))
        return false;
    for (size_t i = 0; head && i < incoming->parent->segments->len; i++)
        segments_put(incoming->segments, incoming->parent->segments->pdata[i]);
    for (size_t i = 0; i < records->len; i++) {
        const Record *record = records->pdata[i];
        for (size_t j = 0; j < record->items->len; j++) {
            const Item *item = record->items->pdata[j];
            if (item->kind >= ITEM_CHANGES && item->version->number > head &&
                !incoming_add(incoming, record, item, error))
                return version_refuse(item->version->number, error);
        }
    }
    return true;
}

typedef struct {
    JobQueue *queue;
    GError *error;
} Probes;

static bool probe_take(void *job, G_GNUC_UNUSED void *data, GError **error)
{
    return error_pass(error, &((Probe *)job)->error);
}

static void probe_submit(Probe lent, void *data)
{
    Probes *probes = data;
    if (probes->error)
        return;
    job_queue_push(probes->queue, probe_new(lent));
    job_queue_drain(probes->queue, false, probe_take, NULL, &probes->error);
}

static bool incoming_verify(const Incoming *incoming, GError **error)
{
    const Snapshot *parent = incoming->parent;
    g_autoptr(JobQueue) queue = job_queue_new(probe_run, probe_free);
    Probes probes = {queue, NULL};
    g_autoptr(Replay) replay =
        replay_resume(incoming->link->store, parent ? parent->version : NULL,
                      parent ? parent->segments : NULL, probe_submit, &probes);
    for (size_t i = 0; i < incoming->additions->len && !probes.error; i++) {
        const Addition *addition = incoming->additions->pdata[i];
        progress_report("Verifying", (int64_t)i, incoming->additions->len);
        if (!replay_apply(replay, &addition->version, addition->states, error)) {
            g_clear_error(&probes.error);
            return version_refuse(addition->version.number, error);
        }
    }
    if (error_pass(error, &probes.error) && job_queue_drain(queue, true, probe_take, NULL, error))
        return true;
    g_prefix_error(error, "the remote's rows are refused: ");
    return false;
}

static Incoming *incoming_new(const Link *link)
{
    Incoming *incoming = g_new(Incoming, 1);
    *incoming = (Incoming){.link = link,
                           .additions = g_ptr_array_new_with_free_func(addition_free),
                           .by_item = g_hash_table_new(NULL, NULL),
                           .segments = segment_tree_new(),
                           .transfers = g_array_new(false, false, sizeof(Transfer)),
                           .wanted = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                                           (GDestroyNotify)g_bytes_unref, NULL)};
    return incoming;
}

/* The chunks of versions that were refused must not stay in the store. */
static void chunks_discard(Store *store)
{
    g_autoptr(StoreLock) lock = store_lock_to_erase(store, NULL);
    if (lock)
        garbage_collect(store, NULL, NULL);
}

Incoming *incoming_prepare(const Link *link, const GPtrArray *records, int64_t head, GError **error)
{
    for (int fetches = 0; fetches < FETCHES_MAX; fetches++) {
        g_autoptr(Incoming) incoming = incoming_new(link);
        incoming->lock = store_lock_to_keep_chunks(link->store, error);
        if (!incoming->lock || !incoming_walk(incoming, records, head, error))
            return NULL;
        bool is_complete = !incoming->transfers->len;
        if (is_complete && incoming_verify(incoming, error))
            return g_steal_pointer(&incoming);
        g_clear_pointer(&incoming->lock, store_lock_release);
        if (is_complete && error_is(*error, ERROR_DAMAGED))
            chunks_discard(link->store);
        if (is_complete || !packs_fetch(link->store, link->journal.remote, link->remote,
                                        incoming->transfers, error))
            return NULL;
    }
    error_set(error, ERROR_DAMAGED, "the remote's records contradict each other about a chunk");
    return NULL;
}

bool incoming_store(const Incoming *incoming, const Item *item, int64_t log, GError **error)
{
    const Link *link = incoming->link;
    const Addition *addition = g_hash_table_lookup(incoming->by_item, item);
    Version version = addition ? addition->version : *item->version;
    version.dataset = link->dataset;
    version.log = log;
    if (!addition)
        return version_prune(link->store, &version, error);
    for (size_t i = 0; i < addition->states->len; i++)
        if (!state_insert(link->store, &version, addition->states->pdata[i], error))
            return false;
    return schema_adopt(link->store, addition->schema, &version.schema_id, error) &&
           version_insert(link->store, &version, error);
}
