#include "store/change/change.h"

#include <inttypes.h>

#include "store/change/accidents.h"
#include "store/change/apply_settings.h"
#include "store/change/draft/apply.h"
#include "store/change/draft/clash.h"
#include "store/change/intake/earlier_rows.h"
#include "store/change/intake/intake.h"
#include "store/db/query.h"
#include "store/select/cursor.h"

static const CellRule CELL_RULES[] = {
    [MODE_UPDATE] = CELLS_SENT, [MODE_MERGE] = CELLS_FILLED, [MODE_INSERT] = CELLS_GAPS,
    [MODE_REPLACE] = CELLS_ALL, [MODE_DELETE] = CELLS_NONE,
};

struct Prepared {
    Store *store;
    Change change;
    Spill *spill;
    Draft *draft;

    /* The input, and what it was read by. While those hold, it need not be read again. */
    Intake *intake;
    Settings *settings;
    Schema *known;
    char *date_orders;
};

static Prepared *prepared_new(Store *store, const Change *change)
{
    Prepared *prepared = g_new(Prepared, 1);
    *prepared = (Prepared){
        .store = store, .change = *change, .spill = spill_new(store_scratch_directory(store))};
    if (!change->input_name)
        prepared->change.input_name = "the input";
    return prepared;
}

void prepared_free(Prepared *prepared)
{
    if (!prepared)
        return;
    draft_free(prepared->draft);
    intake_free(prepared->intake);
    settings_free(prepared->settings);
    schema_unref(prepared->known);
    g_free(prepared->date_orders);
    spill_free(prepared->spill);
    g_free(prepared);
}

static bool change_replaces_all(const Change *change)
{
    return change->mode == MODE_REPLACE && !change->interval;
}

static bool change_suits(const Change *change, const Draft *draft, GError **error)
{
    int64_t head = draft->dataset->head;
    if (change->has_if_version && change->if_version != head)
        return fail(error, ERROR_REFUSED,
                    "the newest version is %" PRId64 ", not %" PRId64 ": read it, and try again",
                    head, change->if_version);
    if (change->mode == MODE_DELETE && !head)
        return fail(error, ERROR_REFUSED, "the dataset has no version yet, so nothing to delete");
    if (draft->settings->duplicates == DUPLICATES_KEEP &&
        (change->mode == MODE_MERGE || change->mode == MODE_INSERT))
        return fail(error, ERROR_REFUSED,
                    "%s cannot tell which of the rows with one key is meant, since duplicates = "
                    "keep: use updates/ (--mode update), which replaces all the rows of a key",
                    mode_name(change->mode));
    if (change->interval && settings_is_timeless(draft->settings))
        return fail(error, ERROR_REFUSED, "the dataset has time = none, so it has no intervals");
    return !change->interval || interval_check_syntax(change->interval, error);
}

static bool interval_resolve(const char *text, const TimeFormat *format, const Settings *settings,
                             Interval *interval, GError **error)
{
    if (format->zoned && !format->zone && !interval_has_offsets(text))
        return fail(error, ERROR_REFUSED,
                    "the interval \"%s\" has no offset, and the dataset has no zone to read it in: "
                    "add Z or an offset, or set timezone in dataset.ini",
                    text);
    Period grid = settings->granularity;
    return interval_parse(text, format, interval, error) &&
           (!period_is_set(grid) || interval_check_grid(*interval, grid, format, error));
}

