#include "store/change/merge/branch.h"

#include <inttypes.h>

#include "store/change/apply_settings.h"
#include "store/change/draft/difference.h"
#include "store/change/intake/plan.h"
#include "store/change/merge/columns.h"
#include "store/change/merge/conflict.h"
#include "store/change/merge/types.h"
#include "store/change/merge/whole_keys.h"
#include "store/change/obey_rules.h"
#include "store/change/restore.h"
#include "store/db/lineage.h"
#include "store/db/query.h"
#include "store/select/diff.h"
#include "store/table/renames.h"

typedef struct {
    Prepared prepared;
    BranchMerge request;
    VersionId base, theirs; /* of the draft */
    int64_t records;        /* the branch's lineage_count() when the draft began */
} Merging;

/* Without reading a row, so two that came to the same rows by different ways may differ. */
static bool snapshots_are_alike(const Snapshot *a, const Snapshot *b)
{
    if (a->segments->len != b->segments->len ||
        !schema_equal(a->version->schema, b->version->schema))
        return false;
    g_autoptr(GPtrArray) unshared = segments_unshared(a->segments, b->segments, INTERVAL_ALL);
    return !unshared->len;
}

/* Such as `time (with a zone), station (text)`. */
static char *key_spell(const Snapshot *snapshot)
{
    const Schema *schema = snapshot->version->schema;
    const TimeFormat *time = &schema->time;
    GString *text = g_string_new(schema->time_name);
    if (time->zoned)
        g_string_append_printf(text, " (%s)", time->zone ? zone_name(time->zone) : "offsets");
    if (time->nanos)
        g_string_append(text, " (ns)");
    for (size_t key = 0; key < schema->key_count; key++) {
        const Column *column = &schema->columns[schema->keys[key]];
        g_string_append_printf(text, "%s%s (%s)", text->len ? ", " : "", column->name,
                               type_name(column->type));
    }
    return g_string_free(text, false);
}

static void keys_check(VersionMerge *merge)
{
    const Schema *schema = merge->base->version->schema;
    merge->is_blocked =
        !schema_same_key(schema, merge->ours->version->schema) ||
        !schema_same_key(schema, merge->theirs->version->schema) ||
        !schema_same_key(merge->ours->version->schema, merge->theirs->version->schema);
    if (!merge->is_blocked)
        return;
    g_autofree char *base = key_spell(merge->base);
    g_autofree char *ours = key_spell(merge->ours);
    g_autofree char *theirs = key_spell(merge->theirs);
    conflicts_add_column(merge->conflicts, NULL, "keys", base, ours, theirs,
                         "rows can be paired only under the base's keys and timezone, so set those "
                         "back for the merge");
}

static bool draft_merge_rows(Draft *draft, const VersionMerge *versions, Spill *spill,
                             GError **error)
{
    g_autofree int *in_base = schema_pair(draft->schema, versions->base->version->schema);
    g_autofree int *in_theirs = schema_pair(draft->schema, versions->theirs->version->schema);
    g_autofree bool *wanted = g_new(bool, draft->schema->count + 1);
    g_autofree bool *lacked = g_new(bool, draft->schema->count + 1);
    for (size_t i = 0, count = 0; i < draft->schema->count; i++) {
        wanted[i] = in_base[i] >= 0 || in_theirs[i] >= 0;
        lacked[count] = in_theirs[i] < 0;
        count += wanted[i];
    }
    g_autoptr(Schema) view = schema_select(draft->schema, wanted);
    g_autoptr(Source) changes =
        versions->by_whole_keys ? whole_keys_open_changes(draft, versions, view, lacked, error)
                                : diff_open(versions->base, versions->theirs, INTERVAL_ALL, view);
    if (!changes)
        return false;
    const Merge merge = {.changes = changes, .lacked = lacked, .preference = versions->preference};
    return merge_rows_listing(draft, &merge, spill, versions->conflicts, error);
}

/* Whether theirs has a row or a column that differs from the base's. */
static bool branch_has_changed(const VersionMerge *merge, bool *changed, GError **error)
{
    const Schema *base = merge->base->version->schema, *theirs = merge->theirs->version->schema;
    *changed = columns_differ(base, theirs) || !schema_same_key(base, theirs) ||
               base->time.zone != theirs->time.zone;
    if (*changed)
        return true;
    g_autoptr(Source) diff = diff_open(merge->base, merge->theirs, INTERVAL_ALL, NULL);
    g_autoptr(Block) first = NULL;
    if (!source_next(diff, &first, error))
        return false;
    *changed = first;
    return true;
}

static bool draft_merge_both(Draft *draft, VersionMerge *merge, const char *name, Spill *spill,
                             GError **error)
{
    keys_check(merge);
    if (!merge->is_blocked && !merge_columns(draft, merge, spill, error))
        return false;
    bool has_steps = g_tree_nnodes(draft->states);
    if (!merge->is_blocked && !draft_merge_rows(draft, merge, spill, error))
        return false;
    bool is_settled = merge->preference != PREFER_NEITHER;
    if (!merge->is_blocked && (is_settled || !merge->conflicts->count) &&
        !merge_narrow_types(draft, merge, error))
        return false;
    if ((merge->is_blocked || !is_settled) &&
        !problems_check(merge->conflicts, ERROR_CONFLICT, name, error))
        return false;

    int64_t count = merge->conflicts->count;
    if (count)
        notes_add(draft->notes, "%" PRId64 " conflict%s settled for %s", count,
                  count == 1 ? "" : "s", merge->preference == PREFER_OURS ? "ours" : "theirs");
    return !has_steps || draft_count_changes(draft, error);
}

