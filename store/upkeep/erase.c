#include "store/upkeep/erase.h"

#include "store/base/progress.h"
#include "store/base/workers.h"
#include "store/db/lock.h"
#include "store/db/query.h"
#include "store/db/state.h"
#include "store/db/upkeep.h"
#include "store/upkeep/redact.h"

enum {
    BYTES_PER_TRANSACTION = 1 << 20
};

/* A chunk that may have to be rewritten. */
typedef struct {
    Store *store;
    size_t depth; /* which layer it is, the same in all states */
    GArray *uses; /* of ChunkUse; NULL once it is settled that it stays */
    Rewrite *rewrite;
    GError *error;
} Suspect;

/* From the version @first on, until the next of these, versions have the columns of @schema. */
typedef struct {
    int64_t first;
    Schema *schema;
} Columns;

typedef struct {
    Store *store;
    const Unreached *deleted;
    GHashTable *suspects; /* by id */
    GError *damage;       /* that has kept a chunk from being rewritten */
    bool is_late;         /* another prune has rewritten a chunk meanwhile */

    /* While the states are gone through. */
    Segment *previous;
    GArray *columns; /* of its dataset; empty if that is damaged */

    /* While chunks are rewritten. */
    GPtrArray *rewrites;
    size_t rewrite_bytes;
    int64_t done;
} Erasure;

static void use_clear(void *use)
{
    segment_unref(((ChunkUse *)use)->state);
    schema_unref(((ChunkUse *)use)->schema);
}

static void suspect_settle(void *data)
{
    Suspect *suspect = data;
    g_clear_pointer(&suspect->uses, g_array_unref);
    g_clear_pointer(&suspect->rewrite, rewrite_free);
    g_clear_error(&suspect->error);
}

static void suspect_free(void *suspect)
{
    suspect_settle(suspect);
    g_free(suspect);
}

static void columns_clear(void *columns)
{
    schema_unref(((Columns *)columns)->schema);
}

static void erasure_clear(Erasure *erasure)
{
    g_hash_table_unref(erasure->suspects);
    g_clear_error(&erasure->damage);
    segment_unref(erasure->previous);
    g_clear_pointer(&erasure->columns, g_array_unref);
    g_ptr_array_unref(erasure->rewrites);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Erasure, erasure_clear)

/* Keeps @cause for later if it is damage, so that the other chunks are still seen to. */
static bool erasure_pass_damage(Erasure *erasure, GError **cause, GError **error)
{
    if (!error_is(*cause, ERROR_DAMAGED) && !error_is(*cause, ERROR_NOT_FOUND))
        return error_pass(error, cause);
    g_clear_error(&erasure->damage);
    erasure->damage = g_steal_pointer(cause);
    return true;
}

static Suspect *suspect_find(Erasure *erasure, const Segment *state, size_t depth, bool is_wanted)
{
    int64_t chunk = state->layers[depth].chunk;
    Suspect *suspect = g_hash_table_lookup(erasure->suspects, GSIZE_TO_POINTER(chunk));
    if (suspect || !(is_wanted || (erasure->deleted && unreached_names(erasure->deleted, chunk))))
        return suspect;
    suspect = g_new(Suspect, 1);
    *suspect =
        (Suspect){erasure->store, depth, .uses = g_array_new(false, false, sizeof(ChunkUse))};
    g_array_set_clear_func(suspect->uses, use_clear);
    g_hash_table_insert(erasure->suspects, GSIZE_TO_POINTER(chunk), suspect);
    return suspect;
}

static bool suspects_add(const StoredState *state, void *erasure, G_GNUC_UNUSED GError **error)
{
    for (size_t depth = 0; state->is_sound && depth < state->segment->layer_count; depth++)
        suspect_find(erasure, state->segment, depth, true);
    return true;
}

static bool ids_equal(const Schema *a, const Schema *b)
{
    bool equal = a->count == b->count && a->last_id == b->last_id;
    for (size_t i = 0; equal && i < a->count; i++)
        equal = a->columns[i].id == b->columns[i].id;
    return equal;
}

