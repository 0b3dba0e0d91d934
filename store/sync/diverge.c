#include "store/sync/diverge.h"

#include <inttypes.h>
#include <stdio.h>

#include "store/base/limits.h"
#include "store/change/merge/branch.h"
#include "store/change/pull_mark.h"
#include "store/db/lineage.h"
#include "store/db/memo_names.h"
#include "store/db/query.h"
#include "store/db/split.h"
#include "store/sync/fields.h"
#include "store/sync/record.h"
#include "store/upkeep/prune.h"

#define BRANCH_MEMO "unsent"

enum {
    BRANCH_ENDING_BYTES = 24
};

bool sync_branch_load(Store *store, int64_t dataset, SyncBranch *branch, GError **error)
{
    *branch = (SyncBranch){0};
    g_autofree char *text = NULL;
    if (!memo_get(store, dataset, BRANCH_MEMO, &text, error))
        return false;
    g_autoptr(json_t) memo = json_loads(text ?: "", 0, NULL);
    const char *of;
    json_int_t common, merged;
    int is_refetched;
    if (json_unpack(memo, "{ss sI sI sb}", "of", &of, "common", &common, "merged", &merged,
                    "refetched", &is_refetched) != 0)
        return true;
    *branch = (SyncBranch){dataset, .common = common, merged, is_refetched};
    g_strlcpy(branch->of.text, of, sizeof branch->of.text);
    return true;
}

static bool branch_save(Store *store, const SyncBranch *branch, GError **error)
{
    g_autoptr(json_t) memo =
        json_pack("{ss sI sI sb}", "of", branch->of.text, "common", (json_int_t)branch->common,
                  "merged", (json_int_t)branch->merged, "refetched", branch->is_refetched);
    g_autofree char *text = json_dumps(memo, JSON_COMPACT);
    return memo_set(store, branch->id, BRANCH_MEMO, text, error);
}

/* Such as demand-unsent-42, after its first version of its own. */
static char *branch_name(Store *store, const char *name, int64_t first)
{
    g_autofree char *cut = g_strndup(name, LIMIT_NAME_BYTES - 2 * BRANCH_ENDING_BYTES);
    const char *end;
    g_utf8_validate(cut, -1, &end);
    for (int count = 1;; count++) {
        g_autofree char *again = count > 1 ? g_strdup_printf("-%d", count) : g_strdup("");
        g_autofree char *branch =
            g_strdup_printf("%.*s-unsent-%" PRId64 "%s", (int)(end - cut), cut, first, again);
        g_autoptr(Dataset) taken = dataset_find(store, branch, NULL);
        if (!taken)
            return g_steal_pointer(&branch);
    }
}

/* One that speaks of a version after @common stays with the branch, and is as at the remote. */
static json_t *fields_up_to(const Link *link, const Dataset *dataset, int64_t common,
                            GError **error)
{
    g_autoptr(json_t) all = link_load_own_fields(link, dataset, error);
    json_t *kept = json_copy(all), *value;
    const char *name;
    json_object_foreach(all, name, value)
        if (field_version(name, value) > common)
            fields_set(kept, name, json_object_get(link->fields, name));
    return kept;
}

/* Gives the dataset the @kept fields. An unsent version may have changed the keys or the types. */
static bool fields_go_back(Link *link, json_t *kept, GError **error)
{
    Store *store = link->store;
    int64_t id = link->dataset;
    g_autoptr(Dataset) dataset = dataset_load(store, id, error);
    if (!dataset || !dataset->head)
        return dataset;
    g_autoptr(Version) newest = version_load(store, id, dataset->head, error);
    g_autoptr(json_t) before = newest ? fields_load(store, dataset, error) : NULL;
    if (!before)
        return false;
    g_autoptr(json_t) after = json_object();
    const char *name;
    json_t *value;
    json_object_foreach(kept, name, value)
        fields_set(field_needs_pruned(store, id, name, value) ? link->unkept : after, name, value);
    fields_take_settings(after, before, newest->schema);
    return fields_store(store, id, before, after, error);
}

/* Moves the link to the dataset @id, which is what the split has left. */
static bool link_move(Link *link, int64_t id, const SyncBranch *branch, json_t *kept,
                      GError **error)
{
    if (!link_load(link, id, error))
        return false;
    if (branch->is_refetched)
        link_rewind(link, kept);
    return (branch->is_refetched ? links_forget(link->store, id, error)
                                 : fields_go_back(link, kept, error)) &&
           link_save(link, error);
}

static bool check_unsent(const Link *link, int64_t common, GError **error)
{
    int64_t sent;
    return links_find_head(link->store, link->dataset, &sent, error) &&
           (sent <= common ||
            fail(error, ERROR_CONFLICT,
                 "version %" PRId64 " differs between two remotes, and keeps its number at both: "
                 "clone the dataset, and sync the clone to this one",
                 common + 1));
}