/* With no change of its own, the dataset can share the branch's chunks. */
static bool draft_take_theirs(Draft *draft, const Snapshot *theirs, GError **error)
{
    settings_follow_drops(draft->settings, draft->schema, theirs->version->schema);
    return draft_become(draft, theirs, error);
}

static bool draft_merge_branch(Draft *draft, VersionMerge *merge, const char *name, Spill *spill,
                               GError **error)
{
    bool changed;
    if (!branch_has_changed(merge, &changed, error))
        return false;
    if (!changed) {
        notes_add(draft->notes, "%s has nothing new", name);
        return true;
    }
    notes_add(draft->notes, "merges %s", name);
    if (!(snapshots_are_alike(merge->base, merge->ours)
              ? draft_take_theirs(draft, merge->theirs, error)
              : draft_merge_both(draft, merge, name, spill, error)) ||
        !draft_obey_rules(draft, name, spill, error))
        return false;
    draft->counts.unchanged = 0;
    draft->restructured = true;
    draft_follow_schema(draft);
    return true;
}

static bool merging_find_base(Merging *merging, const Dataset *dataset, const Dataset *branch,
                              GError **error)
{
    const BranchMerge *request = &merging->request;
    merging->theirs = (VersionId){branch->id, request->branch_version ?: branch->head};
    if (!dataset->head || !branch->head)
        return fail(error, ERROR_REFUSED, "\"%s\" has no version yet",
                    dataset->head ? branch->name : dataset->name);
    if (dataset->id == branch->id)
        return fail(error, ERROR_REFUSED, "a dataset cannot be merged into itself");
    merging->base = (VersionId){request->base, request->base_version};
    g_autoptr(GError) cause = NULL;
    if (request->base ||
        lineage_find_base(merging->prepared.store, (VersionId){dataset->id, dataset->head},
                          merging->theirs, &merging->base, &cause))
        return true;
    return error_is(cause, ERROR_REFUSED)
               ? fail(error, ERROR_REFUSED,
                      "%s: name the version that both started from with merge --base "
                      "DATASET@VERSION",
                      cause->message)
               : error_pass(error, &cause);
}

static Snapshot *snapshot_of(Store *store, VersionId version, GError **error)
{
    return snapshot_open(store, version.dataset, version.number, error);
}

/* Two stores may each have made a first version. Their base then has only keys, and no rows. */
static Snapshot *base_open(VersionId base, const Snapshot *theirs, GError **error)
{
    if (base.number)
        return snapshot_of(theirs->store, base, error);
    Version *empty = g_new(Version, 1);
    *empty = (Version){.dataset = base.dataset, .schema = schema_of_keys(theirs->version->schema)};
    return snapshot_new(theirs->store, empty, segments_new());
}

static bool merging_draft(Prepared *prepared, GError **error)
{
    Merging *merging = (Merging *)prepared;
    Store *store = prepared->store;
    g_autoptr(Txn) txn = txn_begin_read(store, error);
    g_autoptr(Dataset) branch = txn ? dataset_load(store, merging->request.branch, error) : NULL;
    Draft *draft = branch ? prepared_begin_draft(prepared, error) : NULL;
    if (!draft)
        return false;
    merging->records = lineage_count(store, branch->id);
    g_autoptr(Snapshot) base = NULL;
    g_autoptr(Snapshot) ours = NULL;
    g_autoptr(Snapshot) theirs = NULL;
    if (!merging_find_base(merging, draft->dataset, branch, error) ||
        !(theirs = snapshot_of(store, merging->theirs, error)) ||
        !(base = base_open(merging->base, theirs, error)) ||
        !(ours = snapshot_open(store, draft->dataset->id, draft->dataset->head, error))) {
        /* The draft rests on nothing yet, so this failure counts whatever has moved. */
        g_clear_pointer(&prepared->draft, draft_free);
        return false;
    }
    g_autofree char *name = g_strdup_printf("%s@%" PRId64, branch->name, merging->theirs.number);
    g_auto(Problems) conflicts = {0};
    VersionMerge merge = {base,
                          ours,
                          theirs,
                          merging->request.preference,
                          &conflicts,
                          .by_whole_keys = draft->settings->duplicates == DUPLICATES_KEEP ||
                                           branch->settings->duplicates == DUPLICATES_KEEP};
    return draft_merge_branch(draft, &merge, name, prepared->spill, error);
}

/*
 * A base that goes may fail a read. The branch's version is the next base, and the draft may name
 * its chunks. A merge into the branch meanwhile would cross this one, and leave two bases.
 */
static bool merging_holds(const Prepared *prepared)
{
    const Merging *merging = (const Merging *)prepared;
    VersionId base = merging->base, theirs = merging->theirs;
    return !(base.number && version_is_gone(prepared->store, base.dataset, base.number)) &&
           !version_is_gone(prepared->store, theirs.dataset, theirs.number) &&
           merging->records == lineage_count(prepared->store, theirs.dataset);
}

static bool merging_record(const Prepared *prepared, const LogEntry *entry, GError **error)
{
    return !entry->version ||
           lineage_record(prepared->store, (VersionId){prepared->dataset, entry->version},
                          ((const Merging *)prepared)->theirs, error);
}

Prepared *branch_merge_prepare(Store *store, const BranchMerge *request, GError **error)
{
    static const PreparedKind KIND = {
        .draft = merging_draft, .holds = merging_holds, .record = merging_record};
    Merging *merging = g_new(Merging, 1);
    *merging = (Merging){prepared_init(&KIND, store, request->dataset, NULL), .request = *request};
    return prepared_start(&merging->prepared, error);
}
