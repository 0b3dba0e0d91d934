/* Checks that a version can be withdrawn, finds the versions that count, and commits the undo. */
#include "store/change/retract.h"

#include <inttypes.h>

#include "store/base/progress.h"
#include "store/change/apply_settings.h"
#include "store/change/commit.h"
#include "store/change/draft/apply.h"
#include "store/change/pull_mark.h"
#include "store/change/undo.h"
#include "store/db/query.h"
#include "store/db/retraction.h"
#include "store/select/pack.h"

enum {
    /* Traced at once, since each round decodes a segment of every series that it meets. */
    TRACED_BLOCKS = 16,
};

/* What one draft works with. */
typedef struct {
    Draft *draft; /* lent */
    Version *target;
    GHashTable *roles;
    Schema *view;   /* the newest columns, and those that the target dropped */
    Schema *result; /* the same, with the types and precision that the restored rows need */
    UndoHistory history;
    Spill *spill;
} Retraction;

static void retraction_clear(Retraction *retraction)
{
    version_free(retraction->target);
    g_clear_pointer(&retraction->roles, g_hash_table_unref);
    schema_unref(retraction->view);
    schema_unref(retraction->result);
    undo_step_clear(&retraction->history.present);
    g_clear_pointer(&retraction->history.steps, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Retraction, retraction_clear)

static VersionRole role_of(const Retraction *retraction, int64_t number)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(retraction->roles, GSIZE_TO_POINTER(number)));
}

/*
 * A step over pruned versions, or over ones with other keys, holds the writes of them all. That is
 * harmless unless a retraction crosses its edge. If 2 and 3 are one step, and version 5 retracted
 * 2, then the step mixes writes that count with writes that do not.
 */
static bool step_find_standing(const Retraction *retraction, UndoStep *step, GError **error)
{
    int64_t number = step->version->number;
    step->stands = step->before != number - 1 || role_of(retraction, number) == VERSION_STANDS;
    if (step->before == number - 1)
        return true;
    int64_t retracted;
    return retraction_across(retraction->draft->store, retraction->target->dataset, step->before,
                             number, &retracted, error) &&
           (!retracted ||
            fail(error, ERROR_REFUSED,
                 "versions were pruned around the retraction of version %" PRId64
                 ", so its values cannot be told from others: use revert, or send the right values",
                 retracted));
}

/*
 * Sets where @step starts: the last version before it whose rows can be paired with its own, or 0.
 */
static bool step_find_start(const Retraction *retraction, UndoStep *step, GError **error)
{
    Store *store = retraction->draft->store;
    int64_t dataset = retraction->target->dataset;
    for (step->before = step->version->number;;) {
        if (!version_before(store, dataset, step->before, &step->before, error))
            return false;
        if (!step->before)
            return true;
        g_autoptr(Version) version = version_load(store, dataset, step->before, error);
        if (!version || schema_same_key(version->schema, retraction->view))
            return version;
    }
}

/* Below the oldest retracted version, one version's rows tell all the rest. */
static bool retraction_find_steps(Retraction *retraction, GError **error)
{
    Store *store = retraction->draft->store;
    int64_t dataset = retraction->target->dataset, oldest = INT64_MAX;
    g_autoptr(GList) numbers = g_hash_table_get_keys(retraction->roles);
    for (const GList *number = numbers; number; number = number->next)
        oldest = MIN(oldest, (int64_t)GPOINTER_TO_SIZE(number->data));

    UndoHistory *history = &retraction->history;
    int64_t number = retraction->draft->parent->number;
    *history = (UndoHistory){.store = store,
                             .view = retraction->view,
                             .present.version = version_load(store, dataset, number, error),
                             .steps = g_array_new(false, false, sizeof(UndoStep))};
    g_array_set_clear_func(history->steps, (GDestroyNotify)undo_step_clear);
    while (history->present.version && number) {
        g_array_append_vals(history->steps,
                            &(UndoStep){.version = version_load(store, dataset, number, error)}, 1);
        UndoStep *step = &g_array_index(history->steps, UndoStep, history->steps->len - 1);
        if (!step->version || (number >= oldest && !step_find_start(retraction, step, error)) ||
            !step_find_standing(retraction, step, error))
            return false;
        TimePrecision *precision = &retraction->result->time.precision;
        *precision = MAX(*precision, step->version->schema->time.precision);
        number = step->before;
    }
    return history->present.version;
}

