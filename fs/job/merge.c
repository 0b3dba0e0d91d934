#include "fs/job/merge.h"

#include "fs/job/target.h"
#include "store/change/merge/branch.h"

static bool request_resolve(Store *store, const MergeRequest *request, BranchMerge *merge,
                            GError **error)
{
    *merge = (BranchMerge){.preference = request->preference};
    g_autoptr(Dataset) dataset = target_find_dataset(store, request->dataset, error);
    g_autoptr(Dataset) branch =
        dataset ? target_find_version(store, request->branch, &merge->branch_version, error) : NULL;
    if (!branch)
        return false;
    merge->dataset = dataset->id;
    merge->branch = branch->id;
    if (g_str_equal(branch->name, request->branch))
        merge->branch_version = 0;
    if (!request->base)
        return true;
    g_autoptr(Dataset) base =
        target_find_version(store, request->base, &merge->base_version, error);
    if (!base)
        return false;
    merge->base = base->id;
    return !g_str_equal(base->name, request->base) ||
           fail(error, ERROR_USAGE, "--base takes DATASET@VERSION, such as %s@1", base->name);
}

Outcome *merge_run(Store *store, const MergeRequest *request, GError **error)
{
    BranchMerge merge;
    if (!request_resolve(store, request, &merge, error))
        return NULL;
    Origin origin = job_origin("merge-branch", request->branch, request->message);
    g_autoptr(Prepared) prepared = branch_merge_prepare(store, &merge, error);
    if (request->dry_run)
        return prepared
                   ? job_dry_run(prepared, request->dataset, &origin, request->show_changes, error)
                   : NULL;
    LogEntry *entry = prepared ? prepared_publish(prepared, &origin, error) : NULL;
    return job_conclude(store, request->dataset, &origin, entry, error);
}