/* Starts a draft with the stored settings overridden, and forgets an input read by other ones. */
static bool prepared_begin(Prepared *prepared, GError **error)
{
    const Change *change = &prepared->change;
    draft_free(prepared->draft);
    Draft *draft = draft_begin(prepared->store, change->dataset, change->new_name, error);
    prepared->draft = draft;
    if (!draft || !settings_override(draft->settings, change->overrides, true, error) ||
        !change_suits(change, draft, error))
        return false;
    if (!settings_equal(draft->settings, draft->dataset->settings)) {
        if (!draft_follow_settings(draft, change_replaces_all(change), prepared->spill, error))
            return false;
        if (!change_replaces_all(change))
            draft_follow_schema(draft);
    }

    g_autoptr(Settings) settings = settings_copy(draft->settings);
    Interval interval;
    g_clear_pointer(&prepared->date_orders, g_free);
    if (!settings_override(settings, change->overrides, false, error) ||
        !memo_get(prepared->store, draft->dataset->id, DATE_ORDERS_MEMO, &prepared->date_orders,
                  error) ||
        (change->interval && draft->schema &&
         !interval_resolve(change->interval, &draft->schema->time, settings, &interval, error)))
        return false;

    if (prepared->intake && !(settings_equal(settings, prepared->settings) && prepared->known &&
                              draft->schema && schema_equal(draft->schema, prepared->known)))
        g_clear_pointer(&prepared->intake, intake_free);
    settings_free(prepared->settings);
    prepared->settings = g_steal_pointer(&settings);
    schema_unref(prepared->known);
    prepared->known = draft->schema ? schema_ref(draft->schema) : NULL;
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

static IntakeRequest prepared_request(const Prepared *prepared)
{
    const Change *change = &prepared->change;
    bool everything = change_replaces_all(change);
    return (IntakeRequest){
        .plan = {prepared->known, prepared->settings, change->mode, everything, change->input_name},
        .context = {prepared->settings, prepared->known, everything, change->mode == MODE_DELETE,
                    prepared->date_orders, store_scratch_directory(prepared->store),
                    draft_open_stored, prepared->draft},
        .open = change->open,
        .open_data = change->open_data,
        .interval = change->interval,
    };
}

static bool prepared_read(Prepared *prepared, GError **error)
{
    const Change *change = &prepared->change;
    if (!change->open) {
        prepared->intake = g_new0(Intake, 1);
        prepared->intake->schema = schema_ref(prepared->known);
        prepared->intake->batch = batch_new(prepared->known, DUPLICATES_FIRST, prepared->spill);
        return true;
    }

    IntakeRequest request = prepared_request(prepared);
    g_autoptr(Intake) intake = intake_read(&request, prepared->spill, error);
    if (!intake)
        return false;
    if (!intake->batch->rows && intake->discarded)
        return fail(error, ERROR_REFUSED,
                    "%s: none of its %" PRId64 " rows is inside the interval %s. To empty an "
                    "interval, use --mode delete --interval",
                    change->input_name, intake->discarded, change->interval);
    if (!intake->batch->rows)
        return fail(error, ERROR_NO_ROWS, "%s has no rows", change->input_name);
    prepared->intake = g_steal_pointer(&intake);
    return true;
}

static bool prepared_lost_parent(const Prepared *prepared)
{
    const Version *parent = prepared->draft ? prepared->draft->parent : NULL;
    return parent && version_is_pruned(prepared->store, parent->dataset, parent->number);
}

/* Rows with one key outlast `duplicates = keep`, if that is unset later or a revert brings them. */
static bool ambiguity_check(const Change *change, const MergeStats *stats, GError **error)
{
    return !stats->ambiguous ||
           fail(
               error, ERROR_REFUSED,
               "%s names a key that several stored rows have, from when duplicates = keep was set, "
               "so %s cannot tell which is meant: use updates/ (--mode update), which replaces all "
               "the rows of a key",
               change->input_name, mode_name(change->mode));
}

static bool prepared_merge(Prepared *prepared, GError **error)
{
    const Change *change = &prepared->change;
    const Intake *intake = prepared->intake;
    Draft *draft = prepared->draft;
    /* One view of the parent's segments, of which a prune could otherwise take some away. */
    g_autoptr(Txn) txn = txn_begin_read(prepared->store, error);
    if (!txn || (prepared_lost_parent(prepared) &&
                 !fail(error, ERROR_BUSY, "the dataset was pruned meanwhile")))
        return false;

    if (!draft_check_parent(draft, error))
        return false;

    bool everything = change_replaces_all(change);
    Interval cleared = everything ? INTERVAL_ALL : INTERVAL_NONE;
    if (change->interval && (change->mode == MODE_REPLACE || !change->open) &&
        !interval_resolve(change->interval, &intake->schema->time, prepared->settings, &cleared,
                          error))
        return false;

    int64_t cleared_before = draft->parent ? draft->parent->rows - draft->rows : 0;
    /* The very same cells may suggest other types than the stored ones, and are still no change. */
    bool same_settings = settings_equal(draft->settings, draft->dataset->settings);
    draft->restructured |= !draft->schema || (same_settings ? column_names_differ : columns_differ)(
                                                 draft->schema, intake->schema);
    g_auto(MergeStats) stats = stats_new(intake->schema);
    if (!draft_apply(draft, intake->batch, intake->schema, CELL_RULES[change->mode], cleared,
                     &stats, error) ||
        !ambiguity_check(change, &stats, error) ||
        !clashes_check(draft, &stats, change->input_name, error) ||
        !accident_check_lost_zeros(draft, intake->batch, change->input_name, error) ||
        (!everything &&
         !accident_check_second_series(draft, intake->batch, &stats, change->input_name, error)))
        return false;

    draft->counts.removed += cleared_before;
    draft->counts.discarded = intake->discarded;
    draft->date_orders = g_strdup(intake->date_orders);
    if (intake->notes && *intake->notes)
        notes_add(draft->notes, "%s", intake->notes);
    draft_follow_schema(draft);
    return true;
}

/* Appended rows that meet stored ones may repeat a key of their own file. Others cannot. */
static bool prepared_may_repeat(const Prepared *prepared)
{
    const Counts *counts = &prepared->draft->counts;
    return prepared->change.whole_data && !prepared->intake->has_earlier_rows &&
           prepared->change.mode != MODE_DELETE &&
           prepared->settings->duplicates != DUPLICATES_LAST &&
           (counts->changed || counts->unchanged);
}

static bool prepared_add_earlier_rows(Prepared *prepared, GError **error)
{
    IntakeRequest request = prepared_request(prepared);
    request.open_data = prepared->change.whole_data;
    g_autoptr(Intake) appended = prepared->intake;
    prepared->intake = intake_add_earlier_rows(appended, &request, prepared->spill, error);
    return prepared->intake;
}

static bool prepared_draft(Prepared *prepared, GError **error)
{
    while (prepared_begin(prepared, error) &&
           (prepared->intake || prepared_read(prepared, error)) &&
           prepared_merge(prepared, error)) {
        if (!prepared_may_repeat(prepared))
            return true;
        if (!prepared_add_earlier_rows(prepared, error))
            break;
    }
    return false;
}

bool change_check_columns(Store *store, const Change *change, GError **error)
{
    g_autoptr(Prepared) prepared = prepared_new(store, change);
    if (!prepared_begin(prepared, error))
        return false;
    IntakeRequest request = prepared_request(prepared);
    g_autoptr(Source) source = change->open(change->open_data, &request.context, error);
    g_autoptr(Schema) layout =
        source ? plan_batch_schema(&request.plan, source->schema, error) : NULL;
    return layout;
}

Prepared *change_prepare(Store *store, const Change *change, GError **error)
{
    g_autoptr(Prepared) prepared = prepared_new(store, change);
    g_autoptr(GError) cause = NULL;
    /* Without the writer lock, a commit and a prune may take the parent away under the draft. */
    while (!prepared_draft(prepared, &cause) && prepared_lost_parent(prepared))
        g_clear_error(&cause);
    return error_pass(error, &cause) ? g_steal_pointer(&prepared) : NULL;
}

int64_t prepared_chunk_bytes(const Prepared *prepared)
{
    int64_t bytes = 0;
    for (GTreeNode *at = g_tree_node_first(prepared->draft->states); at;
         at = g_tree_node_next(at)) {
        const Segment *state = g_tree_node_value(at);
        for (size_t i = 0; i < state->layer_count; i++)
            bytes += state->layers[i].chunk ? 0 : (int64_t)state->layers[i].drafted.size;
    }
    return bytes;
}

LogEntry *prepared_preview(const Prepared *prepared, const Origin *origin)
{
    return draft_entry(prepared->draft, origin);
}

static bool prepared_is_current(const Prepared *prepared)
{
    const Dataset *then = prepared->draft ? prepared->draft->dataset : NULL;
    g_autoptr(Dataset) now = prepared->change.dataset
                                 ? dataset_load(prepared->store, prepared->change.dataset, NULL)
                                 : dataset_find(prepared->store, prepared->change.new_name, NULL);
    if (!then || !now)
        return then && !then->id;
    return now->id == then->id && now->head == then->head &&
           now->settings_revision == then->settings_revision;
}

LogEntry *prepared_publish(Prepared *prepared, const Origin *origin, GError **error)
{
    g_autoptr(Txn) txn = txn_begin(prepared->store, error);
    if (!txn)
        return NULL;
    bool drafted = prepared_is_current(prepared) || prepared_draft(prepared, error);
    /* Whether or not it is published, this draft is spent. */
    g_autoptr(Draft) draft = g_steal_pointer(&prepared->draft);
    g_autoptr(LogEntry) entry = drafted ? draft_publish(draft, origin, error) : NULL;
    return entry && txn_commit(txn, error) ? g_steal_pointer(&entry) : NULL;
}