static bool retraction_find_view(Retraction *retraction, GError **error)
{
    const Version *target = retraction->target;
    const Schema *newest = retraction->draft->schema;
    g_autoptr(GError) cause = NULL;
    g_autoptr(Version) before =
        version_load(retraction->draft->store, target->dataset, target->number - 1, &cause);
    if (!before && !error_is(cause, ERROR_NOT_FOUND)) {
        error_pass(error, &cause);
        return false;
    }
    if (!before && target->number > 1)
        return fail(error, ERROR_REFUSED,
                    "the version before it was pruned, so what it changed is not known");
    if (!schema_same_key(target->schema, newest) ||
        (before && !schema_same_key(before->schema, newest)))
        return fail(error, ERROR_REFUSED,
                    "keys or timezone changed with or after version %" PRId64
                    ", so its rows cannot be told: use revert, or send the right values",
                    target->number);

    Schema *view = retraction->view = schema_copy(newest);
    g_autofree int *in_target = before ? schema_pair(before->schema, target->schema) : NULL;
    g_autofree int *in_newest = before ? schema_pair(before->schema, newest) : NULL;
    for (size_t i = 0; before && i < before->schema->count; i++) {
        if (in_target[i] >= 0 || in_newest[i] >= 0)
            continue;
        Column column = before->schema->columns[i];
        column.id = ++view->last_id;
        column.late = true;
        schema_add_apart(view, &column);
    }
    retraction->result = schema_copy(view);
    return true;
}

typedef struct {
    const Retraction *retraction;
    char *delivery;
} Resender;

static void resender_visit(const LogEntry *entry, void *data)
{
    Resender *resender = data;
    const Version *target = resender->retraction->target;
    if (resender->delivery || role_of(resender->retraction, entry->version) != VERSION_STANDS ||
        !entry_resent_within(resender->retraction->draft->store, target->dataset, entry,
                             target->touched))
        return;
    g_autofree char *at = time_dup(&CLOCK_FORMAT, entry->at);
    resender->delivery =
        entry->version ? g_strdup_printf("%s (version %" PRId64 ")", entry->source, entry->version)
                       : g_strdup_printf("%s (at %s, which changed nothing)", entry->source, at);
}

static bool retraction_check(const Retraction *retraction, bool force, GError **error)
{
    const Version *target = retraction->target;
    VersionRole role = role_of(retraction, target->number);
    if (role != VERSION_STANDS)
        return fail(error, ERROR_REFUSED, "version %" PRId64 " is %s: use revert to go back",
                    target->number,
                    role == VERSION_RETRACTED ? "already retracted" : "itself a retraction");

    Resender resender = {retraction, NULL};
    bool read = force || log_each(retraction->draft->store, target->dataset, target->log, INT64_MAX,
                                  resender_visit, &resender, error);
    g_autofree char *delivery = resender.delivery;
    if (read && delivery)
        return fail(error, ERROR_REFUSED,
                    "the later delivery %s sent stored values again within the period of version "
                    "%" PRId64
                    ", so they may be that delivery's too: use --force to withdraw them anyway",
                    delivery, target->number);
    return read;
}

/* The removed rows that were not the first of their key. */
static Block *removed_repeats(const Block *changes)
{
    g_autofree bool *keep = g_new(bool, changes->rows);
    for (size_t row = 0; row < changes->rows; row++)
        keep[row] = changes->marks[row] == MARK_REMOVED && block_ordinal(changes, row);
    return block_filter(changes, keep);
}

/* Adds to @edits what undoes the target, or the removed repeats of another version. */
static bool retraction_trace(Retraction *retraction, int64_t number, Batch *edits, GError **error)
{
    const Version *target = retraction->target;
    UndoHistory *history = &retraction->history;
    bool is_target = number == target->number;
    g_auto(DiffSides) sides = {0};
    if (!diff_sides_open(&sides, history->store, target->dataset, number - 1, number, error))
        return false;
    g_autoptr(Source) diff =
        pack_open_large(diff_open(sides.before, sides.after,
                                  is_target ? INTERVAL_ALL : target->touched, history->view),
                        TRACED_BLOCKS);
    int64_t rows = 0;
    for (Block *block; source_next(diff, &block, error);) {
        if (!block)
            return batch_finish(edits, error);
        g_autoptr(Block) all = block;
        g_autoptr(Block) changes = is_target ? block_ref(all) : removed_repeats(all);
        if (!changes->rows)
            continue;
        g_autoptr(Block) undone = undo_changes(history, changes, retraction->result, error);
        if (!undone || (undone->rows && !batch_add(edits, undone, error)))
            return false;
        progress_report("Rows traced", rows += (int64_t)changes->rows, 0);
    }
    return false;
}