static bool columns_load(Erasure *erasure, int64_t dataset, GError **error)
{
    GArray *all = erasure->columns = g_array_new(false, false, sizeof(Columns));
    g_array_set_clear_func(all, columns_clear);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GArray) numbers = version_list(erasure->store, dataset, &cause);
    for (size_t i = 0; !cause && i < numbers->len; i++) {
        int64_t number = g_array_index(numbers, int64_t, i);
        g_autoptr(Version) version = version_load(erasure->store, dataset, number, &cause);
        if (version &&
            (!i || !ids_equal(g_array_index(all, Columns, all->len - 1).schema, version->schema)))
            g_array_append_vals(all, &(Columns){number, schema_ref(version->schema)}, 1);
    }
    if (cause)
        g_array_set_size(all, 0);
    return erasure_pass_damage(erasure, &cause, error);
}

/* Whether that is plain without reading it, as for rows that were appended. */
static bool use_shows_all(ChunkUse use, size_t depth)
{
    bool shows_all = use.schema->count == use.schema->last_id;
    for (size_t i = 0; i < use.state->layer_count; i++)
        shows_all &= i == depth ||
                     !interval_overlaps(use.state->layers[i].times, use.state->layers[depth].times);
    return shows_all;
}

/* Whether @other is @use with more patches, or none, and so shows no more. */
static bool use_includes(ChunkUse use, ChunkUse other)
{
    bool includes =
        use.schema == other.schema && use.state->layer_count <= other.state->layer_count;
    for (size_t i = 0; includes && i < use.state->layer_count; i++)
        includes = use.state->layers[i].chunk == other.state->layers[i].chunk;
    return includes;
}

static void suspect_add_use(Suspect *suspect, ChunkUse use)
{
    if (use_shows_all(use, suspect->depth)) {
        suspect_settle(suspect);
        return;
    }
    GArray *uses = suspect->uses;
    while (uses->len && use_includes(use, g_array_index(uses, ChunkUse, uses->len - 1)))
        g_array_set_size(uses, uses->len - 1);
    g_array_append_vals(uses, &(ChunkUse){segment_ref(use.state), schema_ref(use.schema)}, 1);
}

/* @state serves the versions from its own up to @end. */
static void suspect_add_uses(Suspect *suspect, const GArray *all, Segment *state, int64_t end)
{
    const Columns *columns = (const Columns *)all->data;
    for (size_t i = 0; suspect->uses && i < all->len && columns[i].first < end; i++)
        if (i + 1 == all->len || columns[i + 1].first > state->version)
            suspect_add_use(suspect, (ChunkUse){state, columns[i].schema});
}

/* A chunk stays as it is if damage leaves any doubt about who shows it. */
static bool uses_add(const StoredState *stored, void *data, GError **error)
{
    Erasure *erasure = data;
    g_autoptr(Segment) newer = erasure->previous;
    Segment *state = erasure->previous = segment_ref(stored->segment);
    bool in_same_dataset = newer && newer->dataset == state->dataset;
    int64_t end =
        in_same_dataset && g_bytes_equal(newer->start, state->start) ? newer->version : INT64_MAX;
    if (!in_same_dataset)
        g_clear_pointer(&erasure->columns, g_array_unref);

    /* A patch over a suspect is one too, since its tombstones may be left with nothing to hide. */
    Suspect *suspect = NULL;
    for (size_t depth = 0; depth < state->layer_count; depth++) {
        suspect = suspect_find(erasure, state, depth, suspect);
        if (!suspect || !suspect->uses)
            continue;
        if (!erasure->columns && !columns_load(erasure, state->dataset, error))
            return false;
        if (!stored->is_sound && !erasure->damage)
            error_set(&erasure->damage, ERROR_DAMAGED, "the record of a segment is damaged");
        if (!stored->is_sound || !erasure->columns->len || suspect->depth != depth)
            suspect_settle(suspect);
        else
            suspect_add_uses(suspect, erasure->columns, state, end);
    }
    return true;
}

static bool erasure_survey(Erasure *erasure, int64_t dataset, GError **error)
{
    Store *store = erasure->store;
    g_autoptr(Txn) txn = txn_begin_read(store, error);
    return txn && states_each(store, dataset, suspects_add, erasure, error) &&
           states_each(store, 0, uses_add, erasure, error);
}

