#include "store/change/change.h"

#include <inttypes.h>

#include "store/change/accident/accident.h"
#include "store/change/apply_settings.h"
#include "store/change/draft/apply.h"
#include "store/change/draft/clash.h"
#include "store/change/intake/delivery.h"
#include "store/change/intake/earlier_rows.h"
#include "store/change/intake/scope_aliases.h"
#include "store/change/obey_rules.h"
#include "store/db/query.h"
#include "store/select/cursor.h"
#include "store/select/selector.h"
#include "store/table/unit.h"

static const CellRule CELL_RULES[] = {
    [MODE_UPDATE] = CELLS_SENT, [MODE_MERGE] = CELLS_FILLED, [MODE_INSERT] = CELLS_GAPS,
    [MODE_NEW] = CELLS_SENT,    [MODE_REPLACE] = CELLS_ALL,  [MODE_DELETE] = CELLS_NONE,
};

typedef struct {
    Prepared base;
    Change change;
    const Selection *asked; /* the change's scope as it was given */
    Selection *scope;       /* what that has become, under the columns' own names */

    /* The input, and what it was read by. While those hold, it need not be read again. */
    Intake *intake;
    Settings *settings;
    Schema *known;
    char *date_orders;
} Update;

static bool change_replaces_all(const Change *change)
{
    return change->mode == MODE_REPLACE && !change->interval && !scope_narrows(change->scope);
}

/* What of it writes only some cells of a row, for a message; NULL if nothing does. */
static const char *change_by_cell(const Change *change)
{
    if (change->mode == MODE_MERGE || change->mode == MODE_INSERT)
        return mode_name(change->mode);
    bool overwrites = change->mode == MODE_UPDATE || change->mode == MODE_REPLACE;
    return overwrites && change->scope && change->scope->columns ? "a write to some columns" : NULL;
}

bool change_check_version(const Change *change, int64_t head, GError **error)
{
    return !change->has_if_version || change->if_version == head ||
           fail(error, ERROR_STALE,
                "the newest version is %" PRId64 ", not %" PRId64 ": read it, and try again", head,
                change->if_version);
}

static bool change_suits(const Change *change, const Draft *draft, GError **error)
{
    int64_t head = draft->dataset->head;
    if (!change_check_version(change, head, error))
        return false;
    if (change->mode == MODE_DELETE && !head)
        return fail(error, ERROR_REFUSED, "the dataset has no version yet, so nothing to delete");
    if (draft->settings->duplicates == DUPLICATES_KEEP && change_by_cell(change))
        return fail(error, ERROR_REFUSED,
                    "%s cannot tell which of the rows with one key is meant, since duplicates = "
                    "keep: use updates/ (--mode update), which replaces all the rows of a key",
                    change_by_cell(change));
    if (change->interval && settings_is_timeless(draft->settings))
        return fail(error, ERROR_REFUSED, "the dataset has time = none, so it has no intervals");
    return !change->interval || interval_check_syntax(change->interval, error);
}

static bool interval_resolve(const char *text, const TimeFormat *format, const Settings *settings,
                             Interval *interval, GError **error)
{
    if (format->zoned && !time_calendar(format) && !interval_has_offsets(text))
        return fail(error, ERROR_REFUSED,
                    "the interval \"%s\" has no offset, and the dataset has no zone to read it in: "
                    "add Z or an offset, or set timezone in dataset.ini",
                    text);
    Period grid = settings->granularity;
    return interval_parse(text, format, interval, error) &&
           (!period_is_set(grid) || interval_check_grid(*interval, grid, format, error));
}

