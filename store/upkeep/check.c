/*
 * A dataset's versions are replayed in order, and workers verify each state once. Only if anything
 * fails is every version opened as a reader would open it, to name all that the damage touches.
 */
#include "store/upkeep/check.h"

#include <xxhash.h>

#include "store/base/progress.h"
#include "store/base/workers.h"
#include "store/db/chain.h"
#include "store/db/dataset.h"
#include "store/db/log.h"
#include "store/db/query.h"
#include "store/db/upkeep.h"
#include "store/select/snapshot.h"
#include "store/upkeep/replay.h"

typedef struct {
    Store *store;
    CheckReport *report;
    JobQueue *queue;
    GHashTable *seen;   /* the fingerprints of states */
    GHashTable *faults; /* by fingerprint, why that state is unsound */
    bool database_is_damaged;

    /* Of the dataset that is being checked. */
    int64_t dataset;
    const char *name;
    GHashTable *causes; /* its Damage by cause */
    Replay *replay;
    GError *failure;   /* of the replay, */
    int64_t failed_at; /* and at which version */
} Check;

static void damage_free(void *data)
{
    Damage *damage = data;
    g_free(damage->dataset);
    g_array_unref(damage->versions);
    g_free(damage->cause);
    g_free(damage);
}

void check_report_free(CheckReport *report)
{
    g_ptr_array_unref(report->damage);
    g_free(report);
}

/* @number is 0 if no version is known to be touched. */
static void damage_note(Check *check, const char *cause, int64_t number)
{
    Damage *damage = g_hash_table_lookup(check->causes, cause);
    if (!damage) {
        damage = g_new(Damage, 1);
        *damage = (Damage){g_strdup(check->name), g_array_new(false, false, sizeof(int64_t)),
                           g_utf8_make_valid(cause, -1)};
        g_ptr_array_add(check->report->damage, damage);
        g_hash_table_insert(check->causes, g_strdup(cause), damage);
    }
    GArray *versions = damage->versions;
    if (number && (!versions->len || g_array_index(versions, int64_t, versions->len - 1) != number))
        g_array_append_val(versions, number);
}

/* Notes and clears @error, if there is one. */
static void error_note(Check *check, GError **error, int64_t number)
{
    if (*error)
        damage_note(check, (*error)->message, number);
    g_clear_error(error);
}

/* Stands for a state's record, its chunks, and the columns that are read from them. */
static void *state_fingerprint(const Segment *state, const Schema *schema)
{
    uint64_t hash = XXH3_64bits_withSeed(schema->keys, schema->key_count * sizeof *schema->keys,
                                         segment_checksum(state));
    hash += (uint64_t)schema->last_id << 32 | schema->count;
    for (size_t i = 0; i < state->layer_count; i++)
        hash = XXH3_64bits_withSeed(&state->layers[i].chunk, sizeof(int64_t), hash);
    return GSIZE_TO_POINTER(hash);
}

static bool probe_take(void *job, void *data, G_GNUC_UNUSED GError **error)
{
    Probe *probe = job;
    Check *check = data;
    /* A worker may have met a prune. This thread's transaction still sees the chunks. */
    if (probe->error) {
        g_clear_error(&probe->error);
        probe_run(probe);
    }
    if (probe->error)
        g_hash_table_insert(check->faults, state_fingerprint(probe->state, probe->schema),
                            g_strdup(probe->error->message));
    return true;
}

static void probe_submit(Probe lent, void *data)
{
    Check *check = data;
    if (!g_hash_table_add(check->seen, state_fingerprint(lent.state, lent.schema)))
        return;
    job_queue_push(check->queue, probe_new(lent));
    job_queue_drain(check->queue, false, probe_take, check, NULL);
}

static void version_check(Check *check, int64_t number)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Version) version = version_load(check->store, check->dataset, number, &error);
    if (version && !check->failure && !replay_advance(check->replay, version, &check->failure))
        check->failed_at = number;
    if (version)
        log_entry_free(log_load(check->store, check->dataset, version->log, &error));
    error_note(check, &error, number);
    progress_report("Versions checked", ++check->report->versions, 0);
}