static void suspect_run(void *data)
{
    Suspect *suspect = data;
    if (chunk_redact(suspect->store, suspect->uses, suspect->depth, &suspect->rewrite,
                     &suspect->error))
        return;
    /* Another prune has deleted a state of this chunk since the survey, and sees to it. */
    for (size_t i = 0; i < suspect->uses->len; i++) {
        g_autoptr(GError) cause = NULL;
        state_check_stored(suspect->store,
                           segment_key(g_array_index(suspect->uses, ChunkUse, i).state), &cause);
        if (error_is(cause, ERROR_DAMAGED))
            g_clear_error(&suspect->error);
    }
}

static bool erasure_flush(Erasure *erasure, GError **error)
{
    if (!erasure->rewrites->len)
        return true;
    g_autoptr(Txn) txn = txn_begin(erasure->store, error);
    for (size_t i = 0; txn && i < erasure->rewrites->len; i++)
        if (!rewrite_store(erasure->store, erasure->rewrites->pdata[i], &erasure->is_late, error))
            return false;
    if (!txn || !txn_commit(txn, error))
        return false;
    g_clear_pointer(&txn, txn_end);
    store_checkpoint(erasure->store);
    g_ptr_array_set_size(erasure->rewrites, 0);
    erasure->rewrite_bytes = 0;
    return true;
}

static bool suspect_take(void *job, void *data, GError **error)
{
    Suspect *suspect = job;
    Erasure *erasure = data;
    progress_report("Erasing", ++erasure->done, 0);
    if (suspect->rewrite) {
        erasure->rewrite_bytes += rewrite_size(suspect->rewrite);
        g_ptr_array_add(erasure->rewrites, g_steal_pointer(&suspect->rewrite));
    }
    return erasure_pass_damage(erasure, &suspect->error, error) &&
           (erasure->rewrite_bytes < BYTES_PER_TRANSACTION || erasure_flush(erasure, error));
}

static bool erasure_rewrite(Erasure *erasure, size_t depth, GError **error)
{
    g_autoptr(JobQueue) queue = job_queue_new(suspect_run, suspect_settle);
    GHashTableIter suspects;
    g_hash_table_iter_init(&suspects, erasure->suspects);
    for (Suspect *suspect; g_hash_table_iter_next(&suspects, NULL, (void **)&suspect);) {
        if (suspect->depth != depth || !suspect->uses || !suspect->uses->len)
            continue;
        job_queue_push(queue, suspect);
        if (!job_queue_drain(queue, false, suspect_take, erasure, error))
            return false;
    }
    return job_queue_drain(queue, true, suspect_take, erasure, error) &&
           erasure_flush(erasure, error);
}

/* From the bases up, so that a tombstone goes only after the row that it hides. */
static bool chunks_rewrite(Store *store, int64_t dataset, const Unreached *deleted, GError **error)
{
    for (;;) {
        g_auto(Erasure)
            erasure = {store, deleted, g_hash_table_new_full(NULL, NULL, NULL, suspect_free),
                       .rewrites = g_ptr_array_new_with_free_func((GDestroyNotify)rewrite_free)};
        if (!erasure_survey(&erasure, dataset, error))
            return false;
        for (size_t depth = 0; depth < SEGMENT_LAYERS; depth++)
            if (!erasure_rewrite(&erasure, depth, error))
                return false;
        if (!erasure.is_late)
            return error_pass(error, &erasure.damage);
    }
}

/* The garbage goes first, and the database shrinks in any case, since a full disk needs both. */
bool store_erase(Store *store, int64_t dataset, const Unreached *deleted, GError **error)
{
    g_autoptr(StoreLock) lock = store_lock_to_erase(store, error);
    if (!lock || !garbage_collect(store, deleted, error))
        return false;
    g_autoptr(GError) cause = NULL;
    chunks_rewrite(store, dataset, deleted, &cause);
    g_clear_pointer(&lock, store_lock_release);
    return database_shrink(store, error) && error_pass(error, &cause);
}