/* Starts a draft with the stored settings overridden, and forgets an input read by other ones. */
static bool update_begin(Update *update, GError **error)
{
    const Change *change = &update->change;
    Draft *draft = prepared_begin_draft(&update->base, error);
    if (!draft || !settings_override(draft->settings, change->overrides, true, error) ||
        !change_suits(change, draft, error))
        return false;
    if (!settings_equal(draft->settings, draft->dataset->settings)) {
        if (!draft_follow_settings(draft, change_replaces_all(change), update->base.spill, error))
            return false;
        if (!change_replaces_all(change))
            draft_follow_schema(draft);
    }

    if (update->asked) {
        g_clear_pointer(&update->scope, resolved_scope_free);
        update->change.scope = update->scope =
            scope_resolve_aliases(update->asked, draft->schema, draft->settings);
    }

    g_autoptr(Settings) settings = settings_copy(draft->settings);
    Interval interval;
    g_clear_pointer(&update->date_orders, g_free);
    if (!settings_override(settings, change->overrides, false, error) ||
        !scope_check(change->scope, draft->schema, settings, error) ||
        !memo_get(update->base.store, draft->dataset->id, DATE_ORDERS_MEMO, &update->date_orders,
                  error) ||
        (change->interval && draft->schema &&
         !interval_resolve(change->interval, &draft->schema->time, settings, &interval, error)))
        return false;

    if (update->intake && !(settings_equal(settings, update->settings) && update->known &&
                            draft->schema && schema_equal(draft->schema, update->known)))
        g_clear_pointer(&update->intake, intake_free);
    settings_free(update->settings);
    update->settings = g_steal_pointer(&settings);
    schema_unref(update->known);
    update->known = draft->schema ? schema_ref(draft->schema) : NULL;
    return true;
}

static Source *draft_open_stored(void *data, const char *column)
{
    const Draft *draft = data;
    g_autoptr(GPtrArray) segments = draft_segments(draft, NULL);
    g_autofree bool *wanted = g_new(bool, draft->schema->count + 1);
    for (size_t i = 0; i < draft->schema->count; i++)
        wanted[i] = g_str_equal(draft->schema->columns[i].name, column);
    g_autoptr(Schema) view = schema_select(draft->schema, wanted);
    return segments ? cursor_over(draft->store, segments, INTERVAL_ALL, view) : NULL;
}

static bool update_screen(const InputFile *file, void *data, GError **error)
{
    const Update *update = data;
    return update->change.screen(update->base.store, &update->change, file, error);
}

static IntakeRequest update_request(const Update *update)
{
    const Change *change = &update->change;
    bool everything = change_replaces_all(change);
    const Version *parent = update->base.draft->parent;
    return (IntakeRequest){
        .plan = {update->known, update->settings, change->mode, everything, change->input_name,
                 change->scope, update->settings->keys != NULL},
        .context = {update->settings, update->known, everything, change->mode == MODE_DELETE,
                    update->date_orders, store_scratch_directory(update->base.store),
                    draft_open_stored, update->base.draft, parent ? parent->times : INTERVAL_NONE},
        .open = change->open,
        .open_data = change->open_data,
        .interval = change->interval,
        .screen = {.visit = change->screen ? update_screen : NULL, .data = (void *)update},
    };
}

static bool update_read(Update *update, GError **error)
{
    const Change *change = &update->change;
    if (!change->open) {
        update->intake = g_new0(Intake, 1);
        update->intake->schema = schema_ref(update->known);
        update->intake->batch = batch_new(update->known, DUPLICATES_FIRST, update->base.spill);
        return true;
    }

    IntakeRequest request = update_request(update);
    g_autoptr(Intake) intake =
        change->file_count
            ? delivery_read(&request, change->files, change->file_count, update->base.spill, error)
            : intake_read(&request, update->base.spill, error);
    if (!intake)
        return false;
    if (!intake->batch->rows && intake->discarded)
        return fail(error, ERROR_REFUSED,
                    "%s: none of its %" PRId64 " rows is inside the interval %s. To empty an "
                    "interval, use --mode delete --interval",
                    change->input_name, intake->discarded, change->interval);
    if (!intake->batch->rows)
        return fail(error, ERROR_NO_ROWS, "%s has no rows", change->input_name);
    update->intake = g_steal_pointer(&intake);
    return true;
}

/* Rows with one key outlast `duplicates = keep`, if that is unset later or a revert brings them. */
static bool ambiguity_check(const Change *change, const PatchStats *stats, GError **error)
{
    return !stats->ambiguous ||
           fail(
               error, ERROR_REFUSED,
               "%s names a key that several stored rows have, from when duplicates = keep was set, "
               "so %s cannot tell which is meant: use updates/ (--mode update), which replaces all "
               "the rows of a key",
               change->input_name, change_by_cell(change));
}

