#include "store/change/draft/draft.h"

#include <inttypes.h>

#include "store/base/wire.h"
#include "store/db/chain.h"
#include "store/db/memo_names.h"
#include "store/db/query.h"
#include "store/db/schemas.h"
#include "store/db/state.h"

enum {
    CHANGED_STARTS_FEW = 16,
    CHANGED_STARTS_MAX = 4096,
};

const char DATE_ORDERS_MEMO[] = "spellings";

static Dataset *dataset_find_or_invent(Store *store, const char *name, GError **error)
{
    g_autoptr(GError) cause = NULL;
    Dataset *dataset = dataset_find(store, name, &cause);
    if (!error_is(cause, ERROR_NOT_FOUND)) {
        error_pass(error, &cause);
        return dataset;
    }
    if (!name_check(name, error))
        return NULL;
    dataset = g_new0(Dataset, 1);
    dataset->name = g_strdup(name);
    dataset->access = access_default();
    dataset->settings = settings_new();
    return dataset;
}

/* Takes @state, which also owns the key. */
static void states_put(GTree *states, Segment *state)
{
    g_tree_replace(states, state->start, state);
}

Draft *draft_begin(Store *store, int64_t id, const char *name, GError **error)
{
    g_autoptr(Draft) draft = g_new(Draft, 1);
    *draft = (Draft){.store = store,
                     .states = segment_tree_new(),
                     .touched = INTERVAL_NONE,
                     .notes = g_string_new(NULL),
                     .memos = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    g_autoptr(Txn) txn = txn_begin_read(store, error);
    if (txn)
        draft->dataset =
            id ? dataset_load(store, id, error) : dataset_find_or_invent(store, name, error);
    if (!draft->dataset)
        return NULL;
    draft->settings = settings_copy(draft->dataset->settings);
    if (!draft->dataset->head)
        return g_steal_pointer(&draft);

    draft->parent = version_load(store, draft->dataset->id, draft->dataset->head, error);
    if (!draft->parent)
        return NULL;
    draft->schema = schema_ref(draft->parent->schema);
    draft->rows = draft->parent->rows;
    draft->cell_bytes = draft->parent->cell_bytes;
    draft->digest = draft->parent->digest;
    return g_steal_pointer(&draft);
}

void draft_free(Draft *draft)
{
    if (!draft)
        return;
    dataset_free(draft->dataset);
    version_free(draft->parent);
    settings_free(draft->settings);
    schema_unref(draft->schema);
    g_tree_unref(draft->states);
    series_range_clear(&draft->touched_series);
    g_string_free(draft->notes, true);
    g_hash_table_unref(draft->memos);
    g_free(draft);
}

void draft_retire(Draft *draft, const Segment *segment)
{
    if (!segment->rows)
        return;
    draft->rows -= segment->rows;
    draft->cell_bytes -= segment->cell_bytes;
    draft->digest -= segment_checksum(segment);
    series_range_join(&draft->touched_series, segment->series);
    states_put(draft->states, segment_retirement(segment));
}

void draft_add(Draft *draft, const Segment *segment)
{
    draft->rows += segment->rows;
    draft->cell_bytes += segment->cell_bytes;
    draft->digest += segment_checksum(segment);
    series_range_join(&draft->touched_series, segment->series);
    states_put(draft->states, segment_ref(segment));
}

/* In order. They are lent. */
static GPtrArray *draft_states(const Draft *draft)
{
    GPtrArray *states = g_ptr_array_sized_new(g_tree_nnodes(draft->states));
    for (GTreeNode *at = g_tree_node_first(draft->states); at; at = g_tree_node_next(at))
        g_ptr_array_add(states, g_tree_node_value(at));
    return states;
}

GPtrArray *draft_segments(const Draft *draft, GError **error)
{
    g_autoptr(GPtrArray) stored =
        draft->parent ? segment_list(draft->store, draft->parent, error) : g_ptr_array_new();
    if (!stored || !g_tree_nnodes(draft->states))
        return g_steal_pointer(&stored);
    g_autoptr(GPtrArray) changes = draft_states(draft);
    return segments_overlay(stored, changes);
}

bool draft_clear(Draft *draft, GError **error)
{
    g_autoptr(GPtrArray) segments = draft_segments(draft, error);
    for (size_t i = 0; segments && i < segments->len; i++)
        draft_retire(draft, segments->pdata[i]);
    draft->touched = INTERVAL_ALL;
    return segments;
}

void draft_set_schema(Draft *draft, const Schema *schema)
{
    g_autoptr(Schema) earlier = draft->schema;
    draft->schema = schema_ref(schema);
}

bool draft_memo_get(const Draft *draft, const char *name, char **value, GError **error)
{
    *value = g_strdup(g_hash_table_lookup(draft->memos, name));
    return *value || memo_get(draft->store, draft->dataset->id, name, value, error);
}

void draft_memo_set(Draft *draft, const char *name, const char *value)
{
    if (value)
        g_hash_table_insert(draft->memos, g_strdup(name), g_strdup(value));
}

LogEntry *draft_entry(const Draft *draft, const Origin *origin)
{
    const Counts *counts = &draft->counts;
    bool differs = draft->restructured || counts->added || counts->changed || counts->removed;
    LogEntry *entry =
        log_entry_new(origin, differs ? RESULT_COMMITTED : RESULT_UNCHANGED, draft->notes->str);
    entry->version = differs ? draft->dataset->head + 1 : 0;
    entry->counts = *counts;
    entry->resent = spans_extent(&draft->resent);
    return entry;
}

static bool draft_check_time(const Draft *draft, const Origin *origin, GError **error)
{
    if (!origin->back_dated)
        return true;
    if (origin->at > g_get_real_time())
        return fail(error, ERROR_REFUSED, "a version cannot be dated in the future");
    if (!draft->parent || origin->at >= draft->parent->committed_at)
        return true;
    g_autofree char *newest = time_dup(&CLOCK_FORMAT, draft->parent->committed_at);
    return fail(error, ERROR_REFUSED,
                "a version cannot be dated before the newest one, of %s: import a history oldest "
                "first",
                newest);
}

/* From the first and the last window. */
static Interval all_times(const GPtrArray *segments)
{
    size_t count = segments->len;
    if (!count)
        return INTERVAL_NONE;
    return interval_join(
        segments_times(segments, 0, segments_window_end(segments, 0)),
        segments_times(segments, segments_window_first(segments, count - 1), count));
}

/* NULL if they are so many that listing all @segments is as quick as looking them up. */
static GBytes *draft_changed_starts(const Draft *draft, const GPtrArray *segments)
{
    size_t count = g_tree_nnodes(draft->states);
    if (!draft->parent || count > CLAMP(segments->len / 4, CHANGED_STARTS_FEW, CHANGED_STARTS_MAX))
        return NULL;
    GByteArray *starts = g_byte_array_new();
    for (GTreeNode *at = g_tree_node_first(draft->states); at; at = g_tree_node_next(at))
        wire_put_bytes(starts, g_tree_node_key(at));
    return g_byte_array_free_to_bytes(starts);
}

static bool draft_store_chunks(Draft *draft, GError **error)
{
    for (GTreeNode *at = g_tree_node_first(draft->states); at; at = g_tree_node_next(at)) {
        Segment *state = g_tree_node_value(at);
        for (Layer *layer = state->layers; layer < state->layers + state->layer_count; layer++)
            if (!layer->chunk && !layer_insert(draft->store, layer, layer == state->layers, error))
                return false;
    }
    return true;
}

static bool draft_store_version(const Draft *draft, const Origin *origin, const LogEntry *entry,
                                GError **error)
{
    g_autoptr(GPtrArray) segments = draft_segments(draft, error);
    if (!segments)
        return false;
    g_autoptr(GBytes) changed_starts = draft_changed_starts(draft, segments);
    int64_t earliest = draft->parent ? draft->parent->committed_at : INT64_MIN;
    Version version = {
        .dataset = draft->dataset->id,
        .number = entry->version,
        .committed_at = MAX(origin->back_dated ? origin->at : entry->at, earliest),
        .log = entry->id,
        .schema = draft->schema,
        .rows = draft->rows,
        .cell_bytes = draft->cell_bytes,
        .times = all_times(segments),
        .touched = draft->touched,
        .touched_series = draft->touched_series,
        .changed_starts = changed_starts,
        .digest = draft->digest,
    };
    g_autoptr(GPtrArray) states = draft_states(draft);
    if (!schema_store(draft->store, version.schema, &version.schema_id, error) ||
        !chain_link(draft->store, &version, draft->parent, states, error))
        return false;
    for (size_t i = 0; i < states->len; i++)
        if (!state_insert(draft->store, &version, states->pdata[i], error))
            return false;
    return version_insert(draft->store, &version, error) &&
           dataset_set_head(draft->store, version.dataset, version.number, error);
}

static bool draft_store_resent(const Draft *draft, const LogEntry *entry, GError **error)
{
    if (draft->resent.count < 2)
        return true;
    g_autofree char *name = memo_name_of(RESENT_MEMOS, entry->id);
    g_autofree char *value = spans_print(&draft->resent);
    return memo_set(draft->store, draft->dataset->id, name, value, error);
}

bool entry_resent_within(Store *store, int64_t dataset, const LogEntry *entry, Interval period)
{
    if (!interval_overlaps(entry->resent, period))
        return false;
    g_autofree char *name = memo_name_of(RESENT_MEMOS, entry->id);
    g_autofree char *value = NULL;
    if (!memo_get(store, dataset, name, &value, NULL) || !value)
        return true;
    Spans spans = spans_parse(value);
    return spans_overlap(&spans, period);
}

static bool draft_store_memory(const Draft *draft, const Origin *origin, GError **error)
{
    Store *store = draft->store;
    int64_t id = draft->dataset->id;
    for (const char *const *memo = origin->more_memos; memo && *memo; memo += 2)
        if (!memo_set(store, id, memo[0], memo[1], error))
            return false;
    GHashTableIter memos;
    g_hash_table_iter_init(&memos, draft->memos);
    for (void *name, *value; g_hash_table_iter_next(&memos, &name, &value);)
        if (!memo_set(store, id, name, value, error))
            return false;
    return (settings_equal(draft->settings, draft->dataset->settings) ||
            dataset_set_settings(store, id, draft->settings, error)) &&
           (!origin->memo_name ||
            memo_set(store, id, origin->memo_name, origin->memo_value, error));
}

LogEntry *draft_publish(Draft *draft, const Origin *origin, GError **error)
{
    Dataset *dataset = draft->dataset;
    if (!draft_check_time(draft, origin, error))
        return NULL;
    g_autoptr(LogEntry) entry = draft_entry(draft, origin);
    /* First, since SQLite goes over all of its log again if a page in it changes once more. */
    if (entry->version && !draft_store_chunks(draft, error))
        return NULL;

    if (!dataset->id)
        dataset->id = dataset_create(draft->store, dataset->name, dataset->access, error);
    if (!dataset->id || !log_append(draft->store, dataset->id, entry, origin->spool, error) ||
        (entry->version && !draft_store_version(draft, origin, entry, error)) ||
        !draft_store_resent(draft, entry, error) || !draft_store_memory(draft, origin, error))
        return NULL;
    return g_steal_pointer(&entry);
}