/* A state that was verified from a faulty one is verified again here, as a whole. */
static void version_probe(Check *check, int64_t number)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Version) version = version_load(check->store, check->dataset, number, NULL);
    g_autoptr(GPtrArray) states = version ? states_scan(check->store, version, &error) : NULL;
    for (size_t i = 0; states && i < states->len; i++)
        probe_submit((Probe){check->store, version->schema, .state = states->pdata[i]}, check);
    if (error && number == check->failed_at)
        check->failed_at = 0; /* this names its cause better */
    error_note(check, &error, number);
}

static void version_blame(Check *check, int64_t number)
{
    g_autoptr(Snapshot) snapshot = snapshot_open(check->store, check->dataset, number, NULL);
    for (size_t i = 0; snapshot && i < snapshot->segments->len; i++) {
        const char *fault =
            g_hash_table_lookup(check->faults, state_fingerprint(snapshot->segments->pdata[i],
                                                                 snapshot->version->schema));
        if (fault)
            damage_note(check, fault, number);
    }
}

/* Goes by number, so that a version whose record cannot be found is named too. */
static void versions_visit(Check *check, int64_t head, void (*visit)(Check *check, int64_t number))
{
    for (int64_t number = 1; number <= head; number++)
        if (!version_is_pruned(check->store, check->dataset, number))
            visit(check, number);
}

static void versions_check(Check *check, int64_t head)
{
    g_autoptr(Replay) replay = replay_open(check->store, check->dataset, probe_submit, check);
    check->replay = replay;
    versions_visit(check, head, version_check);
    job_queue_drain(check->queue, true, probe_take, check, NULL);
    if (!check->database_is_damaged && !check->failure && !g_hash_table_size(check->faults))
        return;

    g_hash_table_remove_all(check->seen);
    versions_visit(check, head, version_probe);
    job_queue_drain(check->queue, true, probe_take, check, NULL);
    versions_visit(check, head, version_blame);
    if (check->failure && check->failed_at)
        error_note(check, &check->failure, check->failed_at);
    g_clear_error(&check->failure);
    check->failed_at = 0;
    /* Another dataset may share these states, and must then find their faults for itself. */
    g_hash_table_remove_all(check->seen);
    g_hash_table_remove_all(check->faults);
}

static void entry_pass(G_GNUC_UNUSED const LogEntry *entry, G_GNUC_UNUSED void *data)
{
}

static gboolean dataset_check(void *id, void *name, void *data)
{
    Check *check = data;
    check->dataset = (int64_t)GPOINTER_TO_SIZE(id);
    check->name = name;
    check->report->datasets++;
    g_hash_table_remove_all(check->causes);

    g_autoptr(GError) error = NULL;
    g_autoptr(Dataset) dataset = dataset_load(check->store, check->dataset, &error);
    if (dataset) {
        versions_check(check, dataset->head);
        g_autoptr(GArray) listed = version_list(check->store, dataset->id, &error);
        if (listed)
            log_each(check->store, dataset->id, 0, dataset->last_log, entry_pass, NULL, &error);
    }
    error_note(check, &error, 0);
    /* Other damage would break the chain too, and has been named better. */
    int64_t number = 0;
    if (!g_hash_table_size(check->causes))
        chain_verify(check->store, check->dataset, &number, &error);
    error_note(check, &error, number);
    return false;
}

static void check_run(Check *check)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Txn) txn = txn_begin_read(check->store, &error);
    if (txn && database_verify(check->store, NULL, &error))
        records_verify(check->store, &error);
    check->database_is_damaged = error;
    error_note(check, &error, 0);

    g_autoptr(GTree) names = dataset_names(check->store, &error);
    error_note(check, &error, 0);
    if (names)
        g_tree_foreach(names, dataset_check, check);
}

CheckReport *store_check(Store *store)
{
    CheckReport *report = g_new0(CheckReport, 1);
    report->damage = g_ptr_array_new_with_free_func(damage_free);
    g_autoptr(JobQueue) queue = job_queue_new(probe_run, probe_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) faults = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) causes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    check_run(&(Check){store, report, queue, seen, faults, .causes = causes});
    return report;
}