/* Appended rows that meet stored ones may repeat a key of their own file. Others cannot. */
static bool update_may_repeat(const Update *update)
{
    const Counts *counts = &update->base.draft->counts;
    const GPtrArray *inputs = update->intake->inputs;
    return update->change.whole_data && ((const SentInput *)inputs->pdata[0])->file.grown &&
           !update->intake->has_earlier_rows &&
           intake_minds_earlier_rows(update->change.mode, update->settings) &&
           (counts->changed || counts->unchanged);
}

/* Whether it may leave a required cell empty, which its input alone does not show. */
static bool update_may_leave_gaps(const Update *update)
{
    const Change *change = &update->change;
    return change->mode == MODE_DELETE ? change->scope && change->scope->columns
                                       : update->intake->may_leave_gaps;
}

static bool update_apply(const Update *update, Interval cleared, PatchStats *stats, GError **error)
{
    const Change *change = &update->change;
    const Intake *intake = update->intake;
    Draft *draft = update->base.draft;
    Effect effect = {CELL_RULES[change->mode], cleared, change->scope,
                     .may_be_rounded = change->mode != MODE_REPLACE && !intake->typed,
                     .may_be_doubles = intake->typed};
    if (change->mode != MODE_NEW || !draft->rows)
        return draft_patch(draft, intake->batch, intake->schema, effect, stats, error);

    g_autoptr(Batch) fresh = draft_pick_new_rows(draft, intake->batch, error);
    if (!fresh)
        return false;
    stats->counts.unchanged = intake->batch->rows - fresh->rows;
    return draft_patch(draft, fresh, intake->schema, effect, stats, error);
}

static bool update_patch(Update *update, GError **error)
{
    const Change *change = &update->change;
    const Intake *intake = update->intake;
    Draft *draft = update->base.draft;
    /* One view of the parent's segments, of which a prune could otherwise take some away. */
    g_autoptr(Txn) txn = txn_begin_read(update->base.store, error);
    if (!txn)
        return false;
    if (prepared_lost_parent(&update->base))
        return fail(error, ERROR_BUSY, "the dataset was pruned meanwhile");

    bool clears = change->mode == MODE_REPLACE || !change->open;
    Interval cleared = clears ? INTERVAL_ALL : INTERVAL_NONE;
    if (!scope_check_columns(change->scope, intake->schema, error))
        return false;
    if (change->interval && clears &&
        !interval_resolve(change->interval, &intake->schema->time, update->settings, &cleared,
                          error))
        return false;

    int64_t cleared_before = draft->parent ? draft->parent->rows - draft->rows : 0;
    /* The very same cells may suggest other types than the stored ones, and are still no change. */
    bool same_settings = settings_equal(draft->settings, draft->dataset->settings);
    draft->restructured |=
        !draft->schema ||
        (same_settings ? column_names_differ : columns_differ)(draft->schema, intake->schema) ||
        units_differ(draft->schema, intake->schema);
    g_auto(PatchStats) stats = stats_new(intake->schema);
    g_auto(Inspection) inspection = {.draft = draft,
                                     .settings = update->settings,
                                     .mode = change->mode,
                                     .input_name = change->input_name,
                                     .intake = intake,
                                     .stats = &stats,
                                     .cleared = cleared};
    if (!inspection_begin(&inspection, error) || !update_apply(update, cleared, &stats, error) ||
        !ambiguity_check(change, &stats, error) ||
        !clashes_check(draft, &stats, change->input_name, error))
        return false;

    draft->counts.removed += cleared_before;
    draft->counts.discarded = intake->discarded;
    draft_memo_set(draft, DATE_ORDERS_MEMO, intake->date_orders);
    if (scope_narrows(change->scope)) {
        g_autofree char *scope = selection_print_scope(change->scope);
        notes_add(draft->notes, "only %s", scope);
    }
    if (intake->notes && *intake->notes)
        notes_add(draft->notes, "%s", intake->notes);
    if (update_may_leave_gaps(update) &&
        !draft_obey_rules_by_line(
            draft,
            intake->inputs && intake->inputs->len == 1 && !intake->has_earlier_rows ? intake->batch
                                                                                    : NULL,
            change->input_name, update->base.spill, error))
        return false;
    /* Only the last draft is judged, so that a refusal and its confirmation find the same. */
    if (intake->inputs && !update_may_repeat(update) &&
        !accidents_check(&inspection, change->force, change->confirmed, error))
        return false;
    draft_follow_schema(draft);
    return true;
}

