/*
 * No provenance is stored, so the diffs between versions are walked from the newest back. The first
 * version on the way that wrote a cell, and is neither retracted nor a retraction, gives the state
 * that the cell goes back to. Adding or removing a row writes all its cells, and whether it exists.
 */
#include "store/write/retract.h"

#include <inttypes.h>

#include "store/base/progress.h"
#include "store/db/query.h"
#include "store/read/diff.h"
#include "store/value/number.h"
#include "store/write/apply.h"
#include "store/write/reshape.h"

/* A version whose writes count, as the diff from @before, which is 0 for "all that it holds". */
typedef struct {
    int64_t before, number;
    Interval touched;
} Step;

typedef struct {
    Draft *draft;
    Version *target;
    GHashTable *roles;
    Schema *view;   /* the newest columns, and those that the target dropped */
    Schema *result; /* the same, with the types and precision that the restored rows need */
    GArray *steps;  /* newest first */
    Batch *edits;
} Retraction;

/* What a diff tells of: the rows as they are, or a version after or before the target. */
typedef enum {
    ERA_PRESENT,
    ERA_LATER,
    ERA_EARLIER,
} Era;

/* Some of the rows that the target changed, each once. */
typedef struct {
    const Schema *view;
    const Block *changes; /* the target's diff */
    Block *left;          /* the rows as the target left them; marked if it removed them */
    size_t *change_rows;  /* where each is in @changes */
    Block *now, *past;    /* as they are, and as they go back to; marked if they do not exist */
    bool *settled;        /* by row and then column, with existence as one more column */
    size_t unsettled;
    bool *superseded; /* by row: later work wrote a row with its key, so it cannot come back */
} Undo;

static void retraction_clear(Retraction *retraction)
{
    batch_free(retraction->edits);
    draft_free(retraction->draft);
    version_free(retraction->target);
    g_clear_pointer(&retraction->roles, g_hash_table_unref);
    schema_unref(retraction->view);
    schema_unref(retraction->result);
    g_clear_pointer(&retraction->steps, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Retraction, retraction_clear)

static void undo_clear(Undo *undo)
{
    block_unref(undo->left);
    block_unref(undo->now);
    block_unref(undo->past);
    g_free(undo->change_rows);
    g_free(undo->settled);
    g_free(undo->superseded);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Undo, undo_clear)

static VersionRole role_of(const Retraction *retraction, int64_t number)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(retraction->roles, GSIZE_TO_POINTER(number)));
}

/* Whether that row of a diff, which is not a MARK_BEFORE, wrote the column or its existence. */
static bool change_writes(const Block *changes, size_t row, size_t column)
{
    if (changes->marks[row] != MARK_AFTER)
        return true;
    return column < changes->count &&
           !vector_cells_equal(&changes->columns[column], row - 1, &changes->columns[column], row);
}

static Block *block_absent(const Block *like)
{
    Block *block = block_new(like->count, like->rows);
    block->rows = like->rows;
    memset(block_with_marks(block), MARK_REMOVED, like->rows);
    for (size_t i = 0; i < block->count; i++)
        vector_clear(&block->columns[i], block->rows);
    return block;
}

static void undo_begin(Undo *undo, const Schema *view, const Block *changes)
{
    g_autofree Pick *picks = g_new(Pick, changes->rows);
    *undo = (Undo){.view = view, .changes = changes, .change_rows = g_new0(size_t, changes->rows)};
    size_t rows = 0, width = view->count + 1;
    for (size_t row = 0; row < changes->rows; row++) {
        undo->change_rows[rows] = row;
        picks[rows] = (Pick){0, row};
        rows += changes->marks[row] != MARK_BEFORE;
    }
    undo->left = block_gather(&changes, 1, picks, rows);
    undo->now = block_absent(undo->left);
    undo->past = block_absent(undo->left);
    undo->settled = g_new0(bool, changes->rows *width);
    undo->unsettled = rows * width;
    undo->superseded = g_new0(bool, changes->rows);
}

/* A file replaces all the rows of a key. Ours with the key of that change lie around @row. */
static void undo_supersede(Undo *undo, size_t row, const Block *changes, size_t at)
{
    for (ptrdiff_t step = -1; step <= 1; step += 2)
        for (size_t i = step < 0 ? row - 1 : row;
             i < undo->left->rows && !undo->superseded[i] &&
             row_compare_key(undo->view, undo->left, i, changes, at) == 0;
             i += step)
            undo->superseded[i] = true;
}

