/*
 * The remote's records are searched for layers with the checksum of a damaged one, so a store needs
 * no memory of that remote. A chunk is kept only if every state that has it then passes its probe.
 */
#include "store/sync/repair.h"

#include "store/base/progress.h"
#include "store/db/lock.h"
#include "store/db/query.h"
#include "store/db/state.h"
#include "store/sync/catalog.h"
#include "store/sync/pack.h"
#include "store/upkeep/erase.h"
#include "store/upkeep/probe.h"

/* A chunk that is damaged, or that a prune rewrote to fit one that is. */
typedef struct {
    Layer layer;
    bool is_base, is_damaged;
    bool is_disputed; /* states mean different chunks by its id, as when a lost id was used again */
    ChunkNames names; /* as stored */
    GPtrArray *states;
    GArray *copies; /* of ListedChunk */
} Casualty;

typedef struct {
    Store *store;
    Remote *remote;
    GHashTable *seen;       /* the ids of chunks that were read */
    GHashTable *casualties; /* by id */
    GHashTable *copies;     /* by a casualty's checksum, its array of ListedChunk */
    GHashTable *datasets;   /* the ids of those that have a damaged chunk */
    GError *remote_damage;  /* the first that was met */
} Repair;

static void casualty_free(void *data)
{
    Casualty *casualty = data;
    g_ptr_array_unref(casualty->states);
    g_free(casualty);
}

static void repair_clear(Repair *repair)
{
    g_hash_table_unref(repair->seen);
    g_hash_table_unref(repair->casualties);
    g_hash_table_unref(repair->copies);
    g_hash_table_unref(repair->datasets);
    g_clear_error(&repair->remote_damage);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Repair, repair_clear)

/* Damage at the remote keeps no other chunk from being restored. Any other @cause ends the work. */
static bool repair_goes_on(Repair *repair, GError **cause, GError **error)
{
    if (!error_is(*cause, ERROR_DAMAGED))
        return error_pass(error, cause);
    if (!repair->remote_damage)
        repair->remote_damage = g_steal_pointer(cause);
    g_clear_error(cause);
    return true;
}

static bool repair_is_done(const Repair *repair)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, repair->casualties);
    for (Casualty *casualty; g_hash_table_iter_next(&each, NULL, (void **)&casualty);)
        if (casualty->is_damaged)
            return false;
    return true;
}

static Casualty *casualty_find(const Repair *repair, const Layer *layer)
{
    return g_hash_table_lookup(repair->casualties, GSIZE_TO_POINTER(layer->chunk));
}

static Casualty *casualty_add(Repair *repair, const Layer *layer, bool is_base, ChunkNames names)
{
    void *checksum = GSIZE_TO_POINTER(layer->checksum);
    if (!g_hash_table_contains(repair->copies, checksum))
        g_hash_table_insert(repair->copies, checksum,
                            g_array_new(false, false, sizeof(ListedChunk)));
    Casualty *casualty = g_new(Casualty, 1);
    *casualty = (Casualty){*layer, is_base, .names = names, .states = segments_new(),
                           .copies = g_hash_table_lookup(repair->copies, checksum)};
    g_hash_table_insert(repair->casualties, GSIZE_TO_POINTER(layer->chunk), casualty);
    return casualty;
}

static bool state_survey(const StoredState *stored, void *data, G_GNUC_UNUSED GError **error)
{
    Repair *repair = data;
    const Segment *state = stored->segment;
    bool is_over_damage = false;
    for (size_t i = 0; stored->is_sound && i < state->layer_count; i++) {
        const Layer *layer = &state->layers[i];
        Sha256 name;
        bool is_damaged = g_hash_table_add(repair->seen, GSIZE_TO_POINTER(layer->chunk)) &&
                          !layer_verify_name(repair->store, layer, &name, NULL);
        ChunkNames names = {0};
        if (is_damaged || is_over_damage)
            chunk_stored_names(repair->store, layer->chunk, &names, NULL);
        Casualty *casualty = casualty_find(repair, layer);
        if (!casualty && (is_damaged || !sha256_equal(names.first, names.now)))
            casualty = casualty_add(repair, layer, i == 0, names);
        if (!casualty)
            continue;
        casualty->is_damaged |= is_damaged;
        casualty->is_disputed |= casualty->layer.checksum != layer->checksum;
        is_over_damage |= casualty->is_damaged;
        g_ptr_array_add(casualty->states, segment_ref(state));
        g_hash_table_add(repair->datasets, GSIZE_TO_POINTER(state->dataset));
    }
    progress_report("Chunks read", g_hash_table_size(repair->seen), 0);
    return true;
}