static bool update_add_earlier_rows(Update *update, GError **error)
{
    IntakeRequest request = update_request(update);
    request.open_data = update->change.whole_data;
    g_autoptr(Intake) appended = update->intake;
    update->intake = intake_add_earlier_rows(appended, &request, update->base.spill, error);
    return update->intake;
}

static bool update_draft(Prepared *prepared, GError **error)
{
    Update *update = (Update *)prepared;
    while (update_begin(update, error) && (update->intake || update_read(update, error)) &&
           update_patch(update, error)) {
        if (!update_may_repeat(update))
            return true;
        if (!update_add_earlier_rows(update, error))
            break;
    }
    return false;
}

static bool update_record(const Prepared *prepared, G_GNUC_UNUSED const LogEntry *entry,
                          GError **error)
{
    const Change *change = &((const Update *)prepared)->change;
    int64_t dataset = prepared->draft->dataset->id;
    if (change_replaces_all(change))
        return pull_marks_forget_after(prepared->store, dataset, 0, error);
    return !change->mark || pull_mark_record(prepared->store, dataset, change->mark, error);
}

static void update_clear(Prepared *prepared)
{
    Update *update = (Update *)prepared;
    intake_free(update->intake);
    g_clear_pointer(&update->scope, resolved_scope_free);
    settings_free(update->settings);
    schema_unref(update->known);
    g_free(update->date_orders);
}

static Prepared *update_new(Store *store, const Change *change)
{
    static const PreparedKind KIND = {
        .draft = update_draft, .record = update_record, .clear = update_clear};
    Update *update = g_new(Update, 1);
    *update = (Update){prepared_init(&KIND, store, change->dataset, change->new_name),
                       .change = *change, .asked = change->scope};
    if (!change->input_name)
        update->change.input_name = "the input";
    if (change->file_count) {
        update->change.open = input_open;
        update->change.open_data = (void *)change->files;
    }
    return &update->base;
}

bool change_check_columns(Store *store, const Change *change, GError **error)
{
    g_autoptr(Prepared) prepared = update_new(store, change);
    Update *update = (Update *)prepared;
    if (!update_begin(update, error))
        return false;
    IntakeRequest request = update_request(update);
    g_autoptr(Source) source = request.open(request.open_data, &request.context, error);
    g_autoptr(Schema) layout =
        source ? plan_batch_schema(&request.plan, source->schema, false, error) : NULL;
    return layout;
}

Prepared *change_prepare(Store *store, const Change *change, GError **error)
{
    return prepared_start(update_new(store, change), error);
}

Prepared *change_read(Store *store, const Change *change, GError **error)
{
    g_autoptr(Prepared) prepared = update_new(store, change);
    Update *update = (Update *)prepared;
    return update_begin(update, error) && update_read(update, error) ? g_steal_pointer(&prepared)
                                                                     : NULL;
}

Source *change_rows(const Prepared *prepared)
{
    const Intake *intake = ((const Update *)prepared)->intake;
    g_autofree int *sent = schema_map(intake->schema, intake->batch->schema);
    g_autofree bool *wanted = g_new(bool, intake->schema->count + 1);
    for (size_t i = 0; i < intake->schema->count; i++)
        wanted[i] = sent[i] >= 0;
    g_autoptr(Schema) view = schema_select(intake->schema, wanted);
    Source *rows = batch_replay(intake->batch, view);
    if (intake->notes)
        source_note(rows, "%s", intake->notes);
    return rows;
}