/* Takes from @diff what it writes: into the past where that is not settled, or into the present. */
static bool undo_absorb(Undo *undo, Source *opened, Era era, GError **error)
{
    bool present = era == ERA_PRESENT;
    g_autoptr(Source) diff = opened;
    Block *into = present ? undo->now : undo->past;
    size_t row = 0, width = undo->view->count + 1;
    for (Block *changes; diff && source_next(diff, &changes, error); block_unref(changes)) {
        if (!changes)
            return true;
        for (size_t at = 0; at < changes->rows; at++) {
            int order = -1;
            while (row < into->rows &&
                   (order = row_compare(undo->view, undo->left, row, changes, at)) < 0)
                row++;
            if (era == ERA_LATER)
                undo_supersede(undo, row, changes, at);
            bool removes = changes->marks[at] == MARK_REMOVED;
            for (size_t column = 0; !order && changes->marks[at] != MARK_BEFORE && column < width;
                 column++) {
                bool *settled = &undo->settled[row * width + column];
                if (*settled || !change_writes(changes, at, column))
                    continue;
                if (column == changes->count)
                    into->marks[row] = removes ? MARK_REMOVED : MARK_ADDED;
                else if (!removes)
                    vector_set(&into->columns[column], row,
                               vector_get(&changes->columns[column], at));
                *settled = !present;
                undo->unsettled -= !present;
            }
        }
    }
    return false;
}

static bool undo_look_back(Undo *undo, const Retraction *retraction, GError **error)
{
    const Draft *draft = retraction->draft;
    Interval times = block_times(undo->left);
    Source *present = diff_open_numbers(draft->store, draft->parent->dataset, 0,
                                        draft->parent->number, times, undo->view, error);
    if (!undo_absorb(undo, present, ERA_PRESENT, error))
        return false;
    for (size_t i = 0; i < retraction->steps->len && undo->unsettled; i++) {
        const Step *step = &g_array_index(retraction->steps, Step, i);
        if (interval_overlaps(step->touched, times) &&
            !undo_absorb(undo,
                         diff_open_numbers(draft->store, draft->parent->dataset, step->before,
                                           step->number, times, undo->view, error),
                         step->number > retraction->target->number ? ERA_LATER : ERA_EARLIER,
                         error))
            return false;
    }
    return true;
}

static void column_admit(Column *column, Cell cell)
{
    if (cell.form != FORM_EMPTY && column->type != TYPE_TEXT)
        column->type = number_is_valid(cell) && !number_is_padded(cell) ? TYPE_NUMBER : TYPE_TEXT;
}

/* Appends to @edits what that row must become, unless later work has taken it over. */
static void undo_decide(const Undo *undo, size_t row, Schema *result, Block *edits)
{
    bool was_removed = undo->left->marks[row] == MARK_REMOVED;
    bool is_absent = undo->now->marks[row] == MARK_REMOVED;
    bool existed = undo->past->marks[row] != MARK_REMOVED;
    if (was_removed != is_absent || (is_absent && undo->superseded[row]))
        return;

    size_t at = edits->rows++;
    bool holds_value = false;
    for (size_t column = 0; column < edits->count; column++) {
        Cell left = vector_get(&undo->left->columns[column], row);
        Cell cell = vector_get(&undo->now->columns[column], row);
        if (schema_is_key(undo->view, column)) {
            vector_set(&edits->columns[column], at, left);
            continue;
        }
        if (is_absent || (change_writes(undo->changes, undo->change_rows[row], column) &&
                          cell_equal(cell, left))) {
            cell = vector_get(&undo->past->columns[column], row);
            if (result->columns[column].type == TYPE_UNDECIDED || !number_is_valid(cell))
                column_admit(&result->columns[column], cell);
        }
        holds_value |= cell.form != FORM_EMPTY;
        vector_set(&edits->columns[column], at, cell);
    }
    edits->times[at] = undo->left->times[row];
    block_with_ordinals(edits)[at] = block_ordinal(undo->left, row);
    block_with_marks(edits)[at] = existed || holds_value ? MARK_ADDED : MARK_REMOVED;
    edits->rows -= is_absent && edits->marks[at] == MARK_REMOVED;
}

static bool retraction_undo(Retraction *retraction, const Block *changes, GError **error)
{
    g_auto(Undo) undo = {0};
    undo_begin(&undo, retraction->view, changes);
    if (!undo_look_back(&undo, retraction, error))
        return false;
    g_autoptr(Block) edits = block_new(changes->count, undo.left->rows);
    for (size_t row = 0; row < undo.left->rows; row++)
        undo_decide(&undo, row, retraction->result, edits);
    return !edits->rows || batch_add(retraction->edits, edits, error);
}

/*
 * A step over pruned versions, or ones with other keys, holds the writes of them all. They stand
 * unless one was retracted outside the step, or retracted one outside it, and then nothing tells
 * them apart.
 */
static bool step_stands(const Retraction *retraction, Step step, bool *stands, GError **error)
{
    *stands = role_of(retraction, step.number) == VERSION_STANDS;
    if (step.before == step.number - 1)
        return true;
    *stands = true;
    int64_t retracted;
    return retraction_across(retraction->draft->store, retraction->target->dataset, step.before,
                             step.number, &retracted, error) &&
           (!retracted ||
            fail(error, ERROR_REFUSED,
                 "versions were pruned around the retraction of version %" PRId64
                 ", so its values cannot be told from others: use revert, or send the right values",
                 retracted));
}

