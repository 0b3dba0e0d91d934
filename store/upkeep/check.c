/*
 * Every version is opened as a reader would open it, but a state that many share is decoded once,
 * by a worker. Only if one of them fails are the versions gone through again, to name its users.
 */
#include "store/upkeep/check.h"

#include <inttypes.h>
#include <xxhash.h>

#include "store/base/progress.h"
#include "store/base/workers.h"
#include "store/db/dataset.h"
#include "store/db/log.h"
#include "store/db/query.h"
#include "store/db/upkeep.h"
#include "store/select/snapshot.h"
#include "store/table/cell_print.h"
#include "store/table/key.h"

typedef struct {
    Store *store;
    CheckReport *report;
    JobQueue *queue;
    GHashTable *seen;   /* the fingerprints of states */
    GHashTable *faults; /* by fingerprint, why that state is unsound */

    /* Of the dataset that is being checked. */
    int64_t dataset;
    const char *name;
    GHashTable *causes; /* its Damage by cause */
} Check;

typedef struct {
    Store *store;
    Segment *state;
    Schema *schema;
    GError *error;
} Probe;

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

static bool rows_fit_state(const Block *block, const Segment *state, const Schema *schema)
{
    Interval times = block_times(block);
    if ((int64_t)block->rows != state->rows || times.from != state->times.from ||
        times.to != state->times.to || block_cell_bytes(block, 0, block->rows) != state->cell_bytes)
        return false;
    for (size_t row = 1; row < block->rows; row++)
        if (row_compare(schema, block, row - 1, block, row) >= 0)
            return false;
    return block_find_key(schema, block, state->start) == 0;
}

static void probe_run(void *data)
{
    Probe *probe = data;
    RowFilter all = {&INTERVAL_ALL, 1, .checks_all = true}; /* dropped columns too */
    g_autoptr(Block) block =
        segment_read(probe->store, probe->state, probe->schema, &all, &probe->error);
    if (block && !rows_fit_state(block, probe->state, probe->schema))
        error_set(&probe->error, ERROR_DAMAGED, "the rows of chunk %" PRId64 " are not as recorded",
                  probe->state->layers[probe->state->layer_count - 1].chunk);
}

static void probe_free(void *data)
{
    Probe *probe = data;
    segment_unref(probe->state);
    schema_unref(probe->schema);
    g_clear_error(&probe->error);
    g_free(probe);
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

static void states_probe(Check *check, const Snapshot *snapshot)
{
    const Schema *schema = snapshot->version->schema;
    for (size_t i = 0; i < snapshot->segments->len; i++) {
        const Segment *state = snapshot->segments->pdata[i];
        if (!g_hash_table_add(check->seen, state_fingerprint(state, schema)))
            continue;
        Probe probe = {check->store, segment_ref(state), schema_ref(schema), NULL};
        job_queue_push(check->queue, g_memdup2(&probe, sizeof probe));
        job_queue_drain(check->queue, false, probe_take, check, NULL);
    }
}

static bool totals_verify(const Snapshot *snapshot, GError **error)
{
    const Version *version = snapshot->version;
    int64_t rows = 0, cell_bytes = 0;
    Interval times = INTERVAL_NONE;
    for (size_t i = 0; i < snapshot->segments->len; i++) {
        const Segment *state = snapshot->segments->pdata[i];
        rows += state->rows;
        cell_bytes += state->cell_bytes;
        times = interval_join(times, state->times);
    }
    return (rows == version->rows && cell_bytes == version->cell_bytes &&
            times.from == version->times.from && times.to == version->times.to) ||
           fail(error, ERROR_DAMAGED, "the rows or the size are not as recorded");
}

static void version_check(Check *check, int64_t number)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Snapshot) snapshot = snapshot_open(check->store, check->dataset, number, &error);
    if (snapshot && totals_verify(snapshot, &error)) {
        states_probe(check, snapshot);
        log_entry_free(log_load(check->store, check->dataset, snapshot->version->log, &error));
    }
    error_note(check, &error, number);
    progress_report("Versions checked", ++check->report->versions, 0);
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
        versions_visit(check, dataset->head, version_check);
        job_queue_drain(check->queue, true, probe_take, check, NULL);
        if (g_hash_table_size(check->faults))
            versions_visit(check, dataset->head, version_blame);
        g_autoptr(GArray) listed = version_list(check->store, dataset->id, &error);
        if (listed)
            log_each(check->store, dataset->id, 0, dataset->last_log, entry_pass, NULL, &error);
    }
    error_note(check, &error, 0);
    return false;
}

static void check_run(Check *check)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Txn) txn = txn_begin_read(check->store, &error);
    if (txn && database_verify(check->store, NULL, &error))
        catalog_verify(check->store, &error);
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