static void record_search(const Repair *repair, const Record *record)
{
    for (size_t i = 0; i < record->items->len; i++) {
        const GPtrArray *states = ((Item *)record->items->pdata[i])->states;
        for (size_t j = 0; j < states->len; j++) {
            const Segment *state = states->pdata[j];
            for (const Layer *at = state->layers; at < state->layers + state->layer_count; at++) {
                GArray *copies =
                    g_hash_table_lookup(repair->copies, GSIZE_TO_POINTER(at->checksum));
                const ListedChunk *copy =
                    copies && at->chunk != CHUNK_INHERITED ? record_chunk(record, at) : NULL;
                if (copy && (!copies->len ||
                             memcmp(copy, &g_array_index(copies, ListedChunk, copies->len - 1),
                                    sizeof *copy) != 0))
                    g_array_append_vals(copies, copy, 1);
            }
        }
    }
}

static bool journal_search(const Repair *repair, const char *uuid, GError **error)
{
    Journal journal = journal_of_dataset(repair->remote, uuid);
    for (int64_t head = 0; !journal.is_at_end;) {
        g_autoptr(GPtrArray) bodies = journal_read(&journal, error);
        if (!bodies)
            return false;
        for (size_t i = 0; i < bodies->len; i++) {
            g_autoptr(Record) record = record_decode(bodies->pdata[i], &head, error);
            if (!record)
                return false;
            record_search(repair, record);
        }
    }
    return true;
}

/* The UUIDs of the datasets that have a damaged chunk. */
static json_t *repair_list_uuids(const Repair *repair)
{
    json_t *uuids = json_object();
    GHashTableIter each;
    g_hash_table_iter_init(&each, repair->datasets);
    for (void *dataset; g_hash_table_iter_next(&each, &dataset, NULL);) {
        Identity identity;
        if (identity_load(repair->store, (int64_t)GPOINTER_TO_SIZE(dataset), &identity, NULL))
            json_object_set_new(uuids, identity.uuid.text, json_true());
    }
    return uuids;
}

/* Bytes that are to take a casualty's place. */
typedef struct {
    Casualty *casualty;
    ChunkNames names;
    GBytes *bytes;
} Remedy;

static void remedy_clear(void *remedy)
{
    g_bytes_unref(((Remedy *)remedy)->bytes);
}

/*
 * Adds the original or else, with @as_it_was, the very bytes that the store had. What another store
 * has rewritten may lack rows that this one shows.
 */
static bool remedies_add(GArray *remedies, const Repair *repair, Casualty *casualty, bool as_it_was,
                         GError **error)
{
    for (size_t i = 0; i < casualty->copies->len; i++) {
        const ListedChunk *copy = &g_array_index(casualty->copies, ListedChunk, i);
        if (!sha256_equal(copy->names.now, as_it_was ? casualty->names.now : copy->names.first))
            continue;
        g_clear_error(error);
        Remedy remedy = {casualty, copy->names, pack_get_chunk(repair->remote, copy, error)};
        if (remedy.bytes) {
            g_array_append_val(remedies, remedy);
            return true;
        }
    }
    return false;
}

static bool state_passes(Store *store, Segment *state)
{
    int64_t number;
    g_autoptr(Version) version = version_from(store, state->dataset, state->version, &number, NULL)
                                     ? version_load(store, state->dataset, number, NULL)
                                     : NULL;
    Probe probe = {store, version ? version->schema : NULL, .state = state};
    if (version)
        probe_run(&probe);
    g_autoptr(GError) fault = probe.error;
    return !fault;
}

/* An original base has rows again whose tombstones a prune took out of the patches above it. */
static void remedies_add_above(GArray *remedies, const Repair *repair, const Casualty *casualty,
                               GHashTable *added)
{
    for (size_t i = 0; i < casualty->states->len; i++) {
        const Segment *state = casualty->states->pdata[i];
        for (size_t j = 0; j < state->layer_count; j++) {
            Casualty *other = casualty_find(repair, &state->layers[j]);
            g_autoptr(GError) ignored = NULL;
            if (other && g_hash_table_add(added, other))
                remedies_add(remedies, repair, other, false, &ignored);
        }
    }
}