/*
 * Sets where @step starts: the last version before it whose rows can be paired with its own, or 0.
 */
static bool step_find_start(const Retraction *retraction, Step *step, GError **error)
{
    Store *store = retraction->draft->store;
    int64_t dataset = retraction->target->dataset;
    for (step->before = step->number;;) {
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

    retraction->steps = g_array_new(false, false, sizeof(Step));
    for (Step step = {.before = retraction->draft->parent->number}; (step.number = step.before);) {
        g_autoptr(Version) version = version_load(store, dataset, step.number, error);
        step.before = 0;
        if (!version || (step.number >= oldest && !step_find_start(retraction, &step, error)))
            return false;
        TimePrecision *precision = &retraction->result->time.precision;
        *precision = MAX(*precision, version->schema->time.precision);
        step.touched =
            step.before && step.before == step.number - 1 ? version->touched : INTERVAL_ALL;
        bool stands;
        if (!step_stands(retraction, step, &stands, error))
            return false;
        if (stands)
            g_array_append_val(retraction->steps, step);
    }
    return true;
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
                    ", so its rows cannot "
                    "be told: use revert, or send the right values",
                    target->number);

    Schema *view = retraction->view = schema_copy(newest);
    for (size_t i = 0; before && i < before->schema->count; i++) {
        const Column *column = &before->schema->columns[i];
        if (schema_find(target->schema, column->name) < 0 && schema_find(newest, column->name) < 0)
            schema_add(view, &(Column){column->name, column->type, ++view->last_id, true, false});
    }
    retraction->result = schema_copy(view);
    return true;
}

typedef struct {
    const Retraction *retraction;
    char *drop;
} Resender;

static void resender_visit(const LogEntry *entry, void *data)
{
    Resender *resender = data;
    const Version *target = resender->retraction->target;
    if (resender->drop || role_of(resender->retraction, entry->version) != VERSION_STANDS ||
        !entry_resent_within(resender->retraction->draft->store, target->dataset, entry,
                             target->touched))
        return;
    g_autofree char *at = time_dup(&CLOCK_FORMAT, entry->at);
    resender->drop =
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
    g_autofree char *drop = resender.drop;
    if (read && drop)
        return fail(error, ERROR_REFUSED,
                    "the later drop %s sent stored values again within the period of version "
                    "%" PRId64
                    ", so they may be that drop's too: use --force to withdraw them anyway",
                    drop, target->number);
    return read;
}

static bool retraction_draft(Retraction *retraction, Spill *spill, GError **error)
{
    Draft *draft = retraction->draft;
    const Version *target = retraction->target;
    g_autoptr(Source) diff =
        diff_open_numbers(draft->store, target->dataset, target->number - 1, target->number,
                          INTERVAL_ALL, retraction->view, error);
    if (!diff)
        return false;
    retraction->edits = batch_new(retraction->view, DUPLICATES_KEEP, spill);
    retraction->edits->edits = true;
    for (int64_t rows = 0;;) {
        g_autoptr(Block) changes = NULL;
        if (!source_next(diff, &changes, error) ||
            (changes && !retraction_undo(retraction, changes, error)))
            return false;
        if (!changes)
            break;
        progress_report("Rows traced", rows += (int64_t)changes->rows, 0);
    }

    g_auto(Tally) tally = tally_new(retraction->result);
    if (!batch_finish(retraction->edits, error) ||
        !draft_apply(draft, retraction->edits, retraction->result, CELLS_ALL, INTERVAL_NONE, &tally,
                     error))
        return false;
    draft->resent = (Spans){0};
    notes_add(draft->notes, "withdraws version %" PRId64, target->number);
    draft_follow_schema(draft);
    return true;
}

LogEntry *dataset_retract(Store *store, int64_t dataset, int64_t number, bool force,
                          const Origin *origin, GError **error)
{
    g_autoptr(Txn) txn = txn_begin(store, error);
    g_autoptr(Spill) spill = spill_new(store_scratch_directory(store));
    g_auto(Retraction) retraction = {0};
    if (!txn || !(retraction.draft = draft_begin(store, dataset, NULL, error)) ||
        !(retraction.target = version_load(store, dataset, number, error)) ||
        !(retraction.roles = retraction_list(store, dataset, error)) ||
        !retraction_check(&retraction, force, error))
        return NULL;

    g_hash_table_insert(retraction.roles, GSIZE_TO_POINTER(number),
                        GINT_TO_POINTER(VERSION_RETRACTED));
    if (!retraction_find_view(&retraction, error) || !retraction_find_steps(&retraction, error) ||
        !retraction_draft(&retraction, spill, error))
        return NULL;
    g_autoptr(LogEntry) entry = draft_publish(retraction.draft, origin, error);
    if (!entry || !retraction_insert(store, dataset, number, entry->version, error) ||
        !txn_commit(txn, error))
        return NULL;
    return g_steal_pointer(&entry);
}
