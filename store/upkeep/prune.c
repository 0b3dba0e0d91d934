#include "store/upkeep/prune.h"

#include "store/base/progress.h"
#include "store/db/query.h"
#include "store/db/tag.h"
#include "store/db/upkeep.h"
#include "store/select/snapshot.h"

void pruning_clear(Pruning *pruning)
{
    g_clear_pointer(&pruning->removed, g_array_unref);
}

/* The set of their numbers. A tag that damage hid would lose its version, so all are verified. */
static GHashTable *versions_tagged(Store *store, int64_t dataset, GError **error)
{
    g_autoptr(GPtrArray) tags =
        catalog_verify(store, error) ? tag_list(store, dataset, error) : NULL;
    if (!tags)
        return NULL;
    GHashTable *numbers = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < tags->len; i++)
        g_hash_table_add(numbers, GSIZE_TO_POINTER(((Tag *)tags->pdata[i])->version));
    return numbers;
}

static bool versions_prune(Store *store, int64_t dataset, PruneRule rule, Pruning *pruning,
                           GError **error)
{
    g_autoptr(GArray) numbers = version_list(store, dataset, error);
    g_autoptr(GHashTable) tagged = numbers ? versions_tagged(store, dataset, error) : NULL;
    if (!tagged)
        return false;
    int64_t candidates = (int64_t)numbers->len - MAX(rule.keep, 1);
    for (int64_t i = 0; i < candidates; i++) {
        int64_t number = g_array_index(numbers, int64_t, i);
        if (g_hash_table_contains(tagged, GSIZE_TO_POINTER(number)))
            continue;
        g_autoptr(Version) version = version_load(store, dataset, number, error);
        if (!version)
            return false;
        if (version->committed_at >= rule.before)
            break;
        if (!version_prune(store, version, error))
            return false;
        g_array_append_val(pruning->removed, number);
        progress_report("Pruning", i + 1, candidates);
    }
    pruning->kept = numbers->len - pruning->removed->len;
    return true;
}

/* Before anything is final: each version that follows a removed one still has all its states. */
static bool successors_verify(Store *store, int64_t dataset, const GArray *removed, GError **error)
{
    for (size_t i = 0; i < removed->len; i++) {
        int64_t next = g_array_index(removed, int64_t, i) + 1;
        if (i + 1 < removed->len && g_array_index(removed, int64_t, i + 1) == next)
            continue;
        if (!version_from(store, dataset, next, &next, error))
            return false;
        g_autoptr(Snapshot) snapshot = snapshot_open(store, dataset, next, error);
        if (!snapshot)
            return false;
    }
    return true;
}

static bool storage_prune(Store *store, int64_t dataset, const GArray *removed, GError **error)
{
    return !removed->len || (states_prune(store, dataset, error) &&
                             successors_verify(store, dataset, removed, error) &&
                             segments_collect_garbage(store, error));
}

bool dataset_prune(Store *store, int64_t dataset, PruneRule rule, const Origin *origin,
                   Pruning *pruning, GError **error)
{
    *pruning = (Pruning){.removed = g_array_new(false, false, sizeof(int64_t))};
    g_autoptr(Txn) txn = txn_begin(store, error);
    int64_t bytes_before, bytes_after;
    if (!txn || !database_used_bytes(store, &bytes_before, error) ||
        !versions_prune(store, dataset, rule, pruning, error) ||
        !storage_prune(store, dataset, pruning->removed, error) ||
        !database_used_bytes(store, &bytes_after, error))
        return false;
    pruning->freed_bytes = MAX(bytes_before - bytes_after, 0);
    if (rule.dry_run)
        return true;

    g_autofree char *versions = versions_describe(pruning->removed);
    g_autofree char *notes = g_strconcat("pruned ", versions, NULL);
    return log_record(store, dataset, origin, RESULT_UNCHANGED, notes, error) &&
           txn_commit(txn, error);
}