static bool retraction_undo(Retraction *retraction, int64_t number, PatchStats *stats,
                            GError **error)
{
    g_autoptr(Batch) edits = batch_new(retraction->view, DUPLICATES_KEEP, retraction->spill);
    edits->edits = true;
    /* A copy, since the draft shares it from here on, and more types may have to widen. */
    g_autoptr(Schema) shared = retraction->result;
    retraction->result = schema_copy(shared);
    return retraction_trace(retraction, number, edits, error) &&
           draft_apply(retraction->draft, edits, retraction->result, CELLS_ALL, INTERVAL_NONE,
                       stats, error);
}

static bool retraction_draft(Retraction *retraction, GError **error)
{
    Draft *draft = retraction->draft;
    const Version *target = retraction->target;
    g_auto(PatchStats) stats = stats_new(retraction->result);
    if (!retraction_undo(retraction, target->number, &stats, error))
        return false;
    int64_t unchanged = draft->counts.unchanged;
    /* An earlier retraction could not bring rows back into a key that the target had replaced. */
    const GArray *steps = retraction->history.steps;
    for (size_t i = 0; i < steps->len; i++) {
        const UndoStep *step = &g_array_index(steps, UndoStep, i);
        int64_t number = step->version->number;
        if (!step->stands && step->before && number < target->number &&
            role_of(retraction, number) == VERSION_RETRACTED &&
            interval_overlaps(undo_step_times(step), target->touched) &&
            !retraction_undo(retraction, number, &stats, error))
            return false;
    }
    draft->counts.unchanged = unchanged;
    draft->resent = (Spans){0};
    notes_add(draft->notes, "withdraws version %" PRId64, target->number);
    draft_follow_schema(draft);
    return true;
}

typedef struct {
    Prepared prepared;
    int64_t number;
    bool force;
    int64_t pruned, roles; /* how many of each there were when the draft began */
} RetractRequest;

static int64_t roles_count(Store *store, int64_t dataset)
{
    g_autoptr(GHashTable) roles = retraction_list(store, dataset, NULL);
    return roles ? (int64_t)g_hash_table_size(roles) : -1;
}

static bool request_draft(Prepared *prepared, GError **error)
{
    RetractRequest *request = (RetractRequest *)prepared;
    Store *store = prepared->store;
    g_autoptr(Txn) txn = txn_begin_read(store, error);
    g_auto(Retraction) retraction = {.spill = prepared->spill};
    if (!txn || !(retraction.draft = prepared_begin_draft(prepared, error)))
        return false;
    request->pruned = versions_count_pruned(store, prepared->dataset);
    request->roles = roles_count(store, prepared->dataset);
    if (!(retraction.target = version_load(store, prepared->dataset, request->number, error)) ||
        !(retraction.roles = retraction_list(store, prepared->dataset, error)) ||
        !retraction_check(&retraction, request->force, error))
        return false;

    g_hash_table_insert(retraction.roles, GSIZE_TO_POINTER(request->number),
                        GINT_TO_POINTER(VERSION_RETRACTED));
    return retraction_find_view(&retraction, error) && retraction_find_steps(&retraction, error) &&
           retraction_draft(&retraction, error);
}

static void entry_note_resent(const LogEntry *entry, void *resent)
{
    *(bool *)resent |= !interval_is_empty(entry->resent);
}

/* Three things matter to a retraction that make no version: a prune, a resend, a retraction. */
static bool request_holds(const Prepared *prepared)
{
    const RetractRequest *request = (const RetractRequest *)prepared;
    Store *store = prepared->store;
    bool resent = false;
    if (!request->force)
        log_each(store, prepared->dataset, prepared->draft->dataset->last_log, INT64_MAX,
                 entry_note_resent, &resent, NULL);
    return !resent && request->pruned == versions_count_pruned(store, prepared->dataset) &&
           request->roles == roles_count(store, prepared->dataset);
}

static bool request_record(const Prepared *prepared, const LogEntry *entry, GError **error)
{
    int64_t number = ((const RetractRequest *)prepared)->number;
    return retraction_insert(prepared->store, prepared->dataset, number, entry->version, error) &&
           pull_marks_forget_after(prepared->store, prepared->dataset, number - 1, error);
}

Prepared *retract_prepare(Store *store, int64_t dataset, int64_t number, bool force, GError **error)
{
    static const PreparedKind KIND = {
        .draft = request_draft, .holds = request_holds, .record = request_record};
    RetractRequest *request = g_new(RetractRequest, 1);
    *request = (RetractRequest){prepared_init(&KIND, store, dataset, NULL), number, .force = force};
    return prepared_start(&request->prepared, error);
}

LogEntry *dataset_retract(Store *store, int64_t dataset, int64_t number, bool force,
                          const Origin *origin, GError **error)
{
    g_autoptr(Prepared) prepared = retract_prepare(store, dataset, number, force, error);
    return prepared ? prepared_publish(prepared, origin, error) : NULL;
}
