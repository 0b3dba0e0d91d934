#include "store/upkeep/prune.h"

#include "store/base/progress.h"
#include "store/db/chain.h"
#include "store/db/dataset.h"
#include "store/db/garbage.h"
#include "store/db/lineage.h"
#include "store/db/query.h"
#include "store/db/upkeep.h"
#include "store/select/snapshot.h"
#include "store/upkeep/erase.h"

void pruning_clear(Pruning *pruning)
{
    g_clear_pointer(&pruning->removed, g_array_unref);
    g_clear_pointer(&pruning->bases, g_array_unref);
    g_clear_error(&pruning->unfinished);
}

/* What a prune will delete, found without the writer lock. */
typedef struct {
    Store *store;
    int64_t dataset;
    bool takes_bases;
    int64_t pruned_before; /* how many versions */
    GPtrArray *versions;
    GPtrArray *successors; /* the kept versions after those, as their records will be */
    int64_t first_log;     /* the entry of the oldest version that stays */
    Unreached *states;
} PrunePlan;

static void plan_clear(PrunePlan *plan)
{
    g_clear_pointer(&plan->versions, g_ptr_array_unref);
    g_clear_pointer(&plan->successors, g_ptr_array_unref);
    g_clear_pointer(&plan->states, unreached_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PrunePlan, plan_clear)

static GHashTable *plan_list_bases(const PrunePlan *plan, GError **error)
{
    return plan->takes_bases ? g_hash_table_new(NULL, NULL)
                             : lineage_list_bases(plan->store, plan->dataset, error);
}

/* Sorts the versions into the plan's, and @kept. Those kept only for a merge are in @spared too. */
static bool plan_choose(PrunePlan *plan, PruneRule rule, GArray *kept, GArray *spared,
                        GError **error)
{
    g_autoptr(GArray) numbers = version_list(plan->store, plan->dataset, error);
    g_autoptr(GHashTable) tagged =
        numbers ? versions_tagged(plan->store, plan->dataset, error) : NULL;
    g_autoptr(GHashTable) bases = tagged ? plan_list_bases(plan, error) : NULL;
    if (!bases)
        return false;
    int64_t candidates = (int64_t)numbers->len - MAX(rule.keep, 1);
    for (int64_t i = 0; i < numbers->len; i++) {
        int64_t number = g_array_index(numbers, int64_t, i);
        if (i < candidates && !g_hash_table_contains(tagged, GSIZE_TO_POINTER(number))) {
            g_autoptr(Version) version = version_load(plan->store, plan->dataset, number, error);
            if (!version)
                return false;
            if (version->committed_at >= rule.before || (rule.last && number > rule.last)) {
                candidates = i;
            } else if (g_hash_table_contains(bases, GSIZE_TO_POINTER(number))) {
                g_array_append_val(spared, number);
            } else {
                g_ptr_array_add(plan->versions, g_steal_pointer(&version));
                progress_report("Pruning", i + 1, candidates);
                continue;
            }
        }
        g_array_append_val(kept, number);
    }
    g_autoptr(Version) first =
        kept->len ? version_load(plan->store, plan->dataset, g_array_index(kept, int64_t, 0), NULL)
                  : NULL;
    plan->first_log = first ? first->log : 0;
    return true;
}

/*
 * Lists its segments in any case, since damage to them could make a state that it needs seem
 * unreached. What it changed is forgotten, as that may name keys which only pruned versions had.
 */
static bool plan_add_successor(PrunePlan *plan, int64_t number, GError **error)
{
    Version *version = version_load(plan->store, plan->dataset, number, error);
    if (!version)
        return false;
    g_ptr_array_add(plan->successors, version);
    g_autoptr(GPtrArray) segments = segment_list(plan->store, version, error);
    series_range_clear(&version->touched_series);
    version->touched_series = series_range_all();
    g_clear_pointer(&version->changed_starts, g_bytes_unref);
    return segments && (sha256_is_set(version->anchor) || !sha256_is_set(version->hash) ||
                        chain_anchor(plan->store, version, segments, error));
}

static bool plan_add_successors(PrunePlan *plan, const GArray *removed, GError **error)
{
    for (size_t i = 0; i < removed->len; i++) {
        int64_t next = g_array_index(removed, int64_t, i) + 1;
        if (!version_from(plan->store, plan->dataset, next, &next, error))
            return false;
        bool goes_too = i + 1 < removed->len && g_array_index(removed, int64_t, i + 1) == next;
        if (!goes_too && !plan_add_successor(plan, next, error))
            return false;
    }
    return true;
}

static bool plan_make(PrunePlan *plan, PruneRule rule, Pruning *pruning, GError **error)
{
    Store *store = plan->store;
    plan_clear(plan);
    pruning_clear(pruning);
    *pruning = (Pruning){.removed = g_array_new(false, false, sizeof(int64_t)),
                         .bases = g_array_new(false, false, sizeof(int64_t))};
    plan->versions = g_ptr_array_new_with_free_func((GDestroyNotify)version_free);
    plan->successors = g_ptr_array_new_with_free_func((GDestroyNotify)version_free);
    g_autoptr(GArray) kept = g_array_new(false, false, sizeof(int64_t));
    g_autoptr(Txn) txn = txn_begin_read(store, error);
    if (!txn || !plan_choose(plan, rule, kept, pruning->bases, error))
        return false;
    plan->pruned_before = versions_count_pruned(store, plan->dataset);
    pruning->kept = kept->len;
    for (size_t i = 0; i < plan->versions->len; i++)
        g_array_append_val(pruning->removed, ((Version *)plan->versions->pdata[i])->number);
    if (!plan->versions->len)
        return true;
    if (!plan_add_successors(plan, pruning->removed, error) ||
        !(plan->states = unreached_find(store, plan->dataset, kept, error)))
        return false;
    /* Only a figure, which damage elsewhere may cut short. */
    unreached_measure(store, plan->states, &pruning->freed_bytes, NULL);
    return true;
}

/* New versions do not matter to a plan, but a new tag or base, another prune and a removal do. */
static bool plan_holds(const PrunePlan *plan)
{
    g_autoptr(GHashTable) tagged = versions_tagged(plan->store, plan->dataset, NULL);
    g_autoptr(Dataset) dataset = dataset_load(plan->store, plan->dataset, NULL);
    g_autoptr(GHashTable) bases = plan_list_bases(plan, NULL);
    bool holds = dataset && tagged && bases &&
                 plan->pruned_before == versions_count_pruned(plan->store, plan->dataset);
    for (size_t i = 0; holds && i < plan->versions->len; i++) {
        void *number = GSIZE_TO_POINTER(((Version *)plan->versions->pdata[i])->number);
        holds = !g_hash_table_contains(tagged, number) && !g_hash_table_contains(bases, number);
    }
    return holds;
}

/* Sets @done, unless the plan must be made again. */
static bool plan_publish(const PrunePlan *plan, const Pruning *pruning, const Origin *origin,
                         bool *done, GError **error)
{
    Store *store = plan->store;
    g_autoptr(Txn) txn = txn_begin(store, error);
    if (!txn)
        return false;
    if (!plan_holds(plan))
        return true;
    for (size_t i = 0; i < plan->versions->len; i++)
        if (!version_prune(store, plan->versions->pdata[i], error))
            return false;
    for (size_t i = 0; i < plan->successors->len; i++)
        if (!version_amend(store, plan->successors->pdata[i], error))
            return false;
    g_autofree char *versions = versions_describe(pruning->removed);
    g_autofree char *notes = g_strconcat("pruned ", versions, NULL);
    *done = (!plan->states || unreached_delete(store, plan->states, error)) &&
            resent_memos_prune(store, plan->dataset, plan->first_log, error) &&
            log_record(store, plan->dataset, origin, RESULT_UNCHANGED, notes, error) &&
            txn_commit(txn, error);
    return *done;
}

bool dataset_prune(Store *store, int64_t dataset, PruneRule rule, const Origin *origin,
                   Pruning *pruning, GError **error)
{
    *pruning = (Pruning){0};
    g_auto(PrunePlan) plan = {.store = store, .dataset = dataset, .takes_bases = rule.takes_bases};
    if (rule.dry_run)
        return plan_make(&plan, rule, pruning, error);
    for (bool done = false; !done;)
        if (!plan_make(&plan, rule, pruning, error) ||
            !plan_publish(&plan, pruning, origin, &done, error))
            return false;
    store_erase(store, dataset, plan.states, &pruning->unfinished);
    return true;
}
