#include "store/db/chain.h"

#include "store/db/listing.h"
#include "store/db/schemas.h"
#include "store/db/state.h"

typedef enum {
    NAMES_AS_STORED,
    NAMES_VERIFIED, /* from the bytes; damage is an error */
    NAMES_REBUILT,  /* from the bytes */
} NameSource;

typedef struct {
    Store *store;
    NameSource source;
    NameVisitor visit;
    void *data;
} Namer;

/* A damaged chunk has a name of zeros, so that it stops no prune, clone or upgrade. */
static bool namer_name(const Namer *namer, const Segment *state, size_t index, Sha256 *name,
                       GError **error)
{
    const Layer *layer = &state->layers[index];
    g_autoptr(GError) cause = NULL;
    bool named = namer->source == NAMES_AS_STORED
                     ? layer_name(namer->store, layer, name, &cause)
                     : layer_verify_name(namer->store, layer, name, &cause);
    if (named && namer->visit)
        namer->visit(layer, index == 0, *name, namer->data);
    if (!named)
        *name = (Sha256){0};
    return (namer->source != NAMES_VERIFIED && error_is(cause, ERROR_DAMAGED)) ||
           error_pass(error, &cause);
}

/*
 * Names only the layers that the state @before, which may be NULL, lacks. So a patch costs one
 * name, which its draft has at hand.
 */
static bool state_add(Hasher *hasher, const Namer *namer, const Segment *state,
                      const Segment *before, GError **error)
{
    size_t shared = 0, had = before ? before->layer_count : 0;
    if (!state->rows && !had)
        return true; /* it retires nothing, and any prune may delete it */
    while (shared < MIN(had, state->layer_count) &&
           state->layers[shared].checksum == before->layers[shared].checksum)
        shared++;
    hasher_add_text(hasher, g_bytes_get_data(state->start, NULL), g_bytes_get_size(state->start));
    hasher_add_word(hasher, segment_checksum(state));
    hasher_add_word(hasher, shared);
    hasher_add_word(hasher, state->layer_count);
    for (size_t i = shared; i < state->layer_count; i++) {
        Sha256 name;
        if (!namer_name(namer, state, i, &name, error))
            return false;
        hasher_add_hash(hasher, name);
    }
    return true;
}

/* @before holds the segments of the version before, or is NULL. */
static bool states_add(Hasher *hasher, Store *store, const GPtrArray *states,
                       const GPtrArray *before, GError **error)
{
    const Namer namer = {.store = store};
    for (size_t i = 0, at = 0; i < states->len; i++) {
        const Segment *state = states->pdata[i];
        at = before ? segments_find_start(before, at, state->start) : 0;
        const Segment *old = before && at < before->len ? before->pdata[at] : NULL;
        if (!state_add(hasher, &namer, state,
                       old && g_bytes_equal(old->start, state->start) ? old : NULL, error))
            return false;
    }
    return true;
}

/* @hasher has the states. */
static Sha256 hash_finish(Hasher hasher, const Version *version, const char *schema, Sha256 onto)
{
    hasher_add_text(&hasher, schema, strlen(schema));
    hasher_add_word(&hasher, (uint64_t)version->number);
    hasher_add_word(&hasher, (uint64_t)version->committed_at);
    hasher_add_word(&hasher, version->digest);
    hasher_add_hash(&hasher, onto);
    return hasher_finish(&hasher);
}

static bool version_hash(Store *store, const Version *version, Hasher hasher, Sha256 onto,
                         Sha256 *hash, GError **error)
{
    g_autofree char *schema = schema_load_json(store, version->schema_id, error);
    if (schema)
        *hash = hash_finish(hasher, version, schema, onto);
    return schema;
}

bool chain_hash(Store *store, const Version *version, const char *schema, const GPtrArray *states,
                const GPtrArray *before, Sha256 onto, Sha256 *hash, GError **error)
{
    Hasher hasher = hasher_new();
    if (!states_add(&hasher, store, states, before, error))
        return false;
    *hash = hash_finish(hasher, version, schema, onto);
    return true;
}

bool chain_link(Store *store, Version *version, const Version *parent, const GPtrArray *states,
                GError **error)
{
    g_autoptr(GPtrArray) before = parent ? segment_list(store, parent, error) : NULL;
    Hasher hasher = hasher_new();
    return (before || !parent) && states_add(&hasher, store, states, before, error) &&
           version_hash(store, version, hasher, parent ? parent->hash : (Sha256){0}, &version->hash,
                        error);
}

