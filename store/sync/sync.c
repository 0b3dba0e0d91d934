#include "store/sync/sync.h"

#include <inttypes.h>
#include <stdatomic.h>

#include "store/base/cancel.h"
#include "store/db/lineage.h"
#include "store/db/lock.h"
#include "store/sync/fetch.h"
#include "store/sync/member.h"
#include "store/sync/parallel.h"
#include "store/sync/send.h"

/* Whoever loses a race pauses at random, for longer each time. */
enum {
    RACES_MAX = 100,
    PAUSE_FIRST_MICROS = 10000,
    PAUSE_DOUBLINGS = 7,
};

void moved_add(Moved *moved, int64_t after, int64_t last)
{
    moved->has_records = true;
    if (last <= after)
        return;
    moved->first = moved->first ?: after + 1;
    moved->last = last;
}

void result_note(SyncResult *result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(result->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static void result_free(void *data)
{
    SyncResult *result = data;
    g_free(result->name);
    g_free(result->branch);
    g_ptr_array_unref(result->notes);
    g_clear_error(&result->problem);
    g_free(result);
}

/* One dataset's way through a sync. */
typedef struct {
    Member *member;
    const SyncRequest *request;
    int64_t first_merge, last_merge; /* the unsent versions that are this sync's own, or 0 */
    GArray *merged;                  /* the member's branches, as those merges leave them */
    GError *unmerged;
} Round;

static void round_clear(Round *round)
{
    g_clear_pointer(&round->merged, g_array_unref);
    g_clear_error(&round->unmerged);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Round, round_clear)

/* Leaves the link at the journal's end, unless @standing says otherwise. */
static bool round_fetch(Round *round, Standing *standing, GError **error)
{
    const SyncRequest *request = round->request;
    Member *member = round->member;
    FetchMode mode = request->dry_run ? FETCH_PREVIEW : request->fetches ? FETCH_ALL : FETCH_KNOWN;
    while (link_fetch(member->link, mode, member->result, standing, error)) {
        int64_t common = standing->common;
        if (request->dry_run && !request->fetches) {
            standing->is_behind = member->result->fetched.has_records;
            member->result->fetched = (Moved){0};
        }
        if (!standing->has_diverged)
            return true;
        if (!request->merges)
            return fail(error, ERROR_CONFLICT,
                        "both sides have new versions since version %" PRId64
                        ", so it is left alone: sync --merge brings them together",
                        common);
        if (request->dry_run) {
            result_note(member->result,
                        "would move its versions from %" PRId64 " on to a branch, fetch the "
                        "remote's, and merge the branch",
                        common + 1);
            return true;
        }
        SyncBranch branch;
        int64_t spare = common + 1 >= round->first_merge ? round->last_merge : 0;
        if (!link_branch_off(member->link, common, spare, &branch, member->result, error))
            return false;
        if (branch.id)
            g_array_append_val(member->branches, branch);
        round->first_merge = round->last_merge = member->result->merged = 0;
    }
    return false;
}

/* A merge that changes nothing leaves no record of the older branches that it has settled. */
static void branch_follow_newer(Store *store, GArray *branches, size_t index)
{
    SyncBranch *branch = &g_array_index(branches, SyncBranch, index);
    g_autoptr(Dataset) own = dataset_load(store, branch->id, NULL);
    for (size_t i = index + 1; own && own->head > branch->merged && i < branches->len; i++) {
        const SyncBranch *newer = &g_array_index(branches, SyncBranch, i);
        VersionId base;
        if (newer->merged > newer->common &&
            lineage_find_base(store, (VersionId){newer->id, newer->merged},
                              (VersionId){own->id, own->head}, &base, NULL) &&
            base.dataset == own->id && base.number == own->head)
            branch->merged = own->head;
    }
}

/*
 * The newest branch goes first, since it may hold the merge by which a user settled an older one.
 * A branch that cannot be merged keeps nothing else from being merged or sent.
 */
static void round_merge(Round *round)
{
    Member *member = round->member;
    round_clear(round);
    round->merged = g_array_copy(member->branches);
    for (size_t i = round->merged->len; i-- > 0;) {
        int64_t made;
        g_autoptr(GError) further = NULL;
        branch_follow_newer(member->link->store, round->merged, i);
        if (!link_merge(member->link, &g_array_index(round->merged, SyncBranch, i), round->request,
                        &made, round->unmerged ? &further : &round->unmerged) ||
            !made)
            continue;
        round->first_merge = made == round->last_merge + 1 ? round->first_merge : made;
        round->last_merge = member->result->merged = made;
    }
}

static bool round_settle(const Round *round, GError **error)
{
    for (size_t i = 0; i < round->merged->len && !round->request->dry_run; i++) {
        SyncBranch *branch = &g_array_index(round->merged, SyncBranch, i);
        if (branch->merged != g_array_index(round->member->branches, SyncBranch, i).merged &&
            !sync_branch_settle(round->member->link, branch, round->request->user, error))
            return false;
    }
    return true;
}

static bool round_check_behind(const Round *round, GError **error)
{
    Moved unsent = {0};
    if (!link_send(round->member->link, true, &unsent, error))
        return false;
    if (!unsent.has_records)
        result_note(round->member->result, "the remote has changes that were not fetched");
    return !unsent.has_records ||
           fail(error, ERROR_CONFLICT,
                "the remote has changes that must be fetched first: sync without --up");
}

static bool member_sync(Member *member, const SyncRequest *request, GError **error)
{
    g_auto(Round) round = {member, .request = request};
    Link *link = member->link;
    for (int races = 0; races < RACES_MAX && cancel_check(error); races++) {
        Standing standing;
        if (!round_fetch(&round, &standing, error))
            return false;
        if (standing.has_diverged || !link->dataset)
            return true;
        if (standing.is_behind)
            return round_check_behind(&round, error);
        round_merge(&round);
        link->withholds_receipts = round.unmerged;
        g_autoptr(GError) cause = NULL;
        if (!request->sends || link_send(link, request->dry_run, &member->result->sent, &cause))
            return round_settle(&round, error) && error_pass(error, &round.unmerged);
        if (!error_is(cause, ERROR_EXISTS))
            return error_pass(error, &cause);
        link->journal.is_at_end = false;
        g_usleep(g_random_int_range(0, PAUSE_FIRST_MICROS << MIN(races, PAUSE_DOUBLINGS)));
    }
    return !*error && fail(error, ERROR_BUSY, "others kept sending first: try again");
}

/* Whether the next dataset would only meet the same. */
static bool problem_is_general(const GError *problem)
{
    return error_is(problem, ERROR_SYSTEM) || error_is(problem, ERROR_DENIED) ||
           error_is(problem, ERROR_FULL) || error_is(problem, ERROR_CANCELLED);
}

/* So that a sync with nothing to do waits for many replies at once. */
static bool member_poll(size_t index, void *members, GError **error)
{
    Member *member = ((GPtrArray *)members)->pdata[index];
    GError **problem = &member->result->problem;
    if (*problem || !member->link || !member->link->journal.position.number)
        return true;
    journal_poll(&member->link->journal, problem);
    return !problem_is_general(*problem) || error_pass(error, problem);
}

static int result_compare(const void *a, const void *b)
{
    return strcmp((*(SyncResult *const *)a)->name, (*(SyncResult *const *)b)->name);
}

typedef struct {
    const GPtrArray *members;
    const SyncRequest *request;
    atomic_bool has_stopped;
} Syncing;

static bool member_run(size_t index, void *data, G_GNUC_UNUSED GError **error)
{
    Syncing *syncing = data;
    Member *member = syncing->members->pdata[index];
    GError **problem = &member->result->problem;
    if (*problem)
        return true;
    if (!member->link)
        result_note(member->result, "it is not at the remote");
    else if ((member->result->is_untried = syncing->has_stopped))
        error_set(problem, ERROR_CANCELLED, "not tried");
    else if (!member_sync(member, syncing->request, problem) && problem_is_general(*problem))
        syncing->has_stopped = true;
    return true;
}

static bool catalog_serves(const Catalog *catalog, const SyncRequest *request, GError **error)
{
    return (request->may_start_anew || catalog_check_not_gone(catalog, error)) &&
           (request->sends || catalog_check_exists(catalog, error));
}

bool sync_check_remote(Store *store, Remote *remote, const SyncRequest *request, GError **error)
{
    g_autoptr(Catalog) catalog = catalog_open(store, remote, false, error);
    return catalog && catalog_serves(catalog, request, error);
}

GPtrArray *store_sync(Store *store, Remote *remote, const SyncRequest *request, GError **error)
{
    g_autoptr(StoreLock) lock = NULL;
    if (!(request->dry_run && store_is_read_only(store)) &&
        !(store_check_writable(store, error) && (lock = store_lock_to_sync(store, error))))
        return NULL;
    g_autoptr(Catalog) catalog = catalog_open(store, remote, !request->dry_run, error);
    if (!catalog || !catalog_serves(catalog, request, error))
        return NULL;
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func(result_free);
    g_autoptr(GPtrArray) members = members_find(catalog, request, results, error);
    if (!members || (!request->dry_run && !catalog_note_location(catalog, error)) ||
        !parallel_each(members->len, member_poll, members, error))
        return NULL;
    parallel_each(members->len, member_run, &(Syncing){members, request, false}, NULL);
    store_checkpoint(store);
    g_ptr_array_sort(results, result_compare);
    return g_steal_pointer(&results);
}
