#include "store/edit/accidents.h"

#include <inttypes.h>

#include "store/change/accident/accident.h"

enum {
    REMOVED_FREELY = 100, /* rows; beyond that, more than half of a sheet must be confirmed */
};

/* What only a workbook can do. */
typedef struct {
    const Change *change;
    GString *lines;
    bool are_confirmed;
} Findings;

static void findings_add(Findings *findings, const char *finding, const char *advice)
{
    const Change *change = findings->change;
    g_string_append_printf(findings->lines, "%s: %s%s\n", change->files->name, finding, advice);
    findings->are_confirmed &= change->force || finding_is_told(finding, change->confirmed);
}

static void find_undoing(const Save *save, Findings *findings)
{
    if (!save->succession->doubt)
        return;
    g_autofree char *finding =
        g_strconcat("it would undo or change what a workbook of this name saved before, in ",
                    save->succession->doubt, NULL);
    findings_add(findings, finding,
                 "\nIf it is another copy, put it into updates/ under another name, and the edits "
                 "of both stay");
}

static void find_untraced(const Save *save, Findings *findings)
{
    if (save->is_untraced)
        findings_add(findings,
                     "it is too old to tell whether it was saved before, and if it was, a cell "
                     "that has been put back since would not count as an edit",
                     "");
}

static bool find_removals(const Save *save, Findings *findings, GError **error)
{
    int64_t removed = (int64_t)edits_count_removed(&save->succession->edits);
    int64_t shown = save->sizes.shown_rows;
    if (removed && shown && !save->sizes.saved_rows)
        return fail(error, ERROR_REFUSED,
                    "%s has no rows left, and an emptied workbook deletes nothing: to delete them "
                    "all, use updates/delete/ (--mode delete)",
                    save->change->files->name);
    g_autofree char *finding =
        g_strdup_printf("it would remove %" PRId64 " of the %" PRId64 " rows that it was made with",
                        removed, shown);
    if (removed > MAX(REMOVED_FREELY, shown / 2))
        findings_add(findings, finding, "");
    return true;
}

/* The keys of the new rows, under the draft's names. */
static Batch *keys_added(const Edits *edits, const Draft *draft, Spill *spill, GError **error)
{
    g_autoptr(Schema) view = schema_of_keys(draft->schema);
    g_autofree int *sources = schema_pair(view, edits->schema);
    g_autoptr(Block) added = edits_rows_added(edits);
    g_autoptr(Block) keys = block_arrange(added, sources, view->count);
    g_autoptr(Batch) batch = batch_new(view, DUPLICATES_KEEP, spill);
    batch->edits = true;
    size_t limit = block_row_limit(keys->count);
    for (size_t first = 0; first < keys->rows; first += limit) {
        g_autoptr(Block) slice = block_slice(keys, first, MIN(limit, keys->rows - first));
        if (!batch_add(batch, slice, error))
            return NULL;
    }
    return batch_finish(batch, error) ? g_steal_pointer(&batch) : NULL;
}

/* If the keys have another meaning by now, the merge says so. */
static bool check_keys(const Save *save, Draft *draft, const char *confirmed, Spill *spill,
                       GError **error)
{
    const Edits *edits = &save->succession->edits;
    if (!schema_same_key(draft->schema, edits->schema))
        return true;
    g_autoptr(Batch) batch = keys_added(edits, draft, spill, error);
    if (!batch)
        return false;
    const Intake intake = {.batch = batch, .schema = draft->schema};
    const PatchStats stats = {.counts.added = batch->rows};
    g_auto(Inspection) inspection = {.draft = draft,
                                     .settings = save->settings,
                                     .mode = save->change->mode,
                                     .input_name = save->change->files->name,
                                     .intake = &intake,
                                     .stats = &stats};
    return inspection_begin(&inspection, error) &&
           accidents_check(&inspection, save->change->force, confirmed, error);
}

bool save_check_accidents(const Save *save, Draft *draft, Spill *spill, GError **error)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    Findings own = {save->change, lines, true};
    find_undoing(save, &own);
    find_untraced(save, &own);
    if (!find_removals(save, &own, error))
        return false;
    g_autoptr(GError) cause = NULL;
    check_keys(save, draft, own.are_confirmed ? save->change->confirmed : NULL, spill, &cause);
    if (error_is(cause, ERROR_ACCIDENT))
        g_prefix_error(&cause, "%s", lines->str);
    return error_pass(error, &cause) &&
           (own.are_confirmed ||
            fail(error, ERROR_ACCIDENT,
                 "%sIf this is no accident, pass --force, or move the file back from rejected/",
                 lines->str));
}