bool chain_anchor(Store *store, Version *version, const GPtrArray *segments, GError **error)
{
    Hasher hasher = hasher_new();
    return states_add(&hasher, store, segments, NULL, error) &&
           version_hash(store, version, hasher, version->hash, &version->anchor, error);
}

/* Goes through a dataset's states, which come by start and then newest first. */
typedef struct {
    Namer namer;
    GHashTable *written; /* by version, a Hasher of its states */
    Segment *waiting;    /* for the state before it */
} Walk;

static void walk_clear(Walk *walk)
{
    g_hash_table_unref(walk->written);
    segment_unref(walk->waiting);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Walk, walk_clear)

static Hasher *walk_hasher(const Walk *walk, int64_t number)
{
    Hasher *hasher = g_hash_table_lookup(walk->written, GSIZE_TO_POINTER(number));
    if (!hasher) {
        hasher = g_new(Hasher, 1);
        *hasher = hasher_new();
        g_hash_table_insert(walk->written, GSIZE_TO_POINTER(number), hasher);
    }
    return hasher;
}

static bool walk_step(Walk *walk, const Segment *next, GError **error)
{
    g_autoptr(Segment) state = walk->waiting;
    walk->waiting = next ? segment_ref(next) : NULL;
    return !state ||
           state_add(walk_hasher(walk, state->version), &walk->namer, state,
                     next && g_bytes_equal(next->start, state->start) ? next : NULL, error);
}

static bool walk_visit(const StoredState *state, void *walk, GError **error)
{
    return !state->is_sound || walk_step(walk, state->segment, error);
}

static bool walk_run(Walk *walk, int64_t dataset, GError **error)
{
    walk->written = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return states_each(walk->namer.store, dataset, walk_visit, walk, error) &&
           walk_step(walk, NULL, error);
}

/* What came before it is unknown, so its hash starts from all that it has. */
static bool chain_restart(Store *store, Version *version, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GPtrArray) segments = states_scan(store, version, &cause);
    if (!segments)
        return error_is(cause, ERROR_DAMAGED) || error_pass(error, &cause);
    Hasher hasher = hasher_new();
    return states_add(&hasher, store, segments, NULL, error) &&
           version_hash(store, version, hasher, (Sha256){0}, &version->hash, error) &&
           version_hash(store, version, hasher, version->hash, &version->anchor, error);
}

bool chain_rebuild(Store *store, const GPtrArray *versions, NameVisitor visit, void *data,
                   GError **error)
{
    if (!versions->len)
        return true;
    g_auto(Walk) walk = {.namer = {store, NAMES_REBUILT, visit, data}};
    if (!walk_run(&walk, ((Version *)versions->pdata[0])->dataset, error))
        return false;
    const Version *before = &(Version){0};
    for (size_t i = 0; i < versions->len; before = versions->pdata[i++]) {
        Version *version = versions->pdata[i];
        if (version->number == before->number + 1
                ? !version_hash(store, version, *walk_hasher(&walk, version->number), before->hash,
                                &version->hash, error)
                : !chain_restart(store, version, error))
            return false;
    }
    return true;
}

static bool version_verify(const Walk *walk, const Version *version, Sha256 before, GError **error)
{
    Store *store = walk->namer.store;
    Version again = *version;
    if (sha256_is_set(version->anchor)) {
        g_autoptr(GPtrArray) segments = segment_list(store, version, error);
        if (!segments || !chain_anchor(store, &again, segments, error))
            return false;
    } else if (sha256_is_set(version->hash) &&
               !version_hash(store, version, *walk_hasher(walk, version->number), before,
                             &again.hash, error)) {
        return false;
    }
    return (sha256_equal(again.hash, version->hash) &&
            sha256_equal(again.anchor, version->anchor)) ||
           fail(error, ERROR_DAMAGED, "the version does not match its hash");
}

bool chain_verify(Store *store, int64_t dataset, int64_t *number, GError **error)
{
    *number = 0;
    g_auto(Walk) walk = {.namer = {store, NAMES_VERIFIED}};
    g_autoptr(GArray) numbers =
        walk_run(&walk, dataset, error) ? version_list(store, dataset, error) : NULL;
    Sha256 before = {0};
    for (size_t i = 0; numbers && i < numbers->len; i++) {
        *number = g_array_index(numbers, int64_t, i);
        g_autoptr(Version) version = version_load(store, dataset, *number, error);
        if (!version || !version_verify(&walk, version, before, error))
            return false;
        before = version->hash;
    }
    return numbers;
}