/* No feed goes on in the branch, so `status` must not find it late. */
static bool branch_begin(Store *store, Dataset *dataset, const SyncBranch *branch, GError **error)
{
    return settings_set(dataset->settings, "expect", NULL, error) &&
           dataset_set_settings(store, dataset->id, dataset->settings, error) &&
           links_forget(store, dataset->id, error) && branch_save(store, branch, error);
}

static void rejected_files_move(Store *store, int64_t from, int64_t to)
{
    g_autofree char *old = store_rejected_directory(store, from);
    g_autofree char *new = store_rejected_directory(store, to);
    (void)rename(old, new); /* otherwise they stay with the branch */
}

bool link_branch_off(Link *link, int64_t common, int64_t spare, SyncBranch *branch,
                     SyncResult *result, GError **error)
{
    Store *store = link->store;
    g_autoptr(Txn) txn = txn_begin(store, error);
    g_autoptr(Dataset) old = txn ? dataset_load(store, link->dataset, error) : NULL;
    g_autoptr(json_t) kept = old ? fields_up_to(link, old, common, error) : NULL;
    if (!kept || !check_unsent(link, common, error))
        return false;
    g_auto(GStrv) spooled = store_list_spooled(store, old->id);
    bool is_spare = old->head == spare && !*spooled;
    *branch = (SyncBranch){old->id, link->uuid, common, common,
                           version_is_pruned(store, old->id, common)};
    g_autofree char *name = branch_name(store, old->name, common + 1);
    int64_t id = dataset_split(store, old, common, name, branch->is_refetched, error);
    if (!id || !link_move(link, id, branch, kept, error) ||
        !pull_marks_forget_after(store, id, common, error) ||
        !(is_spare ? dataset_delete(store, old->id, error)
                   : branch_begin(store, old, branch, error)) ||
        !txn_commit(txn, error))
        return false;
    rejected_files_move(store, old->id, id);
    branch->id = is_spare ? 0 : old->id;
    if (!is_spare) {
        result_note(result, "its unsent versions, from %" PRId64 " on, are now those of %s",
                    common + 1, name);
        g_free(result->branch);
        result->branch = g_steal_pointer(&name);
    }
    return true;
}

/* So that `merge` finds the base too. Version 0 is the dataset without rows. */
static bool branch_record_base(const Link *link, const SyncBranch *branch, GError **error)
{
    g_autoptr(Txn) txn = txn_begin(link->store, error);
    g_autofree char *memo = memo_name_of(MERGED_MEMOS, 0);
    g_autofree char *empty = g_strdup_printf("%s 0 \n", link->uuid.text);
    return txn &&
           (branch->common ? lineage_record(link->store, (VersionId){branch->id, 0},
                                            (VersionId){link->dataset, branch->common}, error)
                           : memo_set(link->store, branch->id, memo, empty, error)) &&
           txn_commit(txn, error);
}

static bool branch_merge(const Link *link, const Dataset *branch, const SyncRequest *request,
                         int64_t *made, GError **error)
{
    const BranchMerge merge = {link->dataset, branch->id, .branch_version = branch->head};
    const Origin origin = {.user = request->user, .action = "merge-branch", .source = branch->name};
    g_autoptr(Prepared) prepared = branch_merge_prepare(link->store, &merge, error);
    g_autoptr(LogEntry) preview = prepared ? prepared_preview(prepared, &origin) : NULL;
    if (!preview || !preview->version)
        return preview;
    if (!request->merges)
        return fail(error, ERROR_CONFLICT, "that takes sync --merge");
    g_autoptr(LogEntry) entry =
        request->dry_run ? g_steal_pointer(&preview) : prepared_publish(prepared, &origin, error);
    *made = entry ? entry->version : 0;
    return entry;
}

bool link_merge(const Link *link, SyncBranch *branch, const SyncRequest *request, int64_t *made,
                GError **error)
{
    *made = 0;
    g_autoptr(Dataset) own = dataset_load(link->store, branch->id, error);
    if (!own || own->head <= branch->merged)
        return own;
    if (!request->dry_run && !branch_record_base(link, branch, error))
        return false;
    if (branch_merge(link, own, request, made, error)) {
        branch->merged = own->head;
        return true;
    }
    g_prefix_error(
        error,
        "the unsent versions in \"%s\" are not merged. Settle that with `seriesfs merge`, where "
        "--ours keeps the remote's values and --theirs this store's, or remove that branch to "
        "discard them:\n",
        own->name);
    return false;
}

/* Prunes take the oldest versions first, so all before the common one had gone, or have a tag. */
bool sync_branch_settle(const Link *link, SyncBranch *branch, const char *user, GError **error)
{
    if (branch->is_refetched) {
        g_auto(Pruning) pruning = {0};
        const Origin origin = {.user = user, .action = "prune", .source = "as before the merge"};
        const PruneRule rule = {.before = INT64_MAX, .last = branch->common};
        if (!dataset_prune(link->store, link->dataset, rule, &origin, &pruning, error))
            return false;
        branch->is_refetched = false;
    }
    return branch_save(link->store, branch, error);
}