/* Sets @restored to how many damaged chunks it has mended: all of the remedies', or none. */
static bool remedies_store(const GArray *remedies, Store *store, int64_t *restored, GError **error)
{
    g_autoptr(Txn) txn = txn_begin(store, error);
    Remedy *first = (Remedy *)remedies->data, *end = first + remedies->len;
    for (Remedy *remedy = first; txn && remedy < end; remedy++)
        if (!layer_adopt(store, &remedy->casualty->layer, remedy->casualty->is_base, remedy->bytes,
                         remedy->names, error))
            return false;
    bool is_as_it_was = remedies->len == 1 && !first->casualty->is_disputed &&
                        sha256_equal(first->names.now, first->casualty->names.now);
    for (const Remedy *remedy = first; txn && !is_as_it_was && remedy < end; remedy++)
        for (size_t i = 0; i < remedy->casualty->states->len; i++)
            if (!state_passes(store, remedy->casualty->states->pdata[i]))
                return true;
    if (!txn || !txn_commit(txn, error))
        return false;
    for (const Remedy *remedy = first; remedy < end; remedy++) {
        *restored += remedy->casualty->is_damaged;
        remedy->casualty->is_damaged = false;
    }
    return true;
}

/* Sets @is_unerased if it has brought back what a prune had erased. */
static bool casualty_restore(Casualty *casualty, const Repair *repair, int64_t *restored,
                             bool *is_unerased, GError **error)
{
    g_autoptr(GArray) remedies = g_array_new(false, false, sizeof(Remedy));
    g_array_set_clear_func(remedies, remedy_clear);
    g_autoptr(GError) cause = NULL;
    if (!remedies_add(remedies, repair, casualty, true, &cause)) {
        if (!remedies_add(remedies, repair, casualty, false, &cause))
            return error_pass(error, &cause);
        g_autoptr(GHashTable) added = g_hash_table_new(NULL, NULL);
        g_hash_table_add(added, casualty);
        for (size_t i = 0; i < remedies->len; i++)
            remedies_add_above(remedies, repair, g_array_index(remedies, Remedy, i).casualty,
                               added);
    }
    for (size_t i = 0; i < remedies->len; i++) {
        ChunkNames names = g_array_index(remedies, Remedy, i).casualty->names;
        *is_unerased |= !sha256_equal(names.first, names.now);
    }
    return remedies_store(remedies, repair->store, restored, error);
}

/* From the journals of the datasets whose UUIDs are the keys of @uuids. */
static bool repair_from(Repair *repair, json_t *uuids, int64_t *restored, bool *is_unerased,
                        GError **error)
{
    if (repair_is_done(repair))
        return true;
    g_autoptr(GError) cause = NULL;
    for (void *at = json_object_iter(uuids); at; at = json_object_iter_next(uuids, at))
        if (!journal_search(repair, json_object_iter_key(at), &cause) &&
            !repair_goes_on(repair, &cause, error))
            return false;
    GHashTableIter each;
    g_hash_table_iter_init(&each, repair->casualties);
    for (Casualty *casualty; g_hash_table_iter_next(&each, NULL, (void **)&casualty);)
        if (casualty->is_damaged &&
            !casualty_restore(casualty, repair, restored, is_unerased, &cause) &&
            !repair_goes_on(repair, &cause, error))
            return false;
    return true;
}

bool store_repair(Store *store, Remote *remote, int64_t *restored, GError **error)
{
    *restored = 0;
    g_auto(Repair) repair = {store,
                             remote,
                             g_hash_table_new(NULL, NULL),
                             g_hash_table_new_full(NULL, NULL, NULL, casualty_free),
                             g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                             g_hash_table_new(NULL, NULL),
                             NULL};
    g_autoptr(Catalog) catalog =
        store_check_writable(store, error) ? catalog_open(store, remote, false, error) : NULL;
    if (!catalog || !catalog_check_exists(catalog, error))
        return false;
    g_autoptr(StoreLock) lock = store_lock_to_keep_chunks(store, error);
    if (!lock || !states_each(store, 0, state_survey, &repair, error))
        return false;

    /* A clone or a branch may have its chunks from any other dataset. */
    g_autoptr(json_t) own = repair_list_uuids(&repair);
    g_autoptr(json_t) others = json_copy(catalog->names);
    for (void *at = json_object_iter(own); at; at = json_object_iter_next(own, at))
        json_object_del(others, json_object_iter_key(at));
    bool is_unerased = false;
    bool has_ended = repair_from(&repair, own, restored, &is_unerased, error) &&
                     repair_from(&repair, others, restored, &is_unerased, error);
    g_clear_pointer(&lock, store_lock_release);
    GHashTableIter each;
    g_hash_table_iter_init(&each, repair.datasets);
    for (void *dataset; is_unerased && g_hash_table_iter_next(&each, &dataset, NULL);)
        store_erase(store, (int64_t)GPOINTER_TO_SIZE(dataset), NULL, NULL);
    return has_ended && (repair_is_done(&repair) || error_pass(error, &repair.remote_damage));
}
